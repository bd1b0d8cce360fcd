"""Matrix products, normalisations and activations that span an axis."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from optpy import Value, producer, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.translate.onnx.importers import OnnxNode, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import along, axis_in, counting, rank_of
from optpy.translate.onnx.operators.shapes import flatten
from optpy.translate.onnx.tensors import dtype_from


@importer("MatMul")
def matmul(a: Value, b: Value) -> Value:
    row, column = rank_of(a) == 1, rank_of(b) == 1
    product = graph.matmul(
        common.with_axis(a, 0) if row else a, common.with_axis(b, 1) if column else b
    )
    rank = rank_of(product)
    return common.without_axes(product, [rank - 2] * row + [rank - 1] * column)


@importer("Gemm")
def gemm(
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: bool = False,
    transB: bool = False,
) -> Value:
    c = c if beta else None  # as in BLAS, even a NaN in it has no effect
    require(rank_of(b) == 2, f"needs a matrix as its second input, not {list(shape_of(b))}")
    if dtype_of(a).kind == "f" and rank_of(a) == 2:
        return graph.gemm(a, b, c, alpha, beta, transA, transB)
    lhs = graph.matrix_transpose(a) if transA and rank_of(a) > 1 else a
    product = matmul(lhs, graph.matrix_transpose(b) if transB else b)
    if c is not None:
        graph.require_broadcastable("a bias", shape_of(c), shape_of(product))
    terms = [(product, alpha)] if c is None else [(product, alpha), (c, beta)]
    if dtype_of(a).kind != "f" and not all(factor.is_integer() for _, factor in terms):
        terms = [(graph.as_dtype(term, np.float64), factor) for term, factor in terms]
    result = common.total(graph.mul(term, graph.constant_like(term, f)) for term, f in terms)
    return graph.as_dtype(result, dtype_of(a))


def _log_sum_exp(shifted: Value, axes: Sequence[int]) -> Value:
    """log(sum(exp(shifted))), where the largest element is 0.

    That element's 1 is left to `log1p`: in the sum, it would round the small terms away.
    """
    x = graph.in_single_precision(shifted)
    largest, one = common.is_zero(x), graph.constant_like(x, 1)
    small = graph.reduce(
        graph.select(largest, graph.constant_like(x, 0), graph.exp(x)), axes, "sum"
    )
    ties = graph.sub(graph.reduce(graph.as_dtype(largest, dtype_of(x)), axes, "sum"), one)
    return graph.as_dtype(graph.log1p(graph.add(small, ties)), dtype_of(shifted))


def _log_softmax(x: Value, axis: int) -> Value:
    shifted = graph.sub(x, graph.reduce(x, [axis], "max"))
    return graph.sub(shifted, _log_sum_exp(shifted, [axis]))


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
        return _log_sum_exp(powers.input, total.axes)
    return graph.log(x)


def _hardmax(x: Value, axis: int) -> Value:
    places = graph.constant(along(axis, rank_of(x), counting(shape_of(x)[axis])))
    return graph.as_dtype(graph.equal(places, graph.arg_reduce(x, axis, "max")), dtype_of(x))


_ALONG_AXIS: dict[str, Callable[[Value, int], Value]] = {
    "Softmax": graph.softmax,
    "LogSoftmax": _log_softmax,
    "Hardmax": _hardmax,
}


@importer(*_ALONG_AXIS)
def softmax(node: OnnxNode, x: Value, *, axis: int | None = None) -> Value:
    apply, rank = _ALONG_AXIS[node.operator], rank_of(x)
    axis = axis_in(rank, (-1 if node.opset >= 13 else 1) if axis is None else axis)
    if node.opset >= 13 or axis == rank - 1:
        return apply(x, axis)
    # Before opset 13, all axes from `axis` on count as one.
    return graph.as_shape(apply(flatten(x, axis=axis), 1), shape_of(x))


@importer("Gelu")
def gelu(x: Value, *, approximate: Literal["none", "tanh"] = "none") -> Value:
    return graph.gelu(x, approximate)


def _moments(x: Value, axes: Sequence[int]) -> tuple[Value, Value]:
    """The mean and the variance."""
    mean = graph.reduce(x, axes, "mean")
    centred = graph.sub(x, mean)
    return mean, graph.reduce(graph.mul(centred, centred), axes, "mean")


@importer("BatchNormalization")
def batch_norm(
    node: OnnxNode,
    x: Value,
    scale: Value,
    bias: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: bool = False,
    spatial: Literal[1] = 1,
) -> tuple[Value, ...]:
    require(
        training_mode or not any(node.outputs[1:]),
        "has the outputs of training mode; export the model for inference",
    )
    shape = shape_of(x)
    statistics, running = [mean, variance], []
    wide = np.result_type(*map(dtype_of, (x, scale, mean)))
    input = graph.as_shape(graph.as_dtype(x, wide), shape if len(shape) > 1 else (*shape, 1))
    if training_mode:
        moments = _moments(graph.in_single_precision(input), [0, *range(2, len(shape))])
        statistics = [graph.as_shape(moment, shape_of(mean)) for moment in moments]
        for old, new in zip((mean, variance), statistics, strict=True):
            shares = ((old, momentum), (graph.as_dtype(new, dtype_of(old)), 1 - momentum))
            running.append(common.total(graph.mul(v, graph.constant_like(v, s)) for v, s in shares))
    vectors = [graph.as_dtype(vector, wide) for vector in (scale, bias, *statistics)]
    y = graph.batch_norm(input, *vectors, epsilon)
    return graph.as_shape(graph.as_dtype(y, dtype_of(x)), shape), *running


def _standardized(x: Value, axis: int, epsilon: float) -> Value:
    """Layer norm with no scale or bias."""
    shape = shape_of(x)[axis:]
    return graph.layer_norm(
        x, common.filled(x, 1, shape), common.filled(x, 0, shape), axis, epsilon
    )


@importer("LayerNormalization")
def layer_norm(
    node: OnnxNode,
    x: Value,
    scale: Value,
    bias: Value | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> tuple[Value, ...]:
    axis = axis_in(rank_of(x), axis)
    shape = shape_of(x)[axis:]
    bias = graph.constant_like(x, 0) if bias is None else bias
    if max(rank_of(scale), rank_of(bias)) <= len(shape):
        vectors = [graph.broadcast_to(vector, shape) for vector in (scale, bias)]
        y = graph.layer_norm(x, *vectors, axis, epsilon)
    else:
        y = graph.add(graph.mul(_standardized(x, axis, epsilon), scale), bias)
    if not any(node.outputs[1:]):
        return (y,)
    mean, variance = _moments(graph.as_dtype(x, dtype_from(stash_type)), range(axis, rank_of(x)))
    deviation = graph.sqrt(graph.add(variance, graph.constant_like(variance, epsilon)))
    return y, mean, graph.div(graph.constant_like(deviation, 1), deviation)


def _group_norm(x: Value, groups: int, scale: Value, bias: Value, epsilon: float) -> Value:
    """`scale` and `bias` have an element for each channel or for each group."""
    batch, channels, *spatial = shape = shape_of(x)
    require(groups > 0 and channels % groups == 0, f"cannot split {channels} channels in {groups}")
    grouped = graph.as_shape(x, [batch, groups, channels // groups * math.prod(spatial)])
    y = _standardized(grouped, 2, epsilon)
    if shape_of(scale) == (channels,):
        y = graph.as_shape(y, shape)
    y = graph.add(graph.mul(y, graph.per_channel(scale, y)), graph.per_channel(bias, y))
    return graph.as_shape(y, shape)


@importer("InstanceNormalization")
def instance_norm(x: Value, scale: Value, bias: Value, *, epsilon: float = 1e-5) -> Value:
    return _group_norm(x, shape_of(x)[1], scale, bias, epsilon)


@importer("GroupNormalization")
def group_norm(
    x: Value,
    scale: Value,
    bias: Value,
    *,
    num_groups: int,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> Value:
    return _group_norm(x, num_groups, scale, bias, epsilon)


@importer("LpNormalization")
def lp_normalization(input: Value, *, axis: int = -1, p: Literal[1, 2] = 2) -> Value:
    x, axes = graph.in_single_precision(input), [axis_in(rank_of(input), axis)]
    norm = graph.reduce(graph.absolute(x) if p == 1 else graph.mul(x, x), axes, "sum")
    norm = norm if p == 1 else graph.sqrt(norm)
    result = graph.select(common.is_zero(norm), graph.constant_like(x, 0), graph.div(x, norm))
    return graph.as_dtype(result, dtype_of(input))


@importer("LRN")
def lrn(
    input: Value, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Value:
    x = graph.in_single_precision(input)
    batch, channels, *spatial = shape = shape_of(x)
    squares = graph.reshape(graph.mul(x, x), [batch, 1, channels, math.prod(spatial)])
    low, high = [(size - 1) // 2, 0], [size // 2, 0]
    nearby = graph.reshape(graph.pool(squares, "mean", [size, 1], [1, 1], [1, 1], low, high), shape)
    base = graph.add(graph.mul(nearby, graph.constant_like(x, alpha)), graph.constant_like(x, bias))
    result = graph.div(x, graph.power(base, graph.constant_like(x, beta)))
    return graph.as_dtype(result, dtype_of(input))
