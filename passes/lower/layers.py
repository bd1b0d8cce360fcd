"""Lowerings of gemm, the normalisations, activations and attention."""

import math

from optpy import Value
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.dialects.graph import constant_like, in_single_precision, per_channel, scaled, shifted
from optpy.passes.lower.table import lowering


@lowering
def lower_gemm(op: graph.Gemm) -> Value:
    lhs, rhs = in_single_precision(op.lhs), in_single_precision(op.rhs)
    lhs = graph.matrix_transpose(lhs) if op.transpose_lhs else lhs
    rhs = graph.matrix_transpose(rhs) if op.transpose_rhs else rhs
    result = scaled(graph.matmul(lhs, rhs), op.alpha)
    if op.bias is not None:
        result = graph.add(result, scaled(in_single_precision(op.bias), op.beta))
    return graph.as_dtype(result, dtype_of(op.lhs))


@lowering
def lower_batch_norm(op: graph.BatchNorm) -> Value:
    operands = (op.input, op.scale, op.bias, op.mean, op.variance)
    x, scale, bias, mean, variance = map(in_single_precision, operands)
    factor = graph.div(scale, graph.sqrt(shifted(variance, op.epsilon)))
    standard = graph.mul(graph.sub(x, per_channel(mean, x)), per_channel(factor, x))
    return graph.as_dtype(graph.add(standard, per_channel(bias, x)), dtype_of(op.input))


@lowering
def lower_layer_norm(op: graph.LayerNorm) -> Value:
    x, scale, bias = map(in_single_precision, (op.input, op.scale, op.bias))
    axes = range(op.axis, len(shape_of(x)))
    centred = graph.sub(x, graph.reduce(x, axes, "mean"))
    variance = graph.reduce(graph.mul(centred, centred), axes, "mean")
    standard = graph.div(centred, graph.sqrt(shifted(variance, op.epsilon)))
    return graph.as_dtype(graph.add(graph.mul(standard, scale), bias), dtype_of(op.input))


@lowering
def lower_softmax(op: graph.Softmax) -> Value:
    """Taking the maximum off first keeps `exp` from overflowing."""
    powers = graph.exp(graph.sub(op.input, graph.reduce(op.input, [op.axis], "max")))
    return graph.div(powers, graph.reduce(powers, [op.axis], "sum"))


@lowering
def lower_gelu(op: graph.Gelu) -> Value:
    x = in_single_precision(op.input)
    if op.approximate == "tanh":
        cubic = graph.mul(graph.mul(scaled(x, graph.GELU_CUBIC), x), x)
        gate = graph.tanh(scaled(graph.add(x, cubic), math.sqrt(2 / math.pi)))
    else:
        gate = graph.erf(scaled(x, math.sqrt(0.5)))
    result = graph.mul(scaled(x, 0.5), shifted(gate, 1))
    return graph.as_dtype(result, dtype_of(op.input))


@lowering
def lower_attention(op: graph.Attention) -> Value:
    query, key, value = map(in_single_precision, (op.query, op.key, op.value))
    scores = scaled(graph.matmul(query, graph.matrix_transpose(key)), op.scale)
    if op.visible is not None:
        scores = graph.select(op.visible, scores, constant_like(scores, 0))
    if op.mask is not None:
        scores = graph.add(scores, in_single_precision(op.mask))
    weights = graph.softmax(scores, len(shape_of(scores)) - 1)
    if op.zero_nan:
        weights = graph.select(graph.equal(weights, weights), weights, constant_like(weights, 0))
    return graph.as_dtype(graph.matmul(weights, value), dtype_of(op.query))
