"""Rules for the ops that slide a window: padding, and the order of relu and max-pooling."""

from collections.abc import Sequence

import numpy as np

from optpy import RewritePass, Rule, Value, producer, rule
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.passes.optimize.matching import size_of, sole_producer, splat_of


def _sums(first: Sequence[int], second: Sequence[int]) -> list[int]:
    return [a + b for a, b in zip(first, second, strict=True)]


def _fills_with(op: graph.Pad, number: np.generic | None) -> bool:
    """Compares bits, as -0.0 is not the padding of a convolution."""
    fill = splat_of(op.fill)
    return fill is not None and number is not None and fill.tobytes() == number.tobytes()


@rule
def merge_pads(op: graph.Pad) -> Value | None:
    """pad(pad(x, a), b) = pad(x, a + b), if the fill is the same; pad(x, 0) = x"""
    if not any((*op.low, *op.high)):
        return op.input
    inner = producer(op.input, graph.Pad)
    if not inner or not (inner.fill == op.fill or _fills_with(inner, splat_of(op.fill))):
        return None
    return graph.pad(inner.input, op.fill, _sums(inner.low, op.low), _sums(inner.high, op.high))


@rule
def fold_pad(op: graph.Conv | graph.Pool) -> graph.Node | None:
    """conv(pad(x, a), b) = conv(x, a + b), if it pads spatial axes with what the op pads with"""
    pad, dtype = producer(op.input, graph.Pad), dtype_of(op.input)
    fill = graph.lowest(dtype) if isinstance(op, graph.Pool) and op.kind == "max" else dtype.type(0)
    if not pad or any((*pad.low[:2], *pad.high[:2])) or not _fills_with(pad, fill):
        return None
    low, high = _sums(pad.low[2:], op.low), _sums(pad.high[2:], op.high)
    return op.rebuild(input=pad.input, low=low, high=high)


def _always_meets_input(op: graph.Pool) -> bool:
    """Whether no window can lie wholly in the padding, where the maximum is the lowest number."""
    spans = graph.window_spans(op.window, op.dilations)
    axes = zip(shape_of(op.input)[2:], spans, op.dilations, op.low, op.high, strict=True)
    return all(max(low, high) < span and gap <= size for size, span, gap, low, high in axes)


@rule(fuse_locations=False)
def pool_before_relu(op: graph.Pool) -> Value | None:
    """max_pool(relu(x)) = relu(max_pool(x)), which leaves relu fewer elements"""
    relu = sole_producer(op.input, graph.Relu)
    if not relu or op.kind != "max" or size_of(op.result) >= size_of(op.input):
        return None
    if not _always_meets_input(op):
        return None
    pooled = op.rebuild(input=relu.input).result
    with relu.location:
        return graph.relu(pooled)


class FoldPads(RewritePass, name="graph-fold-pads", anchor="func.func"):
    """Merges pads, and makes them the padding of the convolution or pool that follows."""

    def rules(self) -> list[Rule]:
        return [merge_pads, fold_pad]


class PoolBeforeRelu(RewritePass, name="graph-pool-before-relu", anchor="func.func"):
    """Moves a relu past the max-pool that is its only user."""

    def rules(self) -> list[Rule]:
        return [pool_before_relu]
