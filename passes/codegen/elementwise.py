"""What each element-wise primitive does to one element, or to one vector of them."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any

import numpy as np

from optpy.dialects import graph
from optpy.passes.loops import Expr, call_math, clamp, constant, maths, select

Scalar = Callable[..., Expr]


def _at_least_single(function: Scalar) -> Scalar:
    """Neither libm nor the polynomials know f16."""

    def widening(*operands: Expr) -> Expr:
        dtype = operands[0].dtype
        return function(*(x.cast(np.promote_types(dtype, np.float32)) for x in operands)).cast(
            dtype
        )

    return widening


def _math(name: str, polynomial: Scalar | None = None) -> Scalar:
    """An op of the `math` dialect, or for f32 a polynomial, which vectorises."""

    def function(x: Expr, *others: Expr) -> Expr:
        if polynomial and x.dtype == np.float32:
            return polynomial(x)
        return call_math(name, x, *others)

    return _at_least_single(function)


_exp, _log = _math("exp", maths.exp), _math("log", maths.log)


def _log1p(x: Expr) -> Expr:
    """Kahan's formula: the quotient undoes the rounding of 1 + x."""
    rounded = x + 1
    corrected = _log(rounded) * (x / (rounded - 1))
    return select(rounded.equals(1) | x.equals(inf), x, corrected)


def _sigmoid(x: Expr) -> Expr:
    return maths.sigmoid(x) if x.dtype == np.float32 else 1 / (_exp(-x) + 1)


def _gelu(x: Expr) -> Expr:
    if x.dtype == np.float32:
        return maths.gelu(x)
    return x * 0.5 * (call_math("erf", x * 0.5**0.5) + 1)


def _traps(divisor: Expr) -> Expr:
    """The divisors that can stop a CPU: 0, and -1 under the lowest integer."""
    return (
        divisor.equals(0) | divisor.equals(-1) if divisor.dtype.kind == "i" else divisor.equals(0)
    )


def _divide(x: Expr, y: Expr) -> Expr:
    if x.is_float:
        return x / y
    return select(_traps(y), x * y, x / select(_traps(y), 1, y))


def _remainder(x: Expr, y: Expr) -> Expr:
    return x % y if x.is_float else x % select(_traps(y), 1, y)


def _shift(shifted: Scalar) -> Scalar:
    def function(x: Expr, count: Expr) -> Expr:
        last = 8 * x.dtype.itemsize - 1
        fits = count.cast(f"u{x.dtype.itemsize}") <= last
        all_out = shifted(shifted(x, x.like(last)), x.like(1))
        return select(fits, shifted(x, count & last), all_out)

    return function


def _extreme(beats: Scalar) -> Scalar:
    """Two selects, which cost less than `arith.maximumf`'s care for the sign of zero."""

    def function(x: Expr, y: Expr) -> Expr:
        chosen = select(beats(y, x), y, x)
        return select(y.differs(y), y, chosen) if x.is_float else chosen

    return function


def _cast(x: Expr, to: np.dtype[Any]) -> Expr:
    if x.is_float and to.kind in "iu":
        # Out of range the result is unspecified, but must not be LLVM's poison: it may be an index.
        x = x.cast(np.promote_types(x.dtype, np.float32))
        wide = np.iinfo(to if to.itemsize == 8 else np.int64 if to == np.uint32 else np.int32)
        x = select((x >= float(wide.min)) & (x < float(wide.max + 1)), x, wide.min).cast(wide.dtype)
    elif to == np.float16:
        x = x.cast(np.float32)  # CPUs convert nothing else to f16
    return x.cast(to)


SCALARS: dict[type, Scalar] = {
    graph.Add: Expr.__add__,
    graph.Sub: Expr.__sub__,
    graph.Mul: Expr.__mul__,
    graph.Div: _divide,
    graph.Rem: _remainder,
    graph.Pow: _math("powf"),
    graph.Max: _extreme(Expr.__gt__),
    graph.Min: _extreme(Expr.__lt__),
    graph.And: Expr.__and__,
    graph.Or: Expr.__or__,
    graph.Xor: Expr.__xor__,
    graph.ShiftLeft: _shift(Expr.__lshift__),
    graph.ShiftRight: _shift(Expr.__rshift__),
    graph.Equal: Expr.equals,
    graph.Less: Expr.__lt__,
    graph.LessEqual: Expr.__le__,
    graph.Select: select,
    graph.Cast: _cast,
    graph.Abs: Expr.__abs__,
    graph.Neg: Expr.__neg__,
    graph.Not: Expr.__invert__,
    graph.Relu: lambda x: clamp(x, low=0),
    graph.Floor: _math("floor"),
    graph.Ceil: _math("ceil"),
    graph.Round: _math("roundeven"),
    graph.Sqrt: _math("sqrt"),
    graph.Exp: _exp,
    graph.Log: _log,
    graph.Log1p: _at_least_single(_log1p),
    graph.Erf: _math("erf", maths.erf),
    graph.Sigmoid: _at_least_single(_sigmoid),
    graph.ErfGelu: _at_least_single(_gelu),
    graph.Sin: _math("sin"),
    graph.Asin: _math("asin"),
    graph.Sinh: _math("sinh"),
    graph.Asinh: _math("asinh"),
    graph.Cos: _math("cos"),
    graph.Acos: _math("acos"),
    graph.Cosh: _math("cosh"),
    graph.Acosh: _math("acosh"),
    graph.Tan: _math("tan"),
    graph.Atan: _math("atan"),
    graph.Tanh: _math("tanh", maths.tanh),
    graph.Atanh: _math("atanh"),
}


def emit(expression: graph.Expression, inputs: Sequence[Expr]) -> Expr:
    """Builds an expression on scalars, or on vectors of one length."""
    lanes = next((x.lanes for x in inputs if x.lanes), None)

    def apply(step: graph.Apply, operands: list[Expr]) -> Expr:
        return SCALARS[step.op](*operands, *([] if step.to is None else [step.to])).broadcast(lanes)

    return expression.fold(
        [x.broadcast(lanes) for x in inputs],
        lambda number: constant(number.item(), number.dtype, lanes),
        apply,
    )
