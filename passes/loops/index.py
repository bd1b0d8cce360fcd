"""Index arithmetic, kept as sums in Python so that only what is used becomes ops."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import starmap
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from optpy.bindings import ir
from optpy.passes.loops.emit import integer_attribute, pure, remembered, shared_constant
from optpy.passes.loops.values import Expr, value_type

Int: TypeAlias = "Index | int"

_EQUAL, _SIGNED_LESS, _SIGNED_AT_MOST, _UNSIGNED_LESS = 0, 2, 3, 6


@dataclass(frozen=True, eq=False, slots=True)
class Index:
    """`offset` plus a sum of multiples of run-time values. What cancels to a number is an `int`.

    `//` and `%` are for values that are not negative.
    """

    terms: dict[ir.Value, int]
    offset: int = 0

    @staticmethod
    def of(value: ir.Value | Expr) -> Index:
        """An `index` value, or a scalar integer converted to one."""
        if isinstance(value, Expr):
            name = "arith.index_cast" if value.dtype.kind == "i" else "arith.index_castui"
            value = pure(name, ir.IndexType.get(), value.value)
        return Index({value: 1})

    def __bool__(self) -> bool:
        raise TypeError("this index is known only at run time: use `when` or `select`")

    def __add__(self, other: Int) -> Int:
        if not isinstance(other, Index):
            return Index(self.terms, self.offset + other)
        terms = dict(self.terms)
        for value, factor in other.terms.items():
            terms[value] = terms.get(value, 0) + factor
        return _sum(terms, self.offset + other.offset)

    def __mul__(self, other: Int) -> Int:
        if isinstance(other, Index):
            return _apply("muli", self, other)
        return _sum({value: k * other for value, k in self.terms.items()}, self.offset * other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Int:
        return self * -1

    def __sub__(self, other: Int) -> Int:
        return self + -other

    def __rsub__(self, other: int) -> Int:
        return -self + other

    def __floordiv__(self, other: Int) -> Int:
        if isinstance(other, int) and self._steps_by(other):
            terms = {value: factor // other for value, factor in self.terms.items()}
            return Index(terms, self.offset // other)
        return _apply("divui", self, other)

    def __rfloordiv__(self, other: int) -> Int:
        return _apply("divui", other, self)

    def __mod__(self, other: Int) -> Int:
        if isinstance(other, int) and self._steps_by(other):
            return self.offset % other
        return _apply("remui", self, other)

    def _steps_by(self, divisor: int) -> bool:
        return all(factor % divisor == 0 for factor in self.terms.values())

    def __lt__(self, other: Int) -> Expr:
        return _compare(_SIGNED_LESS, self, other)

    def __le__(self, other: Int) -> Expr:
        return _compare(_SIGNED_AT_MOST, self, other)

    def __gt__(self, other: Int) -> Expr:
        return _compare(_SIGNED_LESS, other, self)

    def __ge__(self, other: Int) -> Expr:
        return _compare(_SIGNED_AT_MOST, other, self)

    def equals(self, other: Int) -> Expr:
        return _compare(_EQUAL, self, other)

    def cast(self, dtype: DTypeLike) -> Expr:
        """This index as a number that can be stored."""
        wide = pure("arith.index_cast", value_type(np.int64), index_value(self))
        return Expr(wide, np.dtype(np.int64)).cast(dtype)


def _sum(terms: dict[ir.Value, int], offset: int) -> Int:
    terms = {value: factor for value, factor in terms.items() if factor}
    return Index(terms, offset) if terms else offset


def index_value(index: Int) -> ir.Value:
    """Builds the ops that compute `index`. The offset comes last, so neighbours share the rest."""
    if not isinstance(index, Index):
        return shared_constant(index, lambda: ir.IntegerAttr.get(ir.IndexType.get(), int(index)))

    def add(left: ir.Value, right: ir.Value) -> ir.Value:
        return pure("arith.addi", left.type, left, right)

    def multiple(value: ir.Value, factor: int) -> ir.Value:
        return value if factor == 1 else pure("arith.muli", value.type, value, index_value(factor))

    terms = tuple(index.terms.items())
    total = remembered(terms, lambda: reduce(add, starmap(multiple, terms)))
    return add(total, index_value(index.offset)) if index.offset else total


def _apply(name: str, left: Int, right: Int) -> Index:
    operands = index_value(left), index_value(right)
    return Index.of(pure(f"arith.{name}", ir.IndexType.get(), *operands))


def _compare(predicate: int, left: Int, right: Int) -> Expr:
    operands = index_value(left), index_value(right)
    truth = np.dtype(np.bool_)
    relation = integer_attribute(predicate)
    return Expr(pure("arith.cmpi", value_type(truth), *operands, predicate=relation), truth)


def smallest(left: Int, right: Int) -> Int:
    if isinstance(gap := left - right, int):
        return left if gap < 0 else right
    return _apply("minsi", left, right)


def largest(left: Int, right: Int) -> Int:
    if isinstance(gap := left - right, int):
        return right if gap < 0 else left
    return _apply("maxsi", left, right)


def inside(index: Int, size: int) -> Expr | bool:
    """0 <= index < size"""
    if isinstance(index, Index):
        return _compare(_UNSIGNED_LESS, index, size)
    return 0 <= index < size


def unravel(index: Int, shape: Sequence[int]) -> list[Int]:
    """The coordinates of row-major position `index`, which is inside `shape`."""
    coordinates: list[Int] = [0] * len(shape)
    axes = [axis for axis, size in enumerate(shape) if size > 1]
    for axis in reversed(axes[1:]):
        coordinates[axis], index = index % shape[axis], index // shape[axis]
    if axes:
        coordinates[axes[0]] = index
    return coordinates
