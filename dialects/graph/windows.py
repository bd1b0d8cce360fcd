"""Nodes that slide a window over a channels-first tensor: (batch, channels, *spatial).

`strides`, `dilations`, `low` and `high` have one entry for each spatial axis. The last two are the
padding before and after it.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from optpy import Value, builder, require
from optpy.arrays import shape_of
from optpy.bindings import ir
from optpy.dialects.graph.base import (
    FLOATS,
    NUMBERS,
    Array,
    HighLevel,
    Primitive,
    Shape,
    common_dtype,
    lowest,
    require_lengths,
    result_type,
    widened,
)


def window_spans(window: Sequence[int], dilations: Sequence[int]) -> list[int]:
    """How many elements a dilated window covers on each axis, gaps included."""
    return [(size - 1) * dilation + 1 for size, dilation in zip(window, dilations, strict=True)]


def _require_window(
    rank: int, window: Sequence[int], strides: Sequence[int], dilations: Sequence[int]
) -> None:
    require_lengths(rank, window=window, strides=strides, dilations=dilations)
    positive = min((*window, *strides, *dilations), default=1) > 0
    require(positive, "needs a positive window, strides and dilations")


def _require_geometry(op: "Conv | Pool | ConvTranspose", window: Sequence[int]) -> None:
    rank = len(shape_of(op.input))
    require(rank >= 3, f"needs an input of rank 3 or more, not {rank}")
    _require_window(rank - 2, window, op.strides, op.dilations)
    require_lengths(rank - 2, low=op.low, high=op.high)


def window_positions(
    padded: Sequence[int], window: Sequence[int], strides: Sequence[int], dilations: Sequence[int]
) -> Shape:
    """How many places the window takes on each axis."""
    _require_window(len(padded), window, strides, dilations)
    spans = window_spans(window, dilations)
    axes = list(zip(padded, spans, strides, strict=True))
    require(
        all(span <= size for size, span, _ in axes),
        f"has a window of {spans}, larger than its padded input of {list(padded)}",
    )
    return tuple((size - span) // stride + 1 for size, span, stride in axes)


def _positions(op: "Conv | Pool", spatial: Shape, window: Sequence[int]) -> Shape:
    require(min(*op.low, *op.high) >= 0, "has negative padding")
    padded = [sum(parts) for parts in zip(op.low, spatial, op.high, strict=True)]
    return window_positions(padded, window, op.strides, op.dilations)


def _taps(
    op: "Conv | Pool | ConvTranspose", padded: Array, window: Sequence[int], positions: Shape
) -> Iterator[Array]:
    """For each element of the window, a view of what it meets at every position."""
    for tap in np.ndindex(*window):
        axes = zip(tap, op.dilations, op.strides, positions, strict=True)
        yield padded[:, :, *(slice(k * gap, k * gap + n * step, step) for k, gap, step, n in axes)]


def _padded(input: Array, low: Sequence[int], high: Sequence[int], fill: Any = 0) -> Array:
    if not any((*low, *high)):
        return input
    return np.pad(input, [(0, 0), (0, 0), *zip(low, high, strict=True)], constant_values=fill)


def _require_filters(op: "Conv | ConvTranspose", inputs: int, outputs: int) -> None:
    """Checks the operands against the channel counts that the weight implies."""
    weight, channels = shape_of(op.weight), shape_of(op.input)[1]
    require(
        op.groups > 0 and weight[0] % op.groups == 0,
        f"cannot split a weight of shape {list(weight)} into {op.groups} groups",
    )
    require(channels == inputs, f"has {channels} input channels, but a weight for {inputs}")
    if op.bias is not None:
        bias = shape_of(op.bias)
        require(bias == (outputs,), f"needs a bias of shape [{outputs}], not {list(bias)}")


def _biased(output: Array, bias: Array | None) -> Array:
    return output if bias is None else output + bias.reshape(-1, *[1] * (output.ndim - 2))


class Conv(Primitive, name="conv"):
    """Convolution with a weight of shape (outputs, inputs / groups, *window), padded with zeros."""

    input: Value
    weight: Value
    bias: Value | None
    strides: Sequence[int]
    dilations: Sequence[int]
    low: Sequence[int]
    high: Sequence[int]
    groups: int = 1

    def infer(self) -> ir.Type:
        shape, weight = shape_of(self.input), shape_of(self.weight)
        _require_geometry(self, weight[2:])
        _require_filters(self, weight[1] * self.groups, weight[0])
        dtype = common_dtype(NUMBERS, self.input, self.weight, self.bias)
        return result_type((shape[0], weight[0], *_positions(self, shape[2:], weight[2:])), dtype)

    def evaluate(self, input: Array, weight: Array, bias: Array | None) -> Array:
        window, groups, depth = weight.shape[2:], self.groups, math.prod(weight.shape[1:])
        positions = _positions(self, input.shape[2:], window)
        padded = _padded(widened(input), self.low, self.high)
        columns = np.stack(list(_taps(self, padded, window, positions)), axis=2)
        columns = columns.reshape(len(input), groups, depth, math.prod(positions))
        filters = widened(weight).reshape(groups, len(weight) // groups, depth)
        output = (filters @ columns).reshape(len(input), len(weight), *positions)
        return np.asarray(_biased(output, bias), input.dtype)


class Pool(Primitive, name="pool"):
    """The `max` of each window, which ignores padding, or its `mean`, which counts it as zeros."""

    input: Value
    kind: Literal["max", "mean"]
    window: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    low: Sequence[int]
    high: Sequence[int]

    def infer(self) -> ir.Type:
        shape = shape_of(self.input)
        _require_geometry(self, self.window)
        dtype = common_dtype(NUMBERS if self.kind == "max" else FLOATS, self.input)
        return result_type((*shape[:2], *_positions(self, shape[2:], self.window)), dtype)

    def evaluate(self, input: Array) -> Array:
        largest = self.kind == "max"
        padded = _padded(widened(input), self.low, self.high, lowest(input.dtype) if largest else 0)
        taps = _taps(self, padded, self.window, _positions(self, input.shape[2:], self.window))
        total = functools.reduce(np.maximum if largest else np.add, taps)
        return np.asarray(total if largest else total / math.prod(self.window), input.dtype)


class ConvTranspose(HighLevel, name="conv_transpose"):
    """The transpose of `conv`, with a weight of shape (inputs, outputs / groups, *window).

    `low` and `high` are cut from the result. A negative amount extends it instead.
    """

    # `Conv` has the same fields, but the bindings allow an op only one base: that is its kind.
    input: Value
    weight: Value
    bias: Value | None
    strides: Sequence[int]
    dilations: Sequence[int]
    low: Sequence[int]
    high: Sequence[int]
    groups: int = 1

    def infer(self) -> ir.Type:
        shape, weight = shape_of(self.input), shape_of(self.weight)
        _require_geometry(self, weight[2:])
        outputs = weight[1] * self.groups
        _require_filters(self, weight[0], outputs)
        axes = zip(self._uncut(shape, weight), self.low, self.high, strict=True)
        spatial = [size - low - high for size, low, high in axes]
        dtype = common_dtype(FLOATS, self.input, self.weight, self.bias)
        return result_type((shape[0], outputs, *spatial), dtype)

    def _uncut(self, input: Shape, weight: Shape) -> list[int]:
        axes = zip(input[2:], self.strides, window_spans(weight[2:], self.dilations), strict=True)
        return [(size - 1) * stride + span for size, stride, span in axes]

    def evaluate(self, input: Array, weight: Array, bias: Array | None) -> Array:
        (batch, channels, *positions), groups = input.shape, self.groups
        outputs, window = weight.shape[1] * groups, weight.shape[2:]
        filters = widened(weight).reshape(groups, channels // groups, math.prod(weight.shape[1:]))
        pixels = widened(input).reshape(batch, groups, channels // groups, math.prod(positions))
        shares = (filters.mT @ pixels).reshape(batch, outputs, math.prod(window), *positions)
        total = np.zeros((batch, outputs, *self._uncut(input.shape, weight.shape)), shares.dtype)
        for index, tap in enumerate(_taps(self, total, window, input.shape[2:])):
            tap += shares[:, :, index]
        total = _padded(total, *([max(-cut, 0) for cut in side] for side in (self.low, self.high)))
        axes = zip(self.low, self.high, total.shape[2:], strict=True)
        kept = total[:, :, *(slice(max(low, 0), size - max(high, 0)) for low, high, size in axes)]
        return np.asarray(_biased(kept, bias), input.dtype)


conv = builder(Conv)
pool = builder(Pool)
conv_transpose = builder(ConvTranspose)
