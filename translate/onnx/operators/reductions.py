"""Operators that combine or rank the elements along axes."""

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.translate.onnx.importers import OnnxNode, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import along, axis_in, counting, rank_of, without_axes
from optpy.translate.onnx.operators.indexing import gather_elements


@importer("ReduceSum", "ReduceMean", "ReduceProd", "ReduceMax", "ReduceMin")
def reduce(
    node: OnnxNode,
    x: Value,
    axes: list[int] | None = None,
    *,
    keepdims: bool = True,
    noop_with_empty_axes: bool = False,
) -> Value:
    rank, dtype = rank_of(x), dtype_of(x)
    if not axes and (noop_with_empty_axes or rank == 0):
        return x
    axes = sorted({axis_in(rank, axis) for axis in axes or range(rank)})
    kind = node.operator.removeprefix("Reduce").lower()
    if dtype.kind == "b":
        x = graph.as_dtype(x, np.uint8)
    elif kind == "mean" and dtype.kind != "f":
        x = graph.as_dtype(x, np.float64)
    result = graph.as_dtype(graph.reduce(x, axes, kind), dtype)
    return result if keepdims else without_axes(result, axes)


@importer("ArgMax", "ArgMin")
def arg_reduce(
    node: OnnxNode,
    x: Value,
    *,
    axis: int = 0,
    keepdims: bool = True,
    select_last_index: bool = False,
) -> Value:
    axis, kind = axis_in(rank_of(x), axis), node.operator.removeprefix("Arg").lower()
    index = graph.arg_reduce(common.flipped(x, axis) if select_last_index else x, axis, kind)
    if select_last_index:
        index = graph.sub(graph.constant_like(index, shape_of(x)[axis] - 1), index)
    return index if keepdims else without_axes(index, [axis])


@importer("CumSum", "CumProd")
def cumulate(
    node: OnnxNode, x: Value, axis: int, *, exclusive: bool = False, reverse: bool = False
) -> Value:
    axis, kind = axis_in(rank_of(x), axis), node.operator.removeprefix("Cum").lower()
    if reverse:
        x = common.flipped(x, axis)
    if exclusive:
        shift = [int(other == axis) for other in range(rank_of(x))]
        identity = graph.constant_like(x, kind == "prod")
        x = graph.padded(x, shift, [-amount for amount in shift], identity)
    result = graph.scan(x, axis, kind)
    return common.flipped(result, axis) if reverse else result


@importer("TopK")
def top_k(
    x: Value, k: int, *, axis: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Value, Value]:
    """Picks the best remaining element k times. Of equal elements, the first comes first."""
    shape, dtype = shape_of(x), dtype_of(x)
    axis = axis_in(len(shape), axis)
    require(0 < k <= shape[axis], f"cannot take {k} elements from an axis of size {shape[axis]}")
    worst = graph.constant_like(x, graph.lowest(dtype) if largest else graph.highest(dtype))
    places = graph.constant(along(axis, len(shape), counting(shape[axis])))
    free, picks = graph.constant(np.array(True)), []
    for _ in range(k):
        remaining = graph.select(free, x, worst)
        best = graph.reduce(remaining, [axis], "max" if largest else "min")
        # `best` may be `worst` itself, which those already taken must not match.
        matches = graph.and_(free, graph.or_(graph.equal(x, best), common.is_nan(x)))
        picks.append(graph.arg_reduce(graph.as_dtype(matches, np.uint8), axis, "max"))
        free = graph.and_(free, graph.not_(graph.equal(places, picks[-1])))
    indices = common.joined(picks, axis)
    return gather_elements(x, indices, axis=axis), indices
