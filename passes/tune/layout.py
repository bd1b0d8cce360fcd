"""Keeps tensors channels-last between tuned nodes, by moving transposes down until they cancel.

`graph-sink-layout` moves a transpose only if none is added. Here one is worth adding, on a second
use or a small operand, because the next convolution will cancel it.
"""

from collections.abc import Sequence
from math import prod

from optpy import Pass, Value, apply_greedily, apply_once, producer, rule
from optpy.arrays import shape_of
from optpy.bindings import ir
from optpy.dialects import graph
from optpy.passes.optimize.axes import inverse, picked
from optpy.passes.optimize.layout import LAYOUT_RULES
from optpy.passes.optimize.matching import rank_of, rebuilt_on, size_of, with_rank


def _to_last(rank: int) -> list[int]:
    return [0, *range(2, rank), 1]


def _to_first(rank: int) -> list[int]:
    return [0, rank - 1, *range(1, rank - 1)]


def rearranged(input: Value, perm: Sequence[int], shape: Sequence[int]) -> Value:
    """A transpose and then a reshape, done now if `input` is constant."""
    if (known := graph.constant_of(input)) is not None:
        return graph.constant(known.transpose(perm).reshape(shape))
    return graph.as_shape(graph.transpose(input, perm), shape)


def _unturned(value: Value) -> Value | None:
    """The channels-last tensor that `value` was turned back from, if it was."""
    turn = producer(value, graph.Transpose)
    is_turn = turn and len(turn.perm) > 2 and list(turn.perm) == _to_first(len(turn.perm))
    return turn.input if turn and is_turn else None


def channels_last(input: Value) -> Value:
    perm = _to_last(rank_of(input))
    return _unturned(input) or rearranged(input, perm, picked(shape_of(input), perm))


def channels_first(input: Value) -> Value:
    return graph.transpose(input, _to_first(rank_of(input)))


def planar(entries: Sequence[int], neutral: int) -> tuple[int, ...]:
    """One spatial axis as two, of which the first has size 1."""
    return (neutral, *entries)[-2:]


def image_shape(value: Value) -> tuple[int, ...]:
    batch, channels, *spatial = shape_of(value)
    return (batch, *planar(spatial, 1), channels)


def as_image(input: Value) -> Value:
    return graph.as_shape(channels_last(input), image_shape(input))


def from_image(image: Value, like: Value) -> Value:
    batch, channels, *spatial = shape_of(like)
    return channels_first(graph.as_shape(image, (batch, *spatial, channels)))


def _worth_turning(op: graph.Elementwise) -> bool:
    """Whether turning the operands to channels-last saves at least as much as it moves."""
    turned, others = 0, 0
    for input in op.operands:
        if rank_of(input) == rank_of(op.result) and _unturned(input):
            turned += size_of(input)
        elif not producer(input, graph.Constant):
            others += size_of(input)
    return turned > 0 and turned >= others


@rule(fuse_locations=False)
def through_elementwise(op: graph.Elementwise) -> Value | None:
    def turned(input: Value) -> Value:
        shape = with_rank(shape_of(input), rank_of(op.result))
        if prod(shape) == 1 and not _unturned(input):
            return input
        known = graph.constant_of(input)
        whole = (
            graph.as_shape(input, shape) if known is None else graph.constant(known.reshape(shape))
        )
        return channels_last(whole)

    if not _worth_turning(op):
        return None
    return channels_first(rebuilt_on(op, list(map(turned, op.operands))).result)


@rule(fuse_locations=False)
def through_concat(op: graph.Concat) -> Value | None:
    if not any(map(_unturned, op.inputs)):
        return None
    axis = _to_first(rank_of(op.result))[op.axis]
    return channels_first(graph.concat(list(map(channels_last, op.inputs)), axis))


@rule(fuse_locations=False)
def through_axis_op(op: graph.Pad | graph.Slice | graph.Reduce | graph.Broadcast) -> Value | None:
    rank, input = rank_of(op.result), _unturned(op.input)
    if not input or rank != rank_of(input):
        return None
    changes: dict[str, object]
    if isinstance(op, graph.Reduce):
        changes = {"axes": sorted(picked(_to_first(rank), op.axes))}
    else:
        names = (field.name for field in op.schema.attributes)
        changes = {name: picked(getattr(op, name), _to_last(rank)) for name in names}
    return channels_first(op.rebuild(input=input, **changes).result)


@rule(fuse_locations=False)
def through_gather(op: graph.Gather) -> Value | None:
    """The indices' axes stand in for one axis, so only a vector of them can pick channels."""
    input = _unturned(op.input)
    if not input or (rank_of(op.indices) != 1 and (op.axis < 2 or rank_of(op.result) < 3)):
        return None
    return channels_first(op.rebuild(input=input, axis=_to_first(rank_of(input))[op.axis]).result)


@rule(fuse_locations=False)
def through_reshape(op: graph.Reshape) -> Value | None:
    """A reshape that leaves the batch alone, and the channels alone or only splits them."""
    input, old, new = _unturned(op.input), shape_of(op.input), tuple(op.shape)
    if not input or 0 in old or new[:1] != old[:1]:
        return None
    end = next((end for end in range(2, len(new)) if prod(new[1:end]) == old[1]), None)
    if end is None:
        return None
    order = [0, *range(end, len(new)), *range(1, end)]
    return graph.transpose(graph.reshape(input, picked(new, order)), inverse(order))


@rule(fuse_locations=False)
def cancel_turn(op: graph.Transpose) -> Value | None:
    return _unturned(op.input) if list(op.perm) == _to_last(len(op.perm)) else None


class SinkTransposes(Pass, name="graph-sink-transposes", anchor="func.func"):
    """Moves transposes to channels-first down the graph, to cancel those to channels-last."""

    def run(self, op: ir.OpView) -> bool:
        # One sweep in program order takes each transpose as far as it can go.
        sinking = [
            through_elementwise,
            through_concat,
            through_axis_op,
            through_gather,
            through_reshape,
        ]
        sunk = apply_once(op, [cancel_turn, *sinking], self.statistics)
        return apply_greedily(op, LAYOUT_RULES, self.statistics) or sunk
