"""Element-wise primitives. Their operands broadcast as NumPy's do, and integers wrap around."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from optpy import Value, builder, require
from optpy.arrays import dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects.graph.base import (
    ANY,
    FLOATS,
    NUMBERS,
    Array,
    Primitive,
    broadcast_shapes,
    common_dtype,
    result_type,
)


class Elementwise(Primitive):
    """A primitive whose result at each index depends only on its operands at that index."""


class Unary(Elementwise):
    """Applies `function` to an operand whose element type is one of `kinds`."""

    function: ClassVar[Callable[..., Array]]
    kinds: ClassVar[str] = FLOATS

    input: Value

    def infer(self) -> ir.Type:
        return result_type(shape_of(self.input), common_dtype(self.kinds, self.input))

    def evaluate(self, input: Array) -> Array:
        return np.asarray(type(self).function(input))


class Binary(Elementwise):
    """Applies `function` to two operands of one element type, which is one of `kinds`."""

    function: ClassVar[Callable[..., Array]]
    kinds: ClassVar[str] = NUMBERS
    gives: ClassVar[type | None] = None  # the result's element type, if not the operands'

    lhs: Value
    rhs: Value

    def infer(self) -> ir.Type:
        lhs, rhs = self.lhs, self.rhs
        dtype = common_dtype(self.kinds, lhs, rhs)
        return result_type(broadcast_shapes(shape_of(lhs), shape_of(rhs)), self.gives or dtype)

    def evaluate(self, lhs: Array, rhs: Array) -> Array:
        return np.asarray(type(self).function(lhs, rhs))


class Comparison(Binary):
    """Gives booleans, which are false where an operand is NaN."""

    gives = np.bool_


class Select(Elementwise, name="select"):
    """`on_true` where `condition` holds, and `on_false` elsewhere."""

    condition: Value
    on_true: Value
    on_false: Value

    def infer(self) -> ir.Type:
        tested = dtype_of(self.condition)
        require(tested.kind == "b", f"needs a boolean condition, not {tested.name}")
        shape = broadcast_shapes(*map(shape_of, (self.condition, self.on_true, self.on_false)))
        return result_type(shape, common_dtype(ANY, self.on_true, self.on_false))

    def evaluate(self, condition: Array, on_true: Array, on_false: Array) -> Array:
        return np.where(condition, on_true, on_false)


class Cast(Elementwise, name="cast"):
    """Converts to the element type `to`.

    Anything but zero is true. A float is cut towards zero to give an integer, which is
    unspecified if the float is out of range.
    """

    input: Value
    to: ir.Type

    def infer(self) -> ir.Type:
        return result_type(shape_of(self.input), dtype_of(self.to))

    def evaluate(self, input: Array) -> Array:
        return input.astype(dtype_of(self.to))


select = builder(Select)
cast = builder(Cast)
