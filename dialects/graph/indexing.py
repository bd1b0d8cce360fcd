"""Primitives that read or write at computed indices."""

from typing import Literal

import numpy as np

from optpy import Error, Op, Value, builder, require
from optpy.arrays import dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects.graph.base import (
    ANY,
    NUMBERS,
    Array,
    Primitive,
    common_dtype,
    replaced,
    require_axis,
    result_type,
)

_COMBINE = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}


def _require_indices(indices: Value) -> None:
    dtype = dtype_of(indices)
    require(dtype in (np.int32, np.int64), f"needs int32 or int64 indices, not {dtype.name}")


def _check_range(op: Op, indices: Array, size: int) -> None:
    outside = indices[(indices < -size) | (indices >= size)]
    if outside.size:
        raise Error(f"index {outside[0]} is out of range for an axis of size {size}", at=op)


class Gather(Primitive, name="gather"):
    """Picks slices along `axis`, which the axes of `indices` replace: `numpy.take`.

    A negative index counts from the end. One that is out of range is an error.
    """

    input: Value
    indices: Value
    axis: int

    def infer(self) -> ir.Type:
        shape = shape_of(self.input)
        require_axis(self.axis, shape)
        _require_indices(self.indices)
        picked = replaced(shape, self.axis, *shape_of(self.indices))
        return result_type(picked, dtype_of(self.input))

    def evaluate(self, input: Array, indices: Array) -> Array:
        _check_range(self, indices, input.shape[self.axis])
        return np.asarray(input.take(indices, self.axis))


class Scatter(Primitive, name="scatter"):
    """A copy of `input` in which, for each `i` in turn, `updates[i]` goes to row `indices[i]`.

    `kind` says how an update combines with the row. Indices are treated as in `gather`.
    """

    input: Value
    indices: Value
    updates: Value
    kind: Literal["replace", "sum", "prod", "max", "min"] = "replace"

    def infer(self) -> ir.Type:
        shape, count, given = map(shape_of, (self.input, self.indices, self.updates))
        require_axis(0, shape)
        _require_indices(self.indices)
        require(len(count) == 1, f"needs indices of rank 1, not {list(count)}")
        wanted = count + shape[1:]
        require(given == wanted, f"needs updates of shape {list(wanted)}, not {list(given)}")
        kinds = ANY if self.kind == "replace" else NUMBERS
        return result_type(shape, common_dtype(kinds, self.input, self.updates))

    def evaluate(self, input: Array, indices: Array, updates: Array) -> Array:
        _check_range(self, indices, len(input))
        output = input.copy()
        if self.kind == "replace":
            output[indices] = updates
        else:
            _COMBINE[self.kind].at(output, indices, updates)
        return output


gather = builder(Gather)
scatter = builder(Scatter)
