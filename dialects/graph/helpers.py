"""Builders for common uses of the primitives. Those that would change nothing build nothing."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from optpy import Value
from optpy.arrays import dtype_of, element_type, shape_of
from optpy.dialects.graph.base import constant
from optpy.dialects.graph.binary import add, mul
from optpy.dialects.graph.elementwise import cast
from optpy.dialects.graph.movement import broadcast, pad, reshape, strided_slice, transpose


def constant_like(like: Value, elements: ArrayLike) -> Value:
    """A constant with the element type of `like` and the shape of `elements`."""
    with np.errstate(over="ignore"):  # a number too large for the type is its infinity
        return constant(np.asarray(elements).astype(dtype_of(like)))


def scaled(input: Value, factor: float) -> Value:
    return input if factor == 1 else mul(input, constant_like(input, factor))


def shifted(input: Value, amount: float) -> Value:
    return add(input, constant_like(input, amount))


def as_dtype(input: Value, dtype: DTypeLike) -> Value:
    return input if dtype_of(input) == dtype else cast(input, element_type(np.dtype(dtype)))


def as_shape(input: Value, shape: Sequence[int]) -> Value:
    return input if shape_of(input) == tuple(shape) else reshape(input, shape)


def broadcast_to(input: Value, shape: Sequence[int]) -> Value:
    return input if shape_of(input) == tuple(shape) else broadcast(input, shape)


def permuted(input: Value, perm: Sequence[int]) -> Value:
    return input if list(perm) == list(range(len(shape_of(input)))) else transpose(input, perm)


def matrix_transpose(input: Value) -> Value:
    """Swaps the last two axes."""
    rank = len(shape_of(input))
    return transpose(input, [*range(rank - 2), rank - 1, rank - 2])


def sliced(input: Value, taken: Mapping[int, range]) -> Value:
    """Takes the given indices of some axes, and the whole of the others."""
    whole = [range(size) for size in shape_of(input)]
    ranges = [taken.get(axis, indices) for axis, indices in enumerate(whole)]
    if ranges == whole:
        return input
    starts = [indices.start if indices else 0 for indices in ranges]
    steps = [indices.step if len(indices) > 1 else 1 for indices in ranges]
    return strided_slice(input, starts, [len(indices) for indices in ranges], steps)


def padded(
    input: Value, low: Sequence[int], high: Sequence[int], fill: Value | None = None
) -> Value:
    """Pads, by default with zeros. A negative amount cuts elements off instead."""
    grow = [[max(amount, 0) for amount in side] for side in (low, high)]
    if any(map(any, grow)):
        input = pad(input, constant_like(input, 0) if fill is None else fill, grow[0], grow[1])
    axes = enumerate(zip(low, high, shape_of(input), strict=True))
    return sliced(input, {axis: range(-min(a, 0), size + min(b, 0)) for axis, (a, b, size) in axes})


def per_channel(vector: Value, like: Value) -> Value:
    """Shapes a vector so that it broadcasts along axis 1 of `like`."""
    return as_shape(vector, [*shape_of(vector), *[1] * (len(shape_of(like)) - 2)])


def in_single_precision(input: Value) -> Value:
    """Widens f16 to f32, and leaves other types alone."""
    return as_dtype(input, np.float32) if dtype_of(input) == np.float16 else input
