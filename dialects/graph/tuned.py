"""The nodes that `graph-tune` makes: f32, channels last, with weights in the order they are read.

Each ends in an `epilogue`: an element-wise expression of its own result, `x0`, and of `extras`.
An extra has the result's size, or one value for each channel. `rows` and `lanes` give the
register tile, and do not change the meaning.
"""

import math
from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from optpy import Value, builder, require
from optpy.arrays import dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects.graph.base import Array, Primitive, Shape, require_lengths, result_type
from optpy.dialects.graph.elementwise import Unary
from optpy.dialects.graph.expressions import Expression
from optpy.dialects.graph.functions import error_function
from optpy.dialects.graph.movement import Transpose
from optpy.dialects.graph.windows import window_positions, window_spans

__all__ = [
    "ConvDepthwise",
    "Depthwise",
    "ErfGelu",
    "PackedConv",
    "TiledTranspose",
    "Tuned",
    "conv_depthwise",
    "depthwise",
    "erf_gelu",
    "packed_conv",
    "tiled_transpose",
]

MAX_TILE_SIDE = 64


def single_precision(what: str, value: Value, rank: int | None = None) -> Shape:
    shape = shape_of(value)
    require(dtype_of(value) == np.float32, f"needs f32 elements in its {what}")
    require(0 not in shape, f"cannot take an empty {what}")
    require(rank in (None, len(shape)), f"needs rank {rank} for its {what}, not {len(shape)}")
    return shape


def finished_type(shape: Shape, epilogue: Expression, operands: Sequence[Value]) -> ir.Type:
    for operand in operands:
        given = single_precision("operand", operand)
        require(
            math.prod(given) in (shape[-1], math.prod(shape)),
            f"has an operand of shape {list(given)} for a result of shape {list(shape)}",
        )
    dtype = epilogue.result_dtype([np.dtype(np.float32)] * (1 + len(operands)))
    require(dtype == np.float32, f"needs an epilogue that gives f32, not {dtype}")
    return result_type(shape, dtype)


def finished(sums: Array, epilogue: Expression, operands: Sequence[Array]) -> Array:
    rows = [array.reshape(-1, sums.shape[-1]) for array in (sums, *operands)]
    return np.broadcast_to(epilogue.evaluate(rows), rows[0].shape).reshape(sums.shape)


def require_tile(rows: int, columns: int, lanes: int) -> None:
    fits = lanes in (1, 2, 4, 8, 16) and columns % lanes == 0
    require(fits, f"cannot cut {columns} columns into vectors of {lanes} lanes")
    sides = (rows, columns // lanes)
    require(0 < min(sides) <= max(sides) <= MAX_TILE_SIDE, f"cannot have a tile of {list(sides)}")


def require_panels(panels: int, columns: int, channels: int) -> None:
    fits = (panels - 1) * columns < channels <= panels * columns
    require(fits, f"has {panels} panels of {columns} columns for {channels} channels")


def padded_sizes(shape: Shape, low: Sequence[int], high: Sequence[int]) -> list[int]:
    require_lengths(2, low=low, high=high)
    require(min(*low, *high) >= 0, "has negative padding")
    return [sum(parts) for parts in zip(low, shape[1:3], high, strict=True)]


def window_view(
    input: Array, window: Sequence[int], strides: Sequence[int], dilations: Sequence[int]
) -> Array:
    """A view of shape (*batch, *positions, *window, channels)."""
    axes = tuple(range(input.ndim - 1 - len(window), input.ndim - 1))
    view = sliding_window_view(input, window_spans(window, dilations), axes)
    view = np.moveaxis(view, input.ndim - 1, -1)
    steps = (*[1] * (input.ndim - 1 - len(window)), *strides, *dilations)
    return view[tuple(slice(None, None, step) for step in steps)]


def _conv_shape(
    input: Value, weights: Value, channels: int, strides: Sequence[int], dilations: Sequence[int]
) -> Shape:
    shape, rank = single_precision("input", input), len(strides)
    groups, panels, *window, depth, columns = single_precision("weights", weights, rank + 4)
    fits = len(shape) > rank and shape[-1] == groups * depth
    require(fits, f"has weights for {groups * depth} channels, and an input of {list(shape)}")
    require(channels % groups == 0, f"cannot split {channels} channels into {groups} groups")
    require_panels(panels, columns, channels // groups)
    batch, spatial = shape[: -1 - rank], shape[-1 - rank : -1]
    return (*batch, *window_positions(spatial, window, strides, dilations), channels)


def _convolve(
    input: Array, weights: Array, channels: int, strides: Sequence[int], dilations: Sequence[int]
) -> Array:
    groups, panels, *window, depth, columns = weights.shape
    patches, taps = window_view(input, window, strides, dilations), math.prod(window)
    left = patches.reshape(-1, taps, groups, depth).transpose(2, 0, 1, 3)
    right = np.moveaxis(weights, 1, -2).reshape(groups, taps * depth, panels * columns)
    sums = (left.reshape(groups, -1, taps * depth) @ right)[..., : channels // groups]
    return np.asarray(sums.swapaxes(0, 1).reshape(*patches.shape[: input.ndim - 1], channels))


class ErfGelu(Unary, name="erf_gelu"):
    """`gelu` in its exact form, as a primitive that an epilogue can hold."""

    @staticmethod
    def function(x: Array) -> Array:
        return np.asarray(0.5 * x * (1 + error_function(x * math.sqrt(0.5))))


class TiledTranspose(Primitive, name="tiled_transpose"):
    """`transpose` of f32, in squares of `lanes` vectors."""

    input: Value
    perm: Sequence[int]
    lanes: int

    def infer(self) -> ir.Type:
        single_precision("input", self.input)
        require_tile(1, self.lanes, self.lanes)
        return Transpose.infer(self)

    def evaluate(self, input: Array) -> Array:
        return input.transpose(self.perm)


class Tuned(Primitive):
    """A node that has a hand-written kernel and an epilogue."""

    overwrites: ClassVar[tuple[str, ...]] = ("extras",)

    input: Value
    extras: Sequence[Value]
    epilogue: Expression
    lanes: int


class PackedConv(Tuned, name="packed_conv"):
    """Unpadded convolution of a (*batch, *spatial, inputs) tensor, to give `channels` channels.

    `weights` has the shape (groups, panels, *window, inputs / groups, columns): each group's
    outputs are cut into panels, and the last is filled with zeros. With no spatial axes this is a
    matrix product.
    """

    weights: Value
    channels: int
    strides: Sequence[int]
    dilations: Sequence[int]
    rows: int

    def infer(self) -> ir.Type:
        shape = _conv_shape(self.input, self.weights, self.channels, self.strides, self.dilations)
        require_tile(self.rows, shape_of(self.weights)[-1], self.lanes)
        return finished_type(shape, self.epilogue, self.extras)

    def evaluate(self, input: Array, extras: Sequence[Array], weights: Array) -> Array:
        sums = _convolve(input, weights, self.channels, self.strides, self.dilations)
        return finished(sums, self.epilogue, extras)


class Depthwise(Tuned, name="depthwise"):
    """Combines each window of a (batch, height, width, channels) tensor, channel by channel.

    `kind` is `max`, which ignores padding, or `sum`. A sum is weighted by `taps`, of shape
    (*window, channels), if they are given.
    """

    taps: Value | None
    kind: Literal["sum", "max"]
    window: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    low: Sequence[int]
    high: Sequence[int]

    def infer(self) -> ir.Type:
        require_tile(1, self.lanes, self.lanes)
        return self._swept_type(single_precision("input", self.input, 4))

    def _swept_type(self, input: Shape) -> ir.Type:
        padded = padded_sizes(input, self.low, self.high)
        positions = window_positions(padded, self.window, self.strides, self.dilations)
        if self.taps is not None:
            given, wanted = single_precision("taps", self.taps), (*self.window, input[-1])
            require(given == wanted, f"needs taps of shape {list(wanted)}, not {list(given)}")
            require(self.kind == "sum", "can weight only a sum")
        return finished_type((input[0], *positions, input[-1]), self.epilogue, self.extras)

    def evaluate(self, input: Array, extras: Sequence[Array], taps: Array | None) -> Array:
        combine, fill = (np.maximum, -np.inf) if self.kind == "max" else (np.add, 0)
        sides = [(0, 0), *zip(self.low, self.high, strict=True), (0, 0)]
        padded = np.pad(input, sides, constant_values=fill)
        windows = window_view(padded, self.window, self.strides, self.dilations)
        total = np.full_like(windows[..., 0, 0, :], fill, order="C")
        for y, x in np.ndindex(*self.window):
            met = windows[..., y, x, :]
            combine(total, met if taps is None else met * taps[y, x], out=total)
        return finished(total, self.epilogue, extras)


class ConvDepthwise(Depthwise, name="conv_depthwise"):
    """`depthwise` of an ungrouped `packed_conv`, whose result stays in the cache.

    `weights`, `channels`, `rows` and the fields that start with `conv_` are the convolution's.
    """

    weights: Value
    conv_extras: Sequence[Value]
    conv_epilogue: Expression
    conv_strides: Sequence[int]
    conv_dilations: Sequence[int]
    channels: int
    rows: int

    def infer(self) -> ir.Type:
        single_precision("input", self.input, 4)
        geometry = self.channels, self.conv_strides, self.conv_dilations
        between = _conv_shape(self.input, self.weights, *geometry)
        groups, *_, columns = shape_of(self.weights)
        require(groups == 1 and len(self.conv_strides) == 2, "needs an ungrouped 2-d convolution")
        require_tile(self.rows, columns, self.lanes)
        finished_type(between, self.conv_epilogue, self.conv_extras)
        return self._swept_type(between)

    def evaluate(  # type: ignore[override]
        self,
        input: Array,
        extras: Sequence[Array],
        taps: Array | None,
        weights: Array,
        conv_extras: Sequence[Array],
    ) -> Array:
        sums = _convolve(input, weights, self.channels, self.conv_strides, self.conv_dilations)
        between = finished(sums, self.conv_epilogue, conv_extras)
        return Depthwise.evaluate(self, between, extras, taps)


erf_gelu = builder(ErfGelu)
tiled_transpose = builder(TiledTranspose)
packed_conv = builder(PackedConv)
depthwise = builder(Depthwise)
conv_depthwise = builder(ConvDepthwise)
