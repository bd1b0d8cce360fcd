"""Einsum, as transposes, sums and batched matrix products."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from optpy import Value, require
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.translate.onnx.importers import importer
from optpy.translate.onnx.operators.common import rank_of, without_axes

_TERM = r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*"


@dataclass
class _Term:
    """A tensor with a label for each axis."""

    value: Value
    labels: list[str]

    def sizes(self, labels: Sequence[str]) -> list[int]:
        return [shape_of(self.value)[self.labels.index(label)] for label in labels]

    def grouped(self, *groups: Sequence[str]) -> Value:
        """The tensor with one axis for each group of labels."""
        perm = [self.labels.index(label) for group in groups for label in group]
        merged = [math.prod(self.sizes(group)) for group in groups]
        return graph.as_shape(graph.permuted(self.value, perm), merged)

    def summed(self, kept: Collection[str]) -> "_Term":
        axes = [axis for axis, label in enumerate(self.labels) if label not in kept]
        if not axes:
            return self
        value = without_axes(graph.reduce(self.value, axes, "sum"), axes)
        return _Term(value, [label for label in self.labels if label in kept])


def _labels(term: str, hidden: int) -> list[str]:
    """An ellipsis gives `hidden` labels, numbered from the last so that they broadcast."""
    before, ellipsis, after = term.partition("...")
    return [*before, *(str(n) for n in range(hidden, 0, -1) if ellipsis), *after]


def _on_diagonals(value: Value, labels: list[str]) -> _Term:
    """Takes the diagonal wherever a label repeats."""
    unique, shape = list(dict.fromkeys(labels)), shape_of(value)
    if unique == labels:
        return _Term(value, labels)
    groups = [[axis for axis, other in enumerate(labels) if other == label] for label in unique]
    sizes = [shape[group[0]] for group in groups]
    square = all(shape[a] == size for group, size in zip(groups, sizes, strict=True) for a in group)
    require(square, f"repeats a label on axes of different sizes in {list(shape)}")
    value = graph.permuted(value, [axis for group in groups for axis in group])
    powers = [(size, len(group)) for size, group in zip(sizes, groups, strict=True)]
    value = graph.as_shape(value, [size**count for size, count in powers])
    diagonals = [
        range(0, size**count, sum(size**n for n in range(count))) for size, count in powers
    ]
    return _Term(graph.sliced(value, dict(enumerate(diagonals))), unique)


def _contracted(left: _Term, right: _Term, needed: set[str]) -> _Term:
    left, right = left.summed({*needed, *right.labels}), right.summed({*needed, *left.labels})
    shared = [label for label in left.labels if label in right.labels]
    batch = [label for label in shared if label in needed]
    depth = [label for label in shared if label not in needed]
    rows, columns = ([x for x in term.labels if x not in shared] for term in (left, right))
    batches = [[label] for label in batch]
    lhs, rhs = left.grouped(*batches, rows, depth), right.grouped(*batches, depth, columns)
    product = graph.matmul(lhs, rhs) if depth else graph.mul(lhs, rhs)
    shape = [*left.sizes(batch + rows), *right.sizes(columns)]
    return _Term(graph.as_shape(product, shape), batch + rows + columns)


@importer("Einsum")
def einsum(*inputs: Value, equation: str) -> Value:
    text = equation.replace(" ", "")
    valid = re.fullmatch(f"{_TERM}(,{_TERM})*(->{_TERM})?", text) is not None
    sources, arrow, target = text.partition("->")
    require(valid and sources.count(",") + 1 == len(inputs), f"has a bad equation, {equation!r}")

    terms, hidden = [], 0
    for value, source in zip(inputs, sources.split(","), strict=True):
        spare = rank_of(value) - len(source.replace("...", ""))
        labels, hidden = _labels(source, spare), max(hidden, spare)
        require(len(labels) == rank_of(value), f"labels rank {rank_of(value)} as {source!r}")
        terms.append(_on_diagonals(value, labels))
    if not arrow:
        once = [label for label, count in Counter(sources).items() if count == 1]
        target = "..." + "".join(sorted(filter(str.isalpha, once)))

    sizes: dict[str, graph.Shape] = {}
    for term in terms:
        for label, size in zip(term.labels, shape_of(term.value), strict=True):
            sizes[label] = graph.broadcast_shapes(sizes.get(label, (1,)), (size,))
    for term in terms:
        term.value = graph.broadcast_to(term.value, [sizes[label][0] for label in term.labels])
    output = _labels(target, hidden)
    valid = len(set(output)) == len(output) and set(output) <= set(sizes)
    require(valid, f"has an output label that repeats or is in no input, in {equation!r}")

    result, *others = terms
    for index, term in enumerate(others, 1):
        later = {label for other in others[index:] for label in other.labels}
        result = _contracted(result, term, {*output, *later})
    return result.summed(output).grouped(*([label] for label in output))
