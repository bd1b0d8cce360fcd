"""Matrix products, normalisations and activations that span an axis."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.translate.onnx.importers import OnnxNode, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import along, axis_in, counting, rank_of, rounded_once
from optpy.translate.onnx.operators.reductions import log_sum_exp, lp_norm
from optpy.translate.onnx.operators.shapes import flatten
from optpy.translate.onnx.protos import TensorProto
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
    result = common.total(graph.scaled(term, factor) for term, factor in terms)
    return graph.as_dtype(result, dtype_of(a))


def _log_softmax(x: Value, axis: int) -> Value:
    shifted = graph.sub(x, graph.reduce(x, [axis], "max"))
    return graph.sub(shifted, log_sum_exp(shifted, [axis]))


def _hardmax(x: Value, axis: int) -> Value:
    if not shape_of(x)[axis]:
        return x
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


def _moments(x: Value, axes: Sequence[int]) -> tuple[Value, Value]:
    """The mean and the variance."""
    mean = graph.reduce(x, axes, "mean")
    centred = graph.sub(x, mean)
    return mean, graph.reduce(graph.mul(centred, centred), axes, "mean")


@importer("MeanVarianceNormalization")
@rounded_once
def mean_variance_norm(x: Value, *, axes: list[int] | None = None, epsilon: float = 1e-9) -> Value:
    axes = [0, 2, 3] if axes is None else axes
    mean, variance = _moments(x, sorted(common.axes_in(rank_of(x), axes or range(rank_of(x)))))
    return graph.div(graph.sub(x, mean), graph.shifted(graph.sqrt(variance), epsilon))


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
    spatial: bool = True,
) -> tuple[Value, ...]:
    require(
        training_mode or not any(node.outputs[1:]),
        "has the outputs of training mode; export the model for inference",
    )
    shape = shape_of(x)
    statistics, running = [mean, variance], []
    wide = np.result_type(*map(dtype_of, (x, scale, mean)))
    input = graph.as_dtype(x, wide)
    if len(shape) == 1 or (not spatial and rank_of(scale) > 1):  # each element is a channel
        input = flatten(input)
    if training_mode:
        moments = _moments(graph.in_single_precision(input), [0, *range(2, rank_of(input))])
        statistics = [graph.as_shape(moment, shape_of(mean)) for moment in moments]
        for old, new in zip((mean, variance), statistics, strict=True):
            share = graph.scaled(graph.as_dtype(new, dtype_of(old)), 1 - momentum)
            running.append(graph.add(graph.scaled(old, momentum), share))
    vectors = [graph.as_dtype(vector, wide) for vector in (scale, bias, *statistics)]
    if not spatial:
        vectors = [graph.as_shape(vector, shape_of(input)[1:2]) for vector in vectors]
    y = graph.batch_norm(input, *vectors, epsilon)
    return graph.as_shape(graph.as_dtype(y, dtype_of(x)), shape), *running


def _standardized(input: Value, axis: int, epsilon: float, stash_type: int) -> Value:
    """Layer norm with no scale or bias. It works in f32 at least, so only f64 needs a cast."""
    x = graph.as_dtype(input, np.float64) if stash_type == TensorProto.DOUBLE else input
    scale, bias = (common.filled(x, number, shape_of(x)[axis:]) for number in (1, 0))
    return graph.as_dtype(graph.layer_norm(x, scale, bias, axis, epsilon), dtype_of(input))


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
    if max(rank_of(scale), rank_of(bias)) <= len(shape) and stash_type != TensorProto.DOUBLE:
        vectors = [graph.broadcast_to(vector, shape) for vector in (scale, bias)]
        y = graph.layer_norm(x, *vectors, axis, epsilon)
    else:
        y = graph.add(graph.mul(_standardized(x, axis, epsilon, stash_type), scale), bias)
        graph.require_broadcastable("a scale or bias", shape_of(y), shape_of(x))
    if not any(node.outputs[1:]):
        return (y,)
    mean, variance = _moments(graph.as_dtype(x, dtype_from(stash_type)), range(axis, rank_of(x)))
    deviation = graph.sqrt(graph.shifted(variance, epsilon))
    return y, mean, graph.div(graph.constant_like(deviation, 1), deviation)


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
    """`scale` and `bias` have an element for each channel or, before opset 21, for each group."""
    batch, channels, *spatial = shape = shape_of(x)
    divides = num_groups > 0 and channels % num_groups == 0
    require(divides, f"cannot split {channels} channels in {num_groups}")
    grouped = graph.as_shape(x, [batch, num_groups, channels // num_groups * math.prod(spatial)])
    y = _standardized(grouped, 2, epsilon, stash_type)
    if shape_of(scale) == (channels,):
        y = graph.as_shape(y, shape)
    y = graph.add(graph.mul(y, graph.per_channel(scale, y)), graph.per_channel(bias, y))
    return graph.as_shape(y, shape)


@importer("InstanceNormalization")
def instance_norm(x: Value, scale: Value, bias: Value, *, epsilon: float = 1e-5) -> Value:
    return group_norm(x, scale, bias, num_groups=shape_of(x)[1], epsilon=epsilon)


@importer("LpNormalization")
@rounded_once
def lp_normalization(x: Value, *, axis: int = -1, p: Literal[1, 2] = 2) -> Value:
    norm = lp_norm(x, [axis_in(rank_of(x), axis)], p)
    return graph.select(common.is_zero(norm), graph.constant_like(x, 0), graph.div(x, norm))


@importer("LRN")
@rounded_once
def lrn(
    x: Value, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Value:
    batch, channels, *spatial = shape = shape_of(x)
    squares = graph.reshape(graph.mul(x, x), [batch, 1, channels, math.prod(spatial)])
    low, high = [(size - 1) // 2, 0], [size // 2, 0]
    nearby = graph.reshape(graph.pool(squares, "mean", [size, 1], [1, 1], [1, 1], low, high), shape)
    base = graph.shifted(graph.scaled(nearby, alpha), bias)
    return graph.div(x, graph.power(base, graph.constant_like(x, beta)))
