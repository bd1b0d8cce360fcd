"""Primitives that rearrange elements in a way that is fixed at compile time."""

import math
from collections.abc import Sequence

import numpy as np

from optpy import Value, builder, require
from optpy.arrays import dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects.graph.base import (
    ANY,
    Array,
    Primitive,
    common_dtype,
    replaced,
    require_axis,
    require_broadcastable,
    require_lengths,
    result_type,
)


class Reshape(Primitive, name="reshape"):
    """The same elements, in row-major order, in a new shape."""

    input: Value
    shape: Sequence[int]

    def infer(self) -> ir.Type:
        old, new = shape_of(self.input), self.shape
        require(math.prod(old) == math.prod(new), f"cannot reshape {list(old)} to {list(new)}")
        return result_type(new, dtype_of(self.input))

    def evaluate(self, input: Array) -> Array:
        return input.reshape(self.shape)


class Transpose(Primitive, name="transpose"):
    """Permutes the axes: axis `i` of the result is axis `perm[i]` of the input."""

    input: Value
    perm: Sequence[int]

    def infer(self) -> ir.Type:
        shape, perm = shape_of(self.input), self.perm
        require(
            sorted(perm) == list(range(len(shape))),
            f"perm {list(perm)} is not a permutation of {len(shape)} axes",
        )
        return result_type([shape[axis] for axis in perm], dtype_of(self.input))

    def evaluate(self, input: Array) -> Array:
        return input.transpose(self.perm)


class Broadcast(Primitive, name="broadcast"):
    """Repeats the input along new leading axes and along axes of size 1."""

    input: Value
    shape: Sequence[int]

    def infer(self) -> ir.Type:
        require_broadcastable("an input", shape_of(self.input), tuple(self.shape))
        return result_type(self.shape, dtype_of(self.input))

    def evaluate(self, input: Array) -> Array:
        return np.broadcast_to(input, self.shape)


class Slice(Primitive, name="slice"):
    """Takes `sizes[i]` elements of each axis, from `starts[i]` on and `steps[i]` apart.

    A step may be negative.
    """

    input: Value
    starts: Sequence[int]
    sizes: Sequence[int]
    steps: Sequence[int]

    def infer(self) -> ir.Type:
        shape = shape_of(self.input)
        require_lengths(len(shape), starts=self.starts, sizes=self.sizes, steps=self.steps)
        require(0 not in self.steps, "has a step of 0")
        for axis, (taken, size) in enumerate(zip(self.ranges(), shape, strict=True)):
            for index in (*taken[:1], *taken[-1:]):
                require(0 <= index < size, f"reads index {index} of axis {axis}, of size {size}")
        return result_type(self.sizes, dtype_of(self.input))

    def ranges(self) -> list[range]:
        """The indices taken from each axis."""
        axes = zip(self.starts, self.sizes, self.steps, strict=True)
        return [range(start, start + size * step, step) for start, size, step in axes]

    def evaluate(self, input: Array) -> Array:
        slices = [
            slice(taken.start, taken.stop if taken.stop >= 0 else None, taken.step)
            if taken
            else slice(0)
            for taken in self.ranges()
        ]
        return np.asarray(input[tuple(slices)])


class Concat(Primitive, name="concat"):
    """Joins tensors along `axis`."""

    inputs: Sequence[Value]
    axis: int

    def infer(self) -> ir.Type:
        shapes, axis = [shape_of(input) for input in self.inputs], self.axis
        require(len(shapes) > 0, "needs at least one input")
        first = shapes[0]
        require_axis(axis, first)
        for shape in shapes:
            require(
                len(shape) == len(first) and replaced(shape, axis) == replaced(first, axis),
                f"cannot join {list(first)} and {list(shape)} along axis {axis}",
            )
        joined = replaced(first, axis, sum(shape[axis] for shape in shapes))
        return result_type(joined, common_dtype(ANY, *self.inputs))

    def evaluate(self, inputs: Sequence[Array]) -> Array:
        return np.concatenate(inputs, self.axis)


class Pad(Primitive, name="pad"):
    """Adds `low[i]` copies of the scalar `fill` before each axis, and `high[i]` after it."""

    input: Value
    fill: Value
    low: Sequence[int]
    high: Sequence[int]

    def infer(self) -> ir.Type:
        shape, low, high = shape_of(self.input), self.low, self.high
        require_lengths(len(shape), low=low, high=high)
        require(min((*low, *high), default=0) >= 0, "has negative padding")
        require(shape_of(self.fill) == (), f"needs a scalar fill, not {list(shape_of(self.fill))}")
        padded = [sum(parts) for parts in zip(low, shape, high, strict=True)]
        return result_type(padded, common_dtype(ANY, self.input, self.fill))

    def evaluate(self, input: Array, fill: Array) -> Array:
        if input.ndim == 0:
            return input
        return np.pad(input, list(zip(self.low, self.high, strict=True)), constant_values=fill)


reshape = builder(Reshape)
transpose = builder(Transpose)
broadcast = builder(Broadcast)
strided_slice = builder(Slice)
concat = builder(Concat)
pad = builder(Pad)
