"""Linear quantisation to and from the integer types."""

from typing import Unpack

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.passes.arithmetic import ceil_div
from optpy.translate.onnx.importers import importer
from optpy.translate.onnx.operators import common, layers, windows
from optpy.translate.onnx.operators.common import axis_in, counting, rank_of
from optpy.translate.onnx.tensors import dtype_from


def _spread(parameter: Value, x: Value, axis: int, block_size: int = 0) -> Value:
    """A scale or zero point for the tensor, an axis or blocks, shaped to broadcast against `x`."""
    if not block_size and shape_of(parameter) in ((), (1,)):
        return graph.as_shape(parameter, ())
    axis = axis_in(rank_of(x), axis)
    size = shape_of(x)[axis]
    if block_size:
        given = shape_of(parameter)
        wanted = graph.replaced(shape_of(x), axis, ceil_div(size, block_size))
        require(given == wanted, f"needs blocks of shape {list(wanted)}, not {list(given)}")
        return graph.gather(parameter, graph.constant(counting(size) // block_size), axis)
    return graph.as_shape(parameter, [size, *[1] * (rank_of(x) - axis - 1)])


def _centred(x: Value, zero_point: Value | None, axis: int, block_size: int = 0) -> Value:
    x = graph.as_dtype(x, np.int32)
    if zero_point is None:
        return x
    if block_size or rank_of(zero_point) < 2:
        zero_point = _spread(zero_point, x, axis, block_size)
    return graph.sub(x, graph.as_dtype(zero_point, np.int32))


@importer("QuantizeLinear")
def quantize(
    x: Value,
    scale: Value,
    zero_point: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Value:
    dtype = dtype_from(output_dtype) if output_dtype else np.dtype(np.uint8)
    division = dtype_from(precision) if precision else dtype_of(scale)
    if division.kind != "f":  # the quotient is to be rounded, not cut
        division = np.dtype(np.float64)
    divisor = graph.as_dtype(_spread(scale, x, axis, block_size), division)
    steps = graph.in_single_precision(graph.div(graph.as_dtype(x, division), divisor))
    steps = graph.round_even(steps)
    if zero_point is not None:
        agree = not output_dtype or dtype == dtype_of(zero_point)
        require(agree, f"has the output_dtype {dtype}, but a zero point of {dtype_of(zero_point)}")
        dtype, offset = dtype_of(zero_point), _spread(zero_point, x, axis, block_size)
        steps = graph.add(steps, graph.as_dtype(offset, dtype_of(steps)))
    return common.saturated(steps, dtype)


@importer("DynamicQuantizeLinear")
def quantize_to_fit(x: Value) -> tuple[Value, Value, Value]:
    zero, axes = graph.constant_like(x, 0), range(rank_of(x))
    low = graph.minimum(graph.as_shape(graph.reduce(x, axes, "min"), ()), zero)
    high = graph.maximum(graph.as_shape(graph.reduce(x, axes, "max"), ()), zero)
    step = graph.div(graph.sub(high, low), graph.constant_like(x, 255))
    scale = graph.select(graph.equal(high, low), graph.constant_like(x, 1), step)
    zero_point = quantize(graph.neg(low), scale)
    return quantize(x, scale, zero_point), scale, zero_point


@importer("DequantizeLinear")
def dequantize(
    x: Value,
    scale: Value,
    zero_point: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Value:
    steps = graph.as_dtype(_centred(x, zero_point, axis, block_size), np.float32)
    result = graph.mul(steps, graph.as_dtype(_spread(scale, x, axis, block_size), np.float32))
    return graph.as_dtype(result, dtype_from(output_dtype) if output_dtype else dtype_of(scale))


@importer("MatMulInteger")
def matmul_integer(
    a: Value, b: Value, a_zero_point: Value | None = None, b_zero_point: Value | None = None
) -> Value:
    return layers.matmul(_centred(a, a_zero_point, -2), _centred(b, b_zero_point, -1))


@importer("ConvInteger")
def conv_integer(
    x: Value,
    weight: Value,
    x_zero_point: Value | None = None,
    weight_zero_point: Value | None = None,
    **attributes: Unpack[windows.Filtering],
) -> Value:
    operands = _centred(x, x_zero_point, 1), _centred(weight, weight_zero_point, 0)
    return windows.conv(*operands, **attributes)


def _requantized(sums: Value, step: Value, scale: Value, zero_point: Value) -> Value:
    """Quantises integer sums, of which 1 stands for `step`."""
    real = graph.mul(graph.as_dtype(sums, np.float32), step)
    return quantize(real, graph.as_dtype(scale, np.float32), zero_point)


@importer("QLinearMatMul")
def quantized_matmul(
    a: Value,
    a_scale: Value,
    a_zero_point: Value,
    b: Value,
    b_scale: Value,
    b_zero_point: Value,
    scale: Value,
    zero_point: Value,
) -> Value:
    rows = _spread(a_scale, a, -2) if rank_of(a_scale) < 2 else a_scale
    step = graph.mul(graph.as_dtype(rows, np.float32), graph.as_dtype(b_scale, np.float32))
    return _requantized(matmul_integer(a, b, a_zero_point, b_zero_point), step, scale, zero_point)


@importer("QLinearConv")
def quantized_conv(
    x: Value,
    x_scale: Value,
    x_zero_point: Value,
    weight: Value,
    weight_scale: Value,
    weight_zero_point: Value,
    scale: Value,
    zero_point: Value,
    bias: Value | None = None,
    **attributes: Unpack[windows.Filtering],
) -> Value:
    operands = _centred(x, x_zero_point, 1), _centred(weight, weight_zero_point, 0)
    sums = windows.conv(*operands, bias, **attributes)
    step = graph.mul(_spread(x_scale, x, 1), _spread(weight_scale, sums, 1))
    return _requantized(sums, step, scale, zero_point)
