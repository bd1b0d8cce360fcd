"""What several importers need: axes, index vectors, and functions composed of primitives."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Concatenate, ParamSpec

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.dialects.graph import Array
from optpy.translate.onnx.folding import require_foldable

P = ParamSpec("P")


def rounded_once(
    function: Callable[Concatenate[Value, P], Value],
) -> Callable[Concatenate[Value, P], Value]:
    """Makes a function of several steps work in f32 if its first operand is f16."""

    @functools.wraps(function)
    def widened(x: Value, /, *others: P.args, **attributes: P.kwargs) -> Value:
        result = function(graph.in_single_precision(x), *others, **attributes)
        return graph.as_dtype(result, dtype_of(x))

    return widened


def as_float(x: Value) -> Value:
    """`x` in a type to compute in: integers as f64, and f16 as f32."""
    whole = dtype_of(x).kind != "f"
    return graph.as_dtype(x, np.float64) if whole else graph.in_single_precision(x)


def rank_of(value: Value) -> int:
    return len(shape_of(value))


def axis_in(rank: int, axis: int) -> int:
    """An ONNX axis, which counts from the back if negative, as one that counts from the front."""
    require(-rank <= axis < rank, f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def axes_in(rank: int, axes: Iterable[int]) -> list[int]:
    found = [axis_in(rank, axis) for axis in axes]
    require(len(set(found)) == len(found), f"axes {found} repeat")
    return found


def counting(size: int) -> Array:
    """0, 1, ... `size` - 1."""
    require_foldable((size,), np.int64)
    return np.arange(size, dtype=np.int64)


def along(axis: int, rank: int, vector: Array) -> Array:
    """Shapes a vector so that it broadcasts along one axis of `rank`."""
    return vector.reshape(len(vector), *[1] * (rank - axis - 1))


def without_axes(value: Value, axes: Sequence[int]) -> Value:
    shape = shape_of(value)
    return graph.as_shape(value, [size for axis, size in enumerate(shape) if axis not in axes])


def with_axis(value: Value, axis: int) -> Value:
    shape = shape_of(value)
    return graph.reshape(value, [*shape[:axis], 1, *shape[axis:]])


def element_at(value: Value, axis: int, index: int) -> Value:
    """`value[..., index, ...]`."""
    return without_axes(graph.sliced(value, {axis: range(index, index + 1)}), [axis])


def joined(values: Sequence[Value], axis: int) -> Value:
    return values[0] if len(values) == 1 else graph.concat(values, axis)


def stacked(values: Sequence[Value], axis: int) -> Value:
    return joined([with_axis(value, axis) for value in values], axis)


def flipped(value: Value, axis: int) -> Value:
    return graph.sliced(value, {axis: range(shape_of(value)[axis])[::-1]})


def filled(like: Value, number: float, shape: Sequence[int]) -> Value:
    return graph.broadcast_to(graph.constant_like(like, number), shape)


def total(values: Iterable[Value]) -> Value:
    return functools.reduce(graph.add, values)


def is_zero(x: Value) -> Value:
    return graph.equal(x, graph.constant_like(x, 0))


def is_negative(x: Value) -> Value:
    return graph.less(x, graph.constant_like(x, 0))


def is_nan(x: Value) -> Value:
    return graph.not_(graph.equal(x, x))


def is_infinite(x: Value) -> Value:
    return graph.equal(graph.absolute(x), graph.constant_like(x, np.inf))


def clamped(x: Value, low: float, high: float) -> Value:
    above = graph.maximum(x, graph.constant_like(x, low))
    return graph.minimum(above, graph.constant_like(x, high))


def saturated(x: Value, dtype: np.dtype[np.integer]) -> Value:
    """Whole floats as integers, with those out of range at the nearest end of it."""
    limits = np.iinfo(dtype)
    return graph.as_dtype(clamped(x, limits.min, limits.max), dtype)


def floored_remainder(x: Value, y: Value) -> Value:
    """The remainder that has the sign of `y`."""
    remainder = graph.rem(x, y)
    exact = is_zero(remainder)
    crossed = graph.and_(graph.xor(is_negative(remainder), is_negative(y)), graph.not_(exact))
    result = graph.select(crossed, graph.add(remainder, y), remainder)
    if dtype_of(x).kind != "f":
        return result
    zeros = [graph.constant_like(x, zero) for zero in (-0.0, 0.0)]
    return graph.select(exact, graph.select(is_negative(y), *zeros), result)
