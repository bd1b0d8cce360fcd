"""The ONNX operator, with its inputs and attributes, that each graph op is written as."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from onnx.helper import np_dtype_to_tensor_dtype

from optpy import Value
from optpy.arrays import Array, dtype_of, shape_of
from optpy.dialects import graph

OPSET = 20  # the first with Gelu
IR_VERSION = 9

# An array becomes an initializer, a call a node of its own, and a string names a tensor.
Operand: TypeAlias = "Value | Array | Call | str"


class Call(NamedTuple):
    """One use of an operator."""

    operator: str
    inputs: Sequence[Operand]
    attributes: dict[str, Any]


def call(operator: str, *inputs: "Operand | None", **attributes: Any) -> Call:
    return Call(operator, [input for input in inputs if input is not None], attributes)


def cast(input: Operand, dtype: DTypeLike) -> Call:
    return call("Cast", input, to=np_dtype_to_tensor_dtype(np.dtype(dtype)))


def integers(entries: Sequence[int]) -> Array:
    return np.array(entries, np.int64)


@singledispatch
def call_for(op: Any) -> Call:
    raise NotImplementedError


def has_operator(name: str) -> bool:
    """Whether ops of this name can be written as they are."""
    return any(getattr(kind, "OPERATION_NAME", None) == name for kind in call_for.registry)


def _directly(op: graph.Node) -> Call:
    return call(_DIRECT[type(op)], *op.operands)


def _on_bits(op: graph.Node) -> Call:
    prefix = "" if dtype_of(op.results[0]).kind == "b" else "Bitwise"
    return call(prefix + type(op).__name__, *op.operands)


_SAME_NAME = """Abs Neg Relu Floor Ceil Round Sqrt Exp Log Erf Sigmoid Sin Asin Sinh Asinh Cos Acos
    Cosh Acosh Tan Atan Tanh Atanh Add Sub Mul Div Pow Max Min Equal Less MatMul"""
_DIRECT: dict[type, str] = {getattr(graph, name): name for name in _SAME_NAME.split()}
_DIRECT |= {graph.LessEqual: "LessOrEqual", graph.Select: "Where"}
for _kind in _DIRECT:
    call_for.register(_kind, _directly)
call_for.register(graph.Not | graph.And | graph.Or | graph.Xor, _on_bits)


@call_for.register
def _rem(op: graph.Rem) -> Call:
    return call("Mod", op.lhs, op.rhs, fmod=1)


@call_for.register
def _shift(op: graph.ShiftLeft | graph.ShiftRight) -> Call:
    direction = "LEFT" if isinstance(op, graph.ShiftLeft) else "RIGHT"
    # Too large a count gives 0, which this opset leaves open.
    dtype = dtype_of(op.lhs)
    within = cast(call("Less", op.rhs, np.array(8 * dtype.itemsize, dtype)), dtype)
    return call("BitShift", call("Mul", op.lhs, within), op.rhs, direction=direction)


@call_for.register
def _cast(op: graph.Cast) -> Call:
    return cast(op.input, dtype_of(op.result))


@call_for.register
def _reshape(op: graph.Reshape) -> Call:
    return call("Reshape", op.input, integers(op.shape))


@call_for.register
def _transpose(op: graph.Transpose) -> Call:
    return call("Transpose", op.input, perm=op.perm)


@call_for.register
def _broadcast(op: graph.Broadcast) -> Call:
    return call("Expand", op.input, integers(op.shape))


@call_for.register
def _slice(op: graph.Slice) -> Call:
    # A negative end counts from the back, so "before the first" is one below -size.
    axes = zip(op.ranges(), shape_of(op.input), strict=True)
    ends = [taken.stop if taken.stop >= 0 else -size - 1 for taken, size in axes]
    return call("Slice", op.input, *map(integers, (op.starts, ends, range(len(ends)), op.steps)))


@call_for.register
def _concat(op: graph.Concat) -> Call:
    return call("Concat", *op.inputs, axis=op.axis)


@call_for.register
def _pad(op: graph.Pad) -> Call:
    return call("Pad", op.input, integers([*op.low, *op.high]), op.fill)


@call_for.register
def _gather(op: graph.Gather) -> Call:
    return call("Gather", op.input, op.indices, axis=op.axis)


@call_for.register
def _scatter(op: graph.Scatter) -> Call:
    reduction = {"replace": "none", "sum": "add", "prod": "mul"}.get(op.kind, op.kind)
    rows = call("Unsqueeze", cast(op.indices, np.int64), integers([1]))
    return call("ScatterND", op.input, rows, op.updates, reduction=reduction)


@call_for.register
def _reduce(op: graph.Reduce) -> Call:
    return call(f"Reduce{op.kind.title()}", op.input, integers(op.axes))


@call_for.register
def _arg_reduce(op: graph.ArgReduce) -> Call:
    return call(f"Arg{op.kind.title()}", op.input, axis=op.axis)


@call_for.register
def _scan(op: graph.Scan) -> Call:
    return call("CumSum", op.input, np.array(op.axis, np.int64))


@call_for.register
def _gemm(op: graph.Gemm) -> Call:
    turned = {"transA": int(op.transpose_lhs), "transB": int(op.transpose_rhs)}
    return call("Gemm", op.lhs, op.rhs, op.bias, alpha=op.alpha, beta=op.beta, **turned)


def _sliding(
    op: graph.Conv | graph.ConvTranspose | graph.Pool, window: Sequence[int]
) -> dict[str, Any]:
    pads = [*op.low, *op.high]
    return {"kernel_shape": window, "strides": op.strides, "dilations": op.dilations, "pads": pads}


@call_for.register
def _conv(op: graph.Conv | graph.ConvTranspose) -> Call:
    sliding = _sliding(op, shape_of(op.weight)[2:])
    return call(type(op).__name__, op.input, op.weight, op.bias, group=op.groups, **sliding)


@call_for.register
def _pool(op: graph.Pool) -> Call:
    if op.kind == "max":
        return call("MaxPool", op.input, **_sliding(op, op.window))
    return call("AveragePool", op.input, count_include_pad=1, **_sliding(op, op.window))


@call_for.register
def _batch_norm(op: graph.BatchNorm) -> Call:
    return call("BatchNormalization", *op.operands, epsilon=op.epsilon)


@call_for.register
def _layer_norm(op: graph.LayerNorm) -> Call:
    return call("LayerNormalization", *op.operands, axis=op.axis, epsilon=op.epsilon)


@call_for.register
def _softmax(op: graph.Softmax) -> Call:
    return call("Softmax", op.input, axis=op.axis)


@call_for.register
def _gelu(op: graph.Gelu) -> Call:
    return call("Gelu", op.input, approximate=op.approximate)
