"""Simplifies slices, concatenations and gathers."""

import numpy as np

from optpy import RewritePass, Rule, Value, producer, rule
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.passes.optimize.matching import size_of, sole_producer, sole_user

# A concatenation does not grow past this many inputs.
MOST_JOINED = 256


def _whole(value: Value) -> list[range]:
    return [range(size) for size in shape_of(value)]


def _taking(x: Value, ranges: list[range]) -> Value:
    return graph.sliced(x, dict(enumerate(ranges)))


def _shifted(indices: range, offset: int) -> range:
    return range(indices.start + offset, indices.stop + offset, indices.step)


def _composed(first: range, then: range) -> range:
    start, step = first.start + then.start * first.step, first.step * then.step
    return range(start, start + len(then) * step, step)


def _parts(op: graph.Concat | graph.Pad) -> list[tuple[Value, list[int]]]:
    """The inputs that `op` copies, each with the place in the result where it starts."""
    if isinstance(op, graph.Pad):
        return [(op.input, list(op.low))]
    parts, axis, corner = [], op.axis, [0] * len(shape_of(op.result))
    for input in op.inputs:
        parts.append((input, corner.copy()))
        corner[axis] += shape_of(input)[axis]
    return parts


def _origin(x: Value, ranges: list[range]) -> tuple[Value, list[range]] | None:
    """The operand of `x`'s op from which all of these elements come, and where they are in it."""
    op = x.owner
    if isinstance(op, graph.Slice):
        return op.input, list(map(_composed, op.ranges(), ranges))
    for part, corner in _parts(op) if isinstance(op, graph.Concat | graph.Pad) else ():
        within = [_shifted(taken, -at) for taken, at in zip(ranges, corner, strict=True)]
        axes = zip(within, _whole(part), strict=True)
        if all(taken and taken[0] in whole and taken[-1] in whole for taken, whole in axes):
            return part, within
    return None


@rule(fuse_locations=False)
def slice_the_origin(op: graph.Slice) -> Value | None:
    """x[:] = x, x[r][s] = x[r[s]], and concat(x, y)[r] = x[r] if r is within x; pad likewise"""
    x, ranges = op.input, op.ranges()
    while origin := _origin(x, ranges):
        x, ranges = origin
    return None if x == op.input and ranges != _whole(x) else _taking(x, ranges)


@rule
def flatten_concats(op: graph.Concat) -> Value | None:
    """concat(concat(x, y), z) = concat(x, y, z); an empty input adds nothing; concat(x) = x"""
    axis, user = op.axis, sole_user(op.result)
    if isinstance(user, graph.Concat) and user.axis == axis:
        return None  # the outermost takes the whole tree apart at once
    inputs, pending = [], list(op.inputs)[::-1]
    while pending:
        inner = sole_producer(input := pending.pop(), graph.Concat)
        if inner and inner.axis == axis:
            pending += list(inner.inputs)[::-1]
        elif shape_of(input)[axis]:
            inputs.append(input)
    if len(inputs) == 1:
        return inputs[0]
    if inputs == list(op.inputs) or not 0 < len(inputs) <= MOST_JOINED:
        return None
    return graph.concat(inputs, axis)


def _continued(ranges: list[range], then: list[range], axis: int) -> list[range] | None:
    """One slice for two that are joined along `axis`, if the second starts where the first ends."""
    first, second = ranges[axis], then[axis]
    joined = range(first.start, second.stop)
    if not (first and second and first.step == second.step == 1 and first.stop == second.start):
        return None
    merged = [[*each[:axis], joined, *each[axis + 1 :]] for each in (ranges, then)]
    return merged[0] if merged[0] == merged[1] else None


@rule
def join_adjacent_slices(op: graph.Concat) -> Value | None:
    """concat(x[a:b], x[b:c]) = x[a:c]"""
    runs: list[tuple[Value, list[range] | None]] = []
    for input in op.inputs:
        piece = producer(input, graph.Slice)
        last = runs and producer(runs[-1][0], graph.Slice)
        if piece and last and piece.input == last.input:
            longer = _continued(runs[-1][1] or last.ranges(), piece.ranges(), op.axis)
            if longer:
                runs[-1] = (runs[-1][0], longer)
                continue
        runs.append((input, None))
    if len(runs) == len(op.inputs):
        return None
    inputs = [_taking(first.owner.input, ranges) if ranges else first for first, ranges in runs]
    return inputs[0] if len(inputs) == 1 else graph.concat(inputs, op.axis)


@rule
def gather_to_slice(op: graph.Gather) -> Value | None:
    """x[[a, a + s, a + 2 * s, ...]] = x[a::s], if every index is in range"""
    indices, size = graph.constant_of(op.indices), shape_of(op.input)[op.axis]
    if indices is None or not 0 < size_of(op.indices) <= size:
        return None
    flat = indices.reshape(-1).astype(np.int64)
    if flat.min() < -size or flat.max() >= size:
        return None
    flat %= size
    start, step = int(flat[0]), int(flat[1] - flat[0]) if len(flat) > 1 else 1
    if step == 0 or (np.diff(flat) != step).any():
        return None
    taken = graph.sliced(op.input, {op.axis: range(start, start + len(flat) * step, step)})
    return graph.as_shape(taken, shape_of(op.result))


class SimplifySlices(RewritePass, name="graph-simplify-slices", anchor="func.func"):
    """Merges slices and concatenations, cancels one against the other, and makes gathers slices."""

    def rules(self) -> list[Rule]:
        return [
            slice_the_origin,
            flatten_concats,
            join_adjacent_slices,
            gather_to_slice,
        ]
