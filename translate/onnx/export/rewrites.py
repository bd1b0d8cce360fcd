"""Rewrites the nodes that no one ONNX operator matches into those that one does."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from optpy import Rule, Value, rule
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.dialects.graph import constant_like
from optpy.dialects.graph.expressions import Apply
from optpy.passes.lower import LOWERINGS
from optpy.passes.optimize.folding import fold_empty
from optpy.passes.optimize.matching import is_float
from optpy.translate.onnx.export.operators import has_operator


@rule(fuse_locations=False)
def expand_fused(op: graph.Fused) -> Value:
    def apply(step: Apply, operands: list[Value]) -> Value:
        if step.to is not None:
            return graph.as_dtype(operands[0], step.to)
        return step.op(*operands).results[0]

    value = op.expression.fold(list(op.inputs), graph.constant, apply)
    return graph.broadcast_to(value, shape_of(op.result))


@rule(fuse_locations=False)
def expand_log1p(op: graph.Log1p) -> Value:
    """log1p(x) = log(u) * x / (u - 1) for u = 1 + x, which cancels the rounding of u"""
    x = graph.in_single_precision(op.input)
    one = constant_like(x, 1)
    u = graph.add(x, one)
    plain = graph.log(u)
    corrected = graph.mul(plain, graph.div(x, graph.sub(u, one)))
    near_zero = graph.select(graph.equal(u, one), x, corrected)
    return graph.as_dtype(graph.select(graph.less(x, one), near_zero, plain), dtype_of(op.input))


@rule(fuse_locations=False)
def shift_unsigned(op: graph.ShiftLeft | graph.ShiftRight) -> Value | None:
    """ONNX shifts unsigned numbers only. x >> n = ~(~x >> n), for a negative x"""
    dtype = dtype_of(op.lhs)
    if dtype.kind == "u":
        return None
    x, flip = op.lhs, None
    if isinstance(op, graph.ShiftRight):
        flip = graph.neg(graph.as_dtype(graph.less(x, constant_like(x, 0)), dtype))
        x = graph.xor(x, flip)
    lhs, rhs = (graph.as_dtype(value, f"u{dtype.itemsize}") for value in (x, op.rhs))
    shifted = graph.as_dtype(op.rebuild(lhs=lhs, rhs=rhs).result, dtype)
    return shifted if flip is None else graph.xor(shifted, flip)


@rule(fuse_locations=False)
def expand_integer_rem(op: graph.Rem) -> Value | None:
    """This opset cuts towards zero only for floats. rem(a, b) = (a - a / b * b) * (b != 0)"""
    if is_float(op.lhs):
        return None
    rest = graph.sub(op.lhs, graph.mul(graph.div(op.lhs, op.rhs), op.rhs))
    return graph.mul(rest, graph.as_dtype(graph.as_dtype(op.rhs, np.bool_), dtype_of(op.rhs)))


def _on_axis(rank: int, axis: int, amount: int) -> list[int]:
    return [amount * (each == axis) for each in range(rank)]


@rule(fuse_locations=False)
def expand_running_product(op: graph.Scan) -> Value | None:
    """Multiplying by the elements 1, 2, 4, ... places back takes in all that come before."""
    if op.kind != "prod":
        return None
    x, shape = graph.in_single_precision(op.input), shape_of(op.input)
    for step in range((shape[op.axis] - 1).bit_length()):
        low, high = (_on_axis(len(shape), op.axis, sign << step) for sign in (1, -1))
        x = graph.mul(x, graph.padded(x, low, high, constant_like(x, 1)))
    return graph.as_dtype(x, dtype_of(op.input))


@rule(fuse_locations=False)
def drop_reduction_of_no_axis(op: graph.Reduce) -> Value | None:
    """To ONNX, no axes are all of them."""
    return None if op.axes else op.input


@rule(fuse_locations=False)
def fold_reduction_of_nothing(op: graph.Reduce) -> Value | None:
    """Its result depends on the element type, which may have to be widened."""
    if 0 not in (shape := shape_of(op.input)):
        return None
    return graph.constant(*op.compute([np.empty(shape, dtype_of(op.input))]))


@rule(fuse_locations=False)
def drop_on_scalar(op: graph.Pad | graph.Slice | graph.Transpose) -> Value | None:
    return None if shape_of(op.input) else op.input


@rule(fuse_locations=False)
def pad_before_pool(op: graph.Pool) -> graph.Node | None:
    """Runtimes refuse padding that is as wide as the window."""
    if all(max(sides) < size for size, *sides in zip(op.window, op.low, op.high, strict=True)):
        return None
    fill = constant_like(op.input, graph.lowest(dtype_of(op.input)) if op.kind == "max" else 0)
    padded, none = graph.pad(op.input, fill, [0, 0, *op.low], [0, 0, *op.high]), [0] * len(op.low)
    return op.rebuild(input=padded, low=none, high=none)


@rule(fuse_locations=False)
def extend_after_conv_transpose(op: graph.ConvTranspose) -> Value | None:
    """ONNX has no negative padding."""
    if min(*op.low, *op.high) >= 0:
        return None
    none = [0] * len(op.low)
    whole = op.rebuild(bias=None, low=none, high=none).result
    y = graph.padded(whole, *([0, 0, *(-cut for cut in side)] for side in (op.low, op.high)))
    return y if op.bias is None else graph.add(y, graph.per_channel(op.bias, y))


@rule(fuse_locations=False)
def expand_integer_relu(op: graph.Relu) -> Value | None:
    return None if is_float(op.input) else graph.maximum(op.input, constant_like(op.input, 0))


def _taps(op: graph.Conv | graph.Pool, window: Sequence[int], fill: Any) -> list[Value]:
    """For each element of the window, what it meets at every position."""
    x = graph.padded(op.input, [0, 0, *op.low], [0, 0, *op.high], constant_like(op.input, fill))
    taps = []
    for tap in np.ndindex(*window):
        axes = zip(tap, op.dilations, op.strides, shape_of(op.result)[2:], strict=True)
        taken = (range(k * gap, k * gap + count * step, step) for k, gap, step, count in axes)
        taps.append(graph.sliced(x, dict(enumerate(taken, 2))))
    return taps


@rule(fuse_locations=False)
def expand_integer_conv(op: graph.Conv) -> Value | None:
    """ONNX convolves floats only. A convolution is a matmul with the taps laid out as columns."""
    if is_float(op.input):
        return None
    (batch, outputs, *places), (_, inputs, *window) = shape_of(op.result), shape_of(op.weight)
    groups, depth, count = op.groups, inputs * math.prod(window), math.prod(places)
    rows = [graph.reshape(tap, [batch, groups * inputs, count]) for tap in _taps(op, window, 0)]
    columns = graph.reshape(graph.concat(rows, 2), [batch, groups, depth, count])
    filters = graph.reshape(op.weight, [groups, outputs // groups, depth])
    y = graph.reshape(graph.matmul(filters, columns), shape_of(op.result))
    return y if op.bias is None else graph.add(y, graph.per_channel(op.bias, y))


@rule(fuse_locations=False)
def expand_integer_pool(op: graph.Pool) -> Value | None:
    """ONNX pools no integer wider than a byte."""
    dtype = dtype_of(op.input)
    if dtype.kind == "f" or dtype.itemsize == 1:
        return None
    return functools.reduce(graph.maximum, _taps(op, op.window, graph.lowest(dtype)))


@rule(fuse_locations=False)
def lower_in_double_precision(op: graph.Gemm | graph.BatchNorm | graph.LayerNorm) -> Any:
    """An attribute such as `epsilon` is a single-precision number in ONNX."""
    return LOWERINGS[op.name](op) if dtype_of(op.result) == np.float64 else None


def rewrites() -> list[Rule]:
    """These rules, and the lowerings of the high-level nodes that have no operator."""
    return [
        fold_empty,
        expand_fused,
        expand_log1p,
        shift_unsigned,
        expand_integer_rem,
        expand_running_product,
        drop_reduction_of_no_axis,
        fold_reduction_of_nothing,
        drop_on_scalar,
        expand_integer_relu,
        expand_integer_conv,
        expand_integer_pool,
        lower_in_double_precision,
        pad_before_pool,
        extend_after_conv_transpose,
        *(lowering for name, lowering in LOWERINGS.items() if not has_operator(name)),
    ]
