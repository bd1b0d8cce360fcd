"""Keeps tensors channels-last between tuned nodes, by moving transposes down until they cancel."""

from collections.abc import Sequence
from math import prod
from typing import TypeVar

import numpy as np

from optpy import Pass, Value, apply_greedily, producer, rule
from optpy.arrays import shape_of
from optpy.bindings import ir
from optpy.dialects import graph

T = TypeVar("T")


def _to_last(rank: int) -> list[int]:
    return [0, *range(2, rank), 1]


def _to_first(rank: int) -> list[int]:
    return [0, rank - 1, *range(1, rank - 1)]


def _last(entries: Sequence[T]) -> list[T]:
    return [entries[axis] for axis in _to_last(len(entries))]


def transposed(input: Value, perm: Sequence[int], shape: Sequence[int] | None = None) -> Value:
    """A transpose and then a reshape, done now if `input` is constant."""
    shape = [shape_of(input)[axis] for axis in perm] if shape is None else shape
    if (known := graph.constant_of(input)) is not None:
        return graph.constant(known.transpose(perm).reshape(shape))
    return graph.as_shape(graph.permuted(input, perm), shape)


def channels_last(input: Value) -> Value:
    return transposed(input, _to_last(len(shape_of(input))))


def channels_first(input: Value) -> Value:
    return graph.transpose(input, _to_first(len(shape_of(input))))


def _was_last(value: Value) -> bool:
    """Whether `value` is a channels-last tensor that was turned back."""
    turn = producer(value, graph.Transpose)
    return turn is not None and len(turn.perm) > 2 and list(turn.perm) == _to_first(len(turn.perm))


def _worth_turning(inputs: Sequence[Value], result: Value) -> bool:
    """Whether turning `inputs` to channels-last saves at least as much as it moves."""
    rank, turned, others = len(shape_of(result)), 0, 0
    for input in inputs:
        if len(shape_of(input)) == rank and _was_last(input):
            turned += prod(shape_of(input))
        elif graph.constant_of(input) is None:
            others += prod(shape_of(input))
    return turned > 0 and turned >= others


@rule
def merge_transposes(outer: graph.Transpose) -> Value | None:
    """transpose(transpose(x, p), q) = transpose(x, p[q])"""
    if inner := producer(outer.input, graph.Transpose):
        return graph.permuted(inner.input, [inner.perm[axis] for axis in outer.perm])
    return None


@rule
def through_elementwise(op: graph.Elementwise) -> Value | None:
    if not _worth_turning(op.operands, op.result):
        return None
    rank = len(shape_of(op.result))

    def turned(input: Value) -> Value:
        shape = (1,) * (rank - len(shape_of(input))) + shape_of(input)
        if prod(shape) == 1 and not _was_last(input):
            return input
        if (known := graph.constant_of(input)) is not None:
            return graph.constant(np.moveaxis(known.reshape(shape), 1, -1))
        return channels_last(graph.as_shape(input, shape))

    names = [field.name for field in op.schema.operands]
    return channels_first(op.rebuild(**{name: turned(getattr(op, name)) for name in names}).result)


@rule
def through_concat(op: graph.Concat) -> Value | None:
    if not _worth_turning(op.inputs, op.result):
        return None
    axis = _to_first(len(shape_of(op.result)))[op.axis]
    return channels_first(graph.concat([channels_last(input) for input in op.inputs], axis))


@rule
def through_movement(op: graph.Pad | graph.Slice | graph.Reduce | graph.Gather) -> Value | None:
    rank = len(shape_of(op.result))
    if not _was_last(op.input) or rank != len(shape_of(op.input)):
        return None
    moved = _to_first(rank)
    changes: dict[str, object]
    if isinstance(op, graph.Reduce):
        changes = {"axes": sorted(moved[axis] for axis in op.axes)}
    elif isinstance(op, graph.Gather):
        changes = {"axis": moved[op.axis]}
    else:
        changes = {f.name: _last(getattr(op, f.name)) for f in op.schema.attributes}
    return channels_first(op.rebuild(input=channels_last(op.input), **changes).result)


@rule
def transpose_of_unit_axes(op: graph.Transpose) -> Value | None:
    """A transpose that keeps the order of the axes longer than 1 moves nothing."""
    shape = shape_of(op.input)
    long_axes = [axis for axis in op.perm if shape[axis] != 1]
    return graph.as_shape(op.input, shape_of(op.result)) if long_axes == sorted(long_axes) else None


@rule
def merge_reshapes(outer: graph.Reshape) -> Value | None:
    inner = producer(outer.input, graph.Reshape)
    return graph.as_shape(inner.input, outer.shape) if inner else None


class SinkTransposes(Pass, name="graph-sink-transposes", anchor="func.func"):
    """Moves transposes to channels-first down the graph, to cancel those to channels-last."""

    def run(self, op: ir.OpView) -> bool:
        sinking = [merge_transposes, through_elementwise, through_concat, through_movement]
        # A transpose that has become a reshape no longer sinks, so that comes afterwards.
        changed = apply_greedily(op, sinking, self.statistics)
        return (
            apply_greedily(op, [transpose_of_unit_axes, merge_reshapes], self.statistics) or changed
        )
