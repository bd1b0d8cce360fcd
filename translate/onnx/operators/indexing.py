"""Gathers and scatters. Each becomes the one primitive of its kind, on a flattened tensor."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.dialects.graph import Shape
from optpy.translate.onnx.importers import importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import along, axis_in, counting, rank_of

Reduction = Literal["none", "add", "mul", "max", "min", "mean"]

_SCATTER_KINDS = {"none": "replace", "add": "sum", "mul": "prod", "mean": "sum"}


def _flat_positions(shape: Shape, coordinates: Sequence[Value | None], result: Shape) -> Value:
    """Row-major positions in `shape`, from one coordinate for each of its axes.

    `None` stands for the index along the same axis of `result`.
    """
    terms = []
    for axis, coordinate in enumerate(coordinates):
        stride = math.prod(shape[axis + 1 :])
        if coordinate is not None:
            # Looking the offset up wraps a negative index, and checks the range of this very axis.
            offsets = graph.constant(counting(shape[axis]) * stride)
            terms.append(graph.gather(offsets, coordinate, 0))
        elif result[axis] != 1:
            fits = result[axis] <= shape[axis]
            require(fits, f"has indices that are longer than the data on axis {axis}")
            terms.append(graph.constant(along(axis, len(result), counting(result[axis]) * stride)))
    positions = common.total(terms) if terms else graph.constant(np.zeros((), np.int64))
    return graph.broadcast_to(positions, result)


def _element_positions(data: Value, indices: Value, axis: int) -> Value:
    rank = rank_of(data)
    require(rank_of(indices) == rank, f"needs indices of rank {rank}, not {rank_of(indices)}")
    coordinates: list[Value | None] = [None] * rank
    coordinates[axis_in(rank, axis)] = indices
    return _flat_positions(shape_of(data), coordinates, shape_of(indices))


def _tuple_positions(data: Value, indices: Value, batch_dims: int) -> tuple[Value, int]:
    """The positions that index tuples stand for, and how many leading axes they cover."""
    *result, length = shape_of(indices)
    depth = batch_dims + length
    require(depth <= rank_of(data), f"indexes {depth} axes of a tensor of rank {rank_of(data)}")
    batches, given = shape_of(data)[:batch_dims], tuple(result[:batch_dims])
    require(batch_dims >= 0, "has a negative batch_dims")
    require(batches == given, f"has batches of {list(batches)}, but indices for {list(given)}")
    columns = [common.element_at(indices, len(result), index) for index in range(length)]
    coordinates = [None] * batch_dims + columns
    return _flat_positions(shape_of(data)[:depth], coordinates, tuple(result)), depth


def _as_rows(data: Value, depth: int) -> Value:
    """Merges the first `depth` axes."""
    shape = shape_of(data)
    return graph.as_shape(data, [math.prod(shape[:depth]), *shape[depth:]])


def scattered(data: Value, depth: int, positions: Value, updates: Value, how: Reduction) -> Value:
    """`data`, updated at flat `positions` in its first `depth` axes."""
    wanted, given = shape_of(positions) + shape_of(data)[depth:], shape_of(updates)
    require(given == wanted, f"needs updates of shape {list(wanted)}, not {list(given)}")
    rows, updates = _as_rows(data, depth), _as_rows(updates, rank_of(positions))
    positions = _as_rows(positions, rank_of(positions))
    # Booleans are counted, and a mean's sum must not overflow.
    wide = {"f": np.float64, "u": np.uint64}.get(dtype_of(data).kind, np.int64)
    if how == "mean" or (dtype_of(data).kind == "b" and how != "none"):
        rows, updates = graph.as_dtype(rows, wide), graph.as_dtype(updates, wide)
    result = graph.scatter(rows, positions, updates, _SCATTER_KINDS.get(how, how))
    if how == "mean":
        ones = [common.filled(rows, 1, shape_of(like)) for like in (rows, updates)]
        counts = graph.scatter(ones[0], positions, ones[1], "sum")
        if wide is np.int64:
            result = graph.sub(result, common.floored_remainder(result, counts))
        result = graph.div(result, counts)
    return graph.as_shape(graph.as_dtype(result, dtype_of(data)), shape_of(data))


@importer("Gather")
def gather(data: Value, indices: Value, *, axis: int = 0) -> Value:
    return graph.gather(data, indices, axis_in(rank_of(data), axis))


@importer("GatherElements")
def gather_elements(data: Value, indices: Value, *, axis: int = 0) -> Value:
    return graph.gather(_as_rows(data, rank_of(data)), _element_positions(data, indices, axis), 0)


@importer("GatherND")
def gather_nd(data: Value, indices: Value, *, batch_dims: int = 0) -> Value:
    positions, depth = _tuple_positions(data, indices, batch_dims)
    return graph.gather(_as_rows(data, depth), positions, 0)


@importer("ScatterElements", "Scatter")
def scatter_elements(
    data: Value, indices: Value, updates: Value, *, axis: int = 0, reduction: Reduction = "none"
) -> Value:
    positions = _element_positions(data, indices, axis)
    return scattered(data, rank_of(data), positions, updates, reduction)


@importer("ScatterND")
def scatter_nd(
    data: Value, indices: Value, updates: Value, *, reduction: Reduction = "none"
) -> Value:
    positions, depth = _tuple_positions(data, indices, 0)
    return scattered(data, depth, positions, updates, reduction)


@importer("TensorScatter")
def tensor_scatter(
    cache: Value,
    update: Value,
    write_indices: Value | None = None,
    *,
    axis: int = -2,
    mode: Literal["linear", "circular"] = "linear",
) -> Value:
    axis = axis_in(rank_of(cache), axis)
    shape, written = shape_of(cache)[: axis + 1], shape_of(update)[: axis + 1]
    places = graph.constant(counting(written[axis]))
    if write_indices is not None:
        places = graph.add(graph.as_shape(write_indices, [shape[0], *[1] * axis]), places)
    if mode == "circular":
        places = common.floored_remainder(places, graph.constant_like(places, shape[axis]))
    positions = _flat_positions(shape, [*[None] * axis, places], written)
    return scattered(cache, axis + 1, positions, update, "none")


@importer("ReverseSequence")
def reverse_sequence(x: Value, lengths: Value, *, batch_axis: int = 1, time_axis: int = 0) -> Value:
    require({batch_axis, time_axis} == {0, 1}, "needs axes 0 and 1 as its batch and time axes")
    shape = shape_of(x)[:2]
    times = graph.constant(along(time_axis, 2, counting(shape[time_axis])))
    lengths = graph.as_shape(lengths, graph.replaced(shape, time_axis, 1))
    mirrored = graph.sub(graph.sub(lengths, graph.constant_like(lengths, 1)), times)
    coordinates: list[Value | None] = [None, None]
    coordinates[time_axis] = graph.select(graph.less(times, lengths), mirrored, times)
    return graph.gather(_as_rows(x, 2), _flat_positions(shape, coordinates, shape), 0)
