"""Primitives that combine the elements along axes. Sums of f16 are formed in f32."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from optpy import Value, builder, require
from optpy.arrays import shape_of
from optpy.bindings import ir
from optpy.dialects.graph.base import (
    FLOATS,
    NUMBERS,
    Array,
    Primitive,
    common_dtype,
    highest,
    lowest,
    replaced,
    require_axis,
    result_type,
    widened,
)


class Reduce(Primitive, name="reduce"):
    """Combines the elements along `axes`, which ascend, and which stay with size 1.

    NaN spreads through `max` and `min`. No elements give the identity of `kind`, or NaN for `mean`.
    """

    input: Value
    axes: Sequence[int]
    kind: Literal["sum", "mean", "prod", "max", "min"]

    def infer(self) -> ir.Type:
        shape, axes = shape_of(self.input), list(self.axes)
        for axis in axes:
            require_axis(axis, shape)
        require(axes == sorted(set(axes)), f"axes {axes} are not distinct and ascending")
        dtype = common_dtype(FLOATS if self.kind == "mean" else NUMBERS, self.input)
        return result_type([1 if axis in axes else size for axis, size in enumerate(shape)], dtype)

    def evaluate(self, input: Array) -> Array:
        axes, kind = tuple(self.axes), self.kind
        if kind == "max":
            return np.asarray(input.max(axes, keepdims=True, initial=lowest(input.dtype)))
        if kind == "min":
            return np.asarray(input.min(axes, keepdims=True, initial=highest(input.dtype)))
        combine = np.prod if kind == "prod" else np.sum
        total: Array = combine(widened(input), axes, keepdims=True)
        if kind == "mean":
            total = total / math.prod(input.shape[axis] for axis in axes)
        return np.asarray(total).astype(input.dtype, copy=False)


class ArgReduce(Primitive, name="arg_reduce"):
    """The int64 index of the first extreme element along `axis`, which stays with size 1.

    NaN counts as more extreme than any number.
    """

    input: Value
    axis: int
    kind: Literal["max", "min"]

    def infer(self) -> ir.Type:
        shape = shape_of(self.input)
        require_axis(self.axis, shape)
        require(shape[self.axis] > 0, f"axis {self.axis} is empty")
        common_dtype(NUMBERS, self.input)
        return result_type(replaced(shape, self.axis, 1), np.int64)

    def evaluate(self, input: Array) -> Array:
        find = np.argmax if self.kind == "max" else np.argmin
        return np.asarray(find(input, self.axis, keepdims=True), np.int64)


class Scan(Primitive, name="scan"):
    """The running sum or product along `axis`. Each element counts in its own result."""

    input: Value
    axis: int
    kind: Literal["sum", "prod"] = "sum"

    def infer(self) -> ir.Type:
        shape = shape_of(self.input)
        require_axis(self.axis, shape)
        return result_type(shape, common_dtype(NUMBERS, self.input))

    def evaluate(self, input: Array) -> Array:
        accumulate = np.cumsum if self.kind == "sum" else np.cumprod
        return accumulate(widened(input), self.axis).astype(input.dtype, copy=False)


reduce = builder(Reduce)
arg_reduce = builder(ArgReduce)
scan = builder(Scan)
