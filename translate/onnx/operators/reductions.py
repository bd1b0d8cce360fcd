"""Operators that combine or rank the elements along axes."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from optpy import Value, producer, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.translate.onnx.importers import OnnxNode, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import along, axis_in, counting, rank_of, without_axes
from optpy.translate.onnx.operators.control import require_unrollable
from optpy.translate.onnx.operators.indexing import gather_elements


def _reduced(
    x: Value, axes: Sequence[int], kind: Literal["sum", "mean", "prod", "max", "min"] = "sum"
) -> Value:
    return graph.reduce(x, axes, kind) if axes else x


def lp_norm(x: Value, axes: Sequence[int], p: int) -> Value:
    """The result may have a wider type than `x`."""
    if p == 1:
        return _reduced(graph.absolute(x), axes)
    x = common.as_float(x)
    if p == 2:
        return graph.sqrt(_reduced(graph.mul(x, x), axes))
    powers = graph.power(graph.absolute(x), graph.constant_like(x, p))
    return graph.power(_reduced(powers, axes), graph.constant_like(x, 1 / p))


@common.rounded_once
def log_sum_exp(x: Value, axes: Sequence[int]) -> Value:
    """log(sum(exp(x))), where the largest element is 0.

    That element's 1 is left to `log1p`: in the sum, it would round the small terms away.
    """
    largest = common.is_zero(x)
    small = _reduced(graph.select(largest, graph.constant_like(x, 0), graph.exp(x)), axes)
    ties = graph.shifted(_reduced(graph.as_dtype(largest, dtype_of(x)), axes), -1)
    return graph.log1p(graph.add(small, ties))


@importer("Log")
def log(x: Value) -> Value:
    """A log-softmax that is spelt out gets the same accuracy as the operator."""
    if (
        (total := producer(x, graph.Reduce))
        and (powers := producer(total.input, graph.Exp))
        and (shifted := producer(powers.input, graph.Sub))
        and (largest := producer(shifted.rhs, graph.Reduce))
        and (total.kind, largest.kind) == ("sum", "max")
        and (largest.input, largest.axes) == (shifted.lhs, total.axes)
    ):
        return log_sum_exp(powers.input, total.axes)
    return graph.log(x)


def _shifted_log_sum_exp(input: Value, axes: Sequence[int]) -> Value:
    x = common.as_float(input)
    largest = _reduced(x, axes, "max")
    shift = graph.select(common.is_infinite(largest), graph.constant_like(x, 0), largest)
    return graph.add(shift, log_sum_exp(graph.sub(x, shift), axes))


def _mean(x: Value, axes: Sequence[int]) -> Value:
    exact = dtype_of(x).kind == "f" or not axes
    return _reduced(x if exact else common.as_float(x), axes, "mean")


def _sum_of_squares(input: Value, axes: Sequence[int]) -> Value:
    x = graph.in_single_precision(input)
    return _reduced(graph.mul(x, x), axes)


_REDUCTIONS: dict[str, Callable[[Value, Sequence[int]], Value]] = {
    "ReduceSum": _reduced,
    "ReduceProd": lambda x, axes: _reduced(x, axes, "prod"),
    "ReduceMax": lambda x, axes: _reduced(x, axes, "max"),
    "ReduceMin": lambda x, axes: _reduced(x, axes, "min"),
    "ReduceMean": _mean,
    "ReduceL1": lambda x, axes: lp_norm(x, axes, 1),
    "ReduceL2": lambda x, axes: lp_norm(x, axes, 2),
    "ReduceSumSquare": _sum_of_squares,
    "ReduceLogSum": lambda x, axes: graph.log(_reduced(common.as_float(x), axes)),
    "ReduceLogSumExp": _shifted_log_sum_exp,
}


@importer(*_REDUCTIONS)
def reduce(
    node: OnnxNode,
    x: Value,
    axes: list[int] | None = None,
    *,
    keepdims: bool = True,
    noop_with_empty_axes: bool = False,
) -> Value:
    rank, dtype = rank_of(x), dtype_of(x)
    if not axes and not noop_with_empty_axes:
        axes = list(range(rank))
    axes = sorted({axis_in(rank, axis) for axis in axes or ()})
    x = graph.as_dtype(x, np.uint8) if dtype.kind == "b" else x
    result = graph.as_dtype(_REDUCTIONS[node.operator](x, axes), dtype)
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
    require(0 <= k <= shape[axis], f"cannot take {k} elements from an axis of size {shape[axis]}")
    require_unrollable(k)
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
    none = graph.replaced(shape, axis, 0)
    indices = common.joined(picks, axis) if picks else graph.constant(np.zeros(none, np.int64))
    return gather_elements(x, indices, axis=axis), indices
