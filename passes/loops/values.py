"""Scalars and vectors of any element type, with Python's operators."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from optpy.arrays import element_type
from optpy.bindings import ir
from optpy.passes.loops.emit import integer_attribute, pure, shared_constant

Operand: TypeAlias = "Expr | float"

# arith's predicates as (float, signed, unsigned). Only "not equal" holds for NaN.
_PREDICATES = {
    "==": (1, 0, 0),
    "!=": (13, 1, 1),
    "<": (4, 2, 6),
    "<=": (5, 3, 7),
    ">": (2, 4, 8),
    ">=": (3, 5, 9),
}


def _is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind not in "biu"  # NumPy does not give bfloat16 the kind "f"


def value_type(dtype: DTypeLike, lanes: int | None = None) -> ir.Type:
    """The type that `arith` computes in: its integers have no sign."""
    dtype = np.dtype(dtype)
    scalar = element_type(np.dtype(f"i{dtype.itemsize}") if dtype.kind == "u" else dtype)
    return ir.VectorType.get([lanes], scalar) if lanes else scalar


@dataclass(frozen=True, eq=False, slots=True)
class Expr:
    """A scalar, or a vector of `lanes` elements. Numbers and scalars beside it adapt to it.

    On integers, `/` and `%` round towards zero as in C. `&`, `|`, `^` and `~` also serve for
    conditions.
    """

    value: ir.Value
    dtype: np.dtype[Any]
    lanes: int | None = None

    def __bool__(self) -> bool:
        raise TypeError("this value is known only at run time: use `when` or `select`")

    def __add__(self, other: Operand) -> Expr:
        return _binary(self, other, "addf", "addi")

    def __sub__(self, other: Operand) -> Expr:
        return _binary(self, other, "subf", "subi")

    def __rsub__(self, other: float) -> Expr:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Expr:
        return _binary(self, other, "mulf", "muli")

    def __truediv__(self, other: Operand) -> Expr:
        return _binary(self, other, "divf", "divsi", "divui")

    def __rtruediv__(self, other: float) -> Expr:
        return self.like(other) / self

    def __mod__(self, other: Operand) -> Expr:
        return _binary(self, other, "remf", "remsi", "remui")

    def __neg__(self) -> Expr:
        return self.apply("arith.negf") if self.is_float else 0 - self

    def __abs__(self) -> Expr:
        if self.is_float:
            return self.apply("math.absf")
        return select(self < 0, -self, self) if self.dtype.kind == "i" else self

    def __and__(self, other: Operand) -> Expr:
        return self.apply("arith.andi", other)

    def __or__(self, other: Operand) -> Expr:
        return self.apply("arith.ori", other)

    def __xor__(self, other: Operand) -> Expr:
        return self.apply("arith.xori", other)

    def __invert__(self) -> Expr:
        return self ^ -1

    def __lshift__(self, other: Operand) -> Expr:
        return self.apply("arith.shli", other)

    def __rshift__(self, other: Operand) -> Expr:
        return self.apply("arith.shrsi" if self.dtype.kind == "i" else "arith.shrui", other)

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__

    def __lt__(self, other: Operand) -> Expr:
        return self._compare("<", other)

    def __le__(self, other: Operand) -> Expr:
        return self._compare("<=", other)

    def __gt__(self, other: Operand) -> Expr:
        return self._compare(">", other)

    def __ge__(self, other: Operand) -> Expr:
        return self._compare(">=", other)

    def equals(self, other: Operand) -> Expr:
        return self._compare("==", other)

    def differs(self, other: Operand) -> Expr:
        return self._compare("!=", other)

    def _compare(self, relation: str, other: Operand) -> Expr:
        left, right = _alike(self, other)
        result = pure(
            "arith.cmpf" if self.is_float else "arith.cmpi",
            value_type(np.bool_, left.lanes),
            left.value,
            right.value,
            predicate=integer_attribute(_PREDICATES[relation][self._variant]),
        )
        return Expr(result, np.dtype(np.bool_), left.lanes)

    @property
    def is_float(self) -> bool:
        return _is_float(self.dtype)

    @property
    def _variant(self) -> int:
        """Which of (float, signed, unsigned) this is."""
        return 0 if self.is_float else 1 if self.dtype.kind == "i" else 2

    def like(self, number: float) -> Expr:
        """A constant of this type."""
        return constant(number, self.dtype, self.lanes)

    def apply(self, name: str, *others: Operand, **attributes: ir.Attribute) -> Expr:
        """The pure op `name`, whose operands and result share one type."""
        operands = _alike(self, *others)
        first = operands[0]
        result = pure(name, first.value.type, *(x.value for x in operands), **attributes)
        return Expr(result, first.dtype, first.lanes)

    def cast(self, dtype: DTypeLike) -> Expr:
        """Converts as NumPy's `astype` does."""
        source, dtype = self.dtype, np.dtype(dtype)
        if dtype == source:
            return self
        if dtype.kind == "b":
            return self.differs(0)
        widens = dtype.itemsize > source.itemsize or source.kind == "b"
        sign = "si" if source.kind == "i" else "ui"
        if self.is_float and _is_float(dtype):
            if dtype.itemsize == source.itemsize:
                return self.cast(np.float32).cast(dtype)
            name = "extf" if widens else "truncf"
        elif self.is_float:
            name = "fptosi" if dtype.kind == "i" else "fptoui"
        elif _is_float(dtype):
            name = f"{sign}tofp"
        elif widens or dtype.itemsize < source.itemsize:
            name = f"ext{sign}" if widens else "trunci"
        else:
            return Expr(self.value, dtype, self.lanes)
        return self._converted(f"arith.{name}", dtype, self.lanes)

    def bitcast(self, dtype: DTypeLike) -> Expr:
        return self._converted("arith.bitcast", np.dtype(dtype), self.lanes)

    def broadcast(self, lanes: int | None) -> Expr:
        if lanes == self.lanes:
            return self
        return self._converted("vector.broadcast", self.dtype, lanes)

    def reduce(self, kind: Literal["add", "or", "maxnumf"]) -> Expr:
        """Combines the lanes, in any order."""
        flags = (
            {"fastmath": ir.Attribute.parse("#arith.fastmath<reassoc>")} if self.is_float else {}
        )
        combining = ir.Attribute.parse(f"#vector.kind<{kind}>")
        return self._converted("vector.reduction", self.dtype, None, kind=combining, **flags)

    def shuffle(self, other: Expr, picks: Sequence[int]) -> Expr:
        """Lanes picked from this vector followed by `other`."""
        result_type = value_type(self.dtype, len(picks))
        mask = ir.DenseI64ArrayAttr.get(list(picks))
        result = pure("vector.shuffle", result_type, self.value, other.value, mask=mask)
        return Expr(result, self.dtype, len(picks))

    def _converted(
        self, name: str, dtype: np.dtype[Any], lanes: int | None, **attributes: ir.Attribute
    ) -> Expr:
        return Expr(pure(name, value_type(dtype, lanes), self.value, **attributes), dtype, lanes)


def constant(number: float, dtype: DTypeLike, lanes: int | None = None) -> Expr:
    dtype = np.dtype(dtype)

    def attribute() -> ir.Attribute:
        scalar = _number_attribute(number, dtype)
        return ir.DenseElementsAttr.get_splat(value_type(dtype, lanes), scalar) if lanes else scalar

    # As text, -0.0 differs from 0.0, and NaN equals itself.
    text = repr(float(number)) if _is_float(dtype) else int(number)
    return Expr(shared_constant((text, dtype, lanes), attribute), dtype, lanes)


def _number_attribute(number: float, dtype: np.dtype[Any]) -> ir.Attribute:
    if dtype.kind == "b":
        return ir.BoolAttr.get(bool(number))
    scalar = value_type(dtype)
    if _is_float(dtype):
        return ir.FloatAttr.get(scalar, float(number))
    half = 1 << (scalar.width - 1)
    return ir.IntegerAttr.get(scalar, (int(number) + half) % (2 * half) - half)


def _alike(*operands: Operand, lanes: int | None = None) -> list[Expr]:
    """The operands as values of one type."""
    values = [x for x in operands if isinstance(x, Expr)]
    dtype = values[0].dtype
    if any(x.dtype != dtype for x in values):
        raise TypeError(f"operands have different types: {[str(x.dtype) for x in values]}")
    lanes = next((x.lanes for x in values if x.lanes), lanes)
    return [
        x.broadcast(lanes) if isinstance(x, Expr) else constant(x, dtype, lanes) for x in operands
    ]


def _binary(left: Expr, right: Operand, floating: str, signed: str, unsigned: str = "") -> Expr:
    name = (floating, signed, unsigned or signed)[left._variant]
    return left.apply(f"arith.{name}", right)


def select(condition: Expr | bool, if_true: Operand, if_false: Operand) -> Expr:
    """Picks lane by lane. At least one of the alternatives is an `Expr`."""
    if isinstance(condition, bool):
        return _alike(if_true, if_false)[not condition]
    yes, no = _alike(if_true, if_false, lanes=condition.lanes)
    result = pure("arith.select", yes.value.type, condition.value, yes.value, no.value)
    return Expr(result, yes.dtype, yes.lanes)


def maximum(left: Expr, right: Operand) -> Expr:
    """NaN if either is. Against a number, `clamp` is faster."""
    return _binary(left, right, "maximumf", "maxsi", "maxui")


def minimum(left: Expr, right: Operand) -> Expr:
    return _binary(left, right, "minimumf", "minsi", "minui")


def clamp(x: Expr, low: Operand | None = None, high: Operand | None = None) -> Expr:
    """Limits `x`, in one instruction a bound. NaN passes through, and a NaN bound is ignored."""
    if low is not None:
        x = select(x < low, low, x)
    if high is not None:
        x = select(x > high, high, x)
    return x


def fma(a: Operand, b: Operand, c: Operand) -> Expr:
    """a * b + c, in one rounding where the CPU has such an instruction."""
    a, b, c = _alike(a, b, c)
    if not a.is_float:
        return a * b + c
    if a.lanes:
        return a.apply("vector.fma", b, c)
    contract = ir.Attribute.parse("#arith.fastmath<contract>")
    return a.apply("arith.mulf", b, fastmath=contract).apply("arith.addf", c, fastmath=contract)


def call_math(name: str, x: Expr, *others: Operand) -> Expr:
    """An op of the `math` dialect, such as `sqrt`, `floor` or `powf`."""
    return x.apply(f"math.{name}", *others)
