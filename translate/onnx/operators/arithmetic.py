"""Element-wise operators."""

import functools
from collections.abc import Callable
from typing import Literal

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.translate.onnx.importers import OnnxNode, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.tensors import dtype_from

_UNARY = {
    "Abs": graph.absolute, "Neg": graph.neg, "Not": graph.not_, "BitwiseNot": graph.not_,
    "Floor": graph.floor, "Ceil": graph.ceil, "Round": graph.round_even, "Sqrt": graph.sqrt,
    "Exp": graph.exp, "Log1p": graph.log1p,
    "Relu": graph.relu, "Sigmoid": graph.sigmoid, "IsNaN": common.is_nan,
    "Sin": graph.sin, "Asin": graph.asin, "Sinh": graph.sinh, "Asinh": graph.asinh,
    "Cos": graph.cos, "Acos": graph.acos, "Cosh": graph.cosh, "Acosh": graph.acosh,
    "Tan": graph.tan, "Atan": graph.atan, "Tanh": graph.tanh, "Atanh": graph.atanh,
}  # fmt: skip

_BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "Add": graph.add, "Sub": graph.sub, "Mul": graph.mul, "Div": graph.div,
    "And": graph.and_, "Or": graph.or_, "Xor": graph.xor,
    "BitwiseAnd": graph.and_, "BitwiseOr": graph.or_, "BitwiseXor": graph.xor,
    "Equal": graph.equal, "Less": graph.less, "LessOrEqual": graph.less_equal,
    "Greater": lambda a, b: graph.less(b, a),
    "GreaterOrEqual": lambda a, b: graph.less_equal(b, a),
}  # fmt: skip

_VARIADIC = {"Sum": graph.add, "Max": graph.maximum, "Min": graph.minimum}


@importer(*_UNARY)
def unary(node: OnnxNode, x: Value) -> Value:
    return _UNARY[node.operator](x)


@importer(*_BINARY)
def binary(node: OnnxNode, a: Value, b: Value) -> Value:
    return _BINARY[node.operator](a, b)


@importer(*_VARIADIC)
def variadic(node: OnnxNode, first: Value, *others: Value) -> Value:
    return functools.reduce(_VARIADIC[node.operator], others, first)


@importer("Mean")
def mean(first: Value, *others: Value) -> Value:
    total = common.total(map(graph.in_single_precision, (first, *others)))
    count = graph.constant_like(total, 1 + len(others))
    return graph.as_dtype(graph.div(total, count), graph.common_dtype(graph.FLOATS, first, *others))


@importer("Reciprocal")
def reciprocal(x: Value) -> Value:
    return graph.div(graph.constant_like(x, 1), x)


@importer("Erf")
def erf(x: Value) -> Value:
    if dtype_of(x).kind == "f":
        return graph.erf(x)
    return graph.as_dtype(graph.erf(common.as_float(x)), dtype_of(x))  # before opset 13


@importer("Expm1")
@common.rounded_once
def expm1(x: Value) -> Value:
    """exp(x) - 1 = tanh(x / 2) * (exp(x) + 1), in which nothing cancels."""
    power = graph.exp(x)
    product = graph.mul(graph.tanh(graph.scaled(x, 0.5)), graph.shifted(power, 1))
    # Halving the smallest numbers loses them.
    return graph.select(graph.equal(power, graph.constant_like(x, 1)), x, product)


@importer("Sign")
def sign(x: Value) -> Value:
    one, zero = graph.constant_like(x, 1), graph.constant_like(x, 0)
    not_positive = graph.select(graph.less(x, zero), graph.constant_like(x, -1), x)
    return graph.select(graph.less(zero, x), one, not_positive)


@importer("IsInf")
def is_inf(x: Value, *, detect_negative: bool = True, detect_positive: bool = True) -> Value:
    # Nothing equals NaN, so it stands for an infinity that is not looked for.
    ends = (-np.inf if detect_negative else np.nan, np.inf if detect_positive else np.nan)
    return graph.or_(*(graph.equal(x, graph.constant_like(x, end)) for end in ends))


@importer("Pow")
def power(base: Value, exponent: Value) -> Value:
    dtype, other = dtype_of(base), dtype_of(exponent)
    # Double precision keeps the parity of a large integer exponent.
    wide = np.promote_types(dtype, other) if dtype.kind == "f" else np.dtype(np.float64)
    known = graph.constant_of(exponent)
    if dtype.kind == "f" and known is not None and np.array_equal(known.astype(dtype), known):
        wide = dtype
    result = graph.power(graph.as_dtype(base, wide), graph.as_dtype(exponent, wide))
    result = graph.as_dtype(result, dtype)
    if dtype.kind != "f" and dtype.itemsize == 8 and other.kind != "f":
        return _exact_power(base, graph.as_dtype(exponent, np.uint64), result)
    return result


def _exact_power(base: Value, exponent: Value, rounded: Value) -> Value:
    """Squares and multiplies, as f64 has only 53 bits. No exponent past 63 needs that."""
    one = result = graph.constant_like(base, 1)
    for bit in range(6):
        place = graph.constant_like(exponent, 1 << bit)
        wanted = graph.equal(graph.and_(exponent, place), place)
        result, base = graph.mul(result, graph.select(wanted, base, one)), graph.mul(base, base)
    return graph.select(graph.less(exponent, graph.constant_like(exponent, 64)), result, rounded)


@importer("Mod")
def mod(a: Value, b: Value, *, fmod: bool = False) -> Value:
    return graph.rem(a, b) if fmod else common.floored_remainder(a, b)


@importer("BitShift")
def bit_shift(x: Value, y: Value, *, direction: Literal["LEFT", "RIGHT"]) -> Value:
    return graph.shift_left(x, y) if direction == "LEFT" else graph.shift_right(x, y)


@importer("Where")
def where(condition: Value, x: Value, y: Value) -> Value:
    return graph.select(condition, x, y)


@importer("Clip")
def clip(x: Value, min: Value | None = None, max: Value | None = None) -> Value:
    dtype = dtype_of(x)
    for limit, keep, sign in ((min, graph.maximum, -1), (max, graph.minimum, 1)):
        if limit is not None:
            x = keep(x, graph.as_shape(graph.as_dtype(limit, dtype), ()))
        elif dtype.kind == "f":  # the default is finite, so it clips an infinity
            x = keep(x, graph.constant_like(x, sign * np.finfo(dtype).max))
    return x


@importer("Cast")
def cast(x: Value, *, to: int, saturate: int = 1, round_mode: str = "up") -> Value:
    # The last two attributes only concern 8-bit floats.
    return graph.as_dtype(x, dtype_from(to))


@importer("CastLike")
def cast_like(x: Value, like: Value, *, saturate: int = 1, round_mode: str = "up") -> Value:
    return graph.as_dtype(x, dtype_of(like))


@importer("Dropout")
def dropout(
    node: OnnxNode, x: Value, ratio: Value | None = None, training: bool = False, *, seed: int = 0
) -> tuple[Value, Value]:
    random = training and (ratio is None or node.known(ratio).any())
    require(not random, "is in training mode, which is random; export the model for inference")
    kept = graph.constant(np.array(True)) if node.opset >= 10 else graph.constant_like(x, 1)
    return x, graph.broadcast_to(kept, shape_of(x))
