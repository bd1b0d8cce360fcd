"""Convolutions and pools."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.dialects.graph import Array
from optpy.translate.onnx.folding import require_foldable
from optpy.translate.onnx.importers import OnnxNode, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import counting, rank_of
from optpy.translate.onnx.operators.indexing import scattered


@dataclass(frozen=True)
class _Axis:
    """How a window slides along one spatial axis."""

    size: int
    window: int
    stride: int
    dilation: int
    low: int
    high: int

    @property
    def span(self) -> int:
        return (self.window - 1) * self.dilation + 1

    def positions(self, ceil_mode: bool) -> int:
        room = self.low + self.size + self.high - self.span
        if not ceil_mode:
            return room // self.stride + 1
        # A last window that would start in the padding is left out.
        count = -(-room // self.stride) + 1
        return count - ((count - 1) * self.stride >= self.low + self.size)

    def overhang(self, ceil_mode: bool) -> int:
        """The padding after the axis that gives `positions` without rounding up."""
        reach = (self.positions(ceil_mode) - 1) * self.stride + self.span
        return max(reach - self.low - self.size, 0) if ceil_mode else self.high

    def taps(self, ceil_mode: bool) -> Array:
        """The index that each element of the window meets at each position."""
        require_foldable((self.window, self.positions(ceil_mode)), np.int64)
        starts = counting(self.positions(ceil_mode)) * self.stride - self.low
        return np.asarray(np.add.outer(counting(self.window) * self.dilation, starts))


def _halves(padding: int, auto_pad: str) -> tuple[int, int]:
    less, more = padding // 2, padding - padding // 2
    return (less, more) if auto_pad == "SAME_UPPER" else (more, less)


def _axes(
    x: Value,
    kernel_shape: Sequence[int],
    *,
    strides: Sequence[int] = (),
    dilations: Sequence[int] = (),
    pads: Sequence[int] = (),
    auto_pad: str = "NOTSET",
) -> list[_Axis]:
    """Reads the attributes that all of these operators share."""
    known = auto_pad in ("NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")
    require(known, f"has an unknown auto_pad, {auto_pad!r}")
    spatial = shape_of(x)[2:]
    rank = len(spatial)
    strides, dilations = strides or [1] * rank, dilations or [1] * rank
    pads = pads if pads and auto_pad != "VALID" else [0] * 2 * rank
    graph.require_lengths(rank, kernel_shape=kernel_shape, strides=strides, dilations=dilations)
    graph.require_lengths(2 * rank, pads=pads)
    require(min(strides, default=1) > 0, "needs positive strides")
    axes = []
    for index, span in enumerate(graph.window_spans(kernel_shape, dilations)):
        size, stride, padding = spatial[index], strides[index], (pads[index], pads[index + rank])
        if auto_pad.startswith("SAME"):
            padding = _halves(max((size - 1) // stride * stride + span - size, 0), auto_pad)
        axes.append(_Axis(size, kernel_shape[index], stride, dilations[index], *padding))
    return axes


def _sliding(axes: list[_Axis], ceil_mode: bool = False) -> dict[str, Any]:
    return {
        "strides": [axis.stride for axis in axes],
        "dilations": [axis.dilation for axis in axes],
        "low": [axis.low for axis in axes],
        "high": [axis.overhang(ceil_mode) for axis in axes],
    }


def _window_of(weight: Value, kernel_shape: list[int] | None) -> Sequence[int]:
    window = list(shape_of(weight)[2:])
    require(
        kernel_shape in (None, window), f"has kernel_shape {kernel_shape}, but weights {window}"
    )
    return window


@importer("Conv")
def conv(
    x: Value,
    weight: Value,
    bias: Value | None = None,
    *,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    **geometry: Any,
) -> Value:
    axes = _axes(x, _window_of(weight, kernel_shape), **geometry)
    return graph.conv(x, weight, bias, groups=group, **_sliding(axes))


@importer("ConvTranspose")
def conv_transpose(
    x: Value,
    weight: Value,
    bias: Value | None = None,
    *,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    output_padding: list[int] | None = None,
    output_shape: list[int] | None = None,
    auto_pad: str = "NOTSET",
    **geometry: Any,
) -> Value:
    axes = _axes(x, _window_of(weight, kernel_shape), auto_pad=auto_pad, **geometry)
    sliding, extra = _sliding(axes), output_padding or [0] * len(axes)
    if not output_shape and auto_pad.startswith("SAME"):
        output_shape = [axis.size * axis.stride for axis in axes]
    for index, axis in enumerate(axes):
        low, high = axis.low, axis.high
        if output_shape:
            full = (axis.size - 1) * axis.stride + axis.span + extra[index]
            excess = full - output_shape[index - len(axes)]
            low, high = _halves(excess, auto_pad) if excess > 0 else (0, excess)
        sliding["low"][index], sliding["high"][index] = low, high - extra[index]
    return graph.conv_transpose(x, weight, bias, groups=group, **sliding)


def _pool(x: Value, kind: Literal["max", "mean"], axes: list[_Axis], ceil_mode: bool) -> Value:
    return graph.pool(x, kind, [axis.window for axis in axes], **_sliding(axes, ceil_mode))


@importer("MaxPool")
def max_pool(
    node: OnnxNode,
    x: Value,
    *,
    kernel_shape: list[int],
    ceil_mode: bool = False,
    storage_order: Literal[0, 1] = 0,
    **geometry: Any,
) -> tuple[Value, ...]:
    axes = _axes(x, kernel_shape, **geometry)
    y = _pool(x, "max", axes, ceil_mode)
    if not any(node.outputs[1:]):
        return (y,)
    indices = _max_indices(x, axes, ceil_mode, "F" if storage_order else "C")
    return y, graph.as_shape(indices, shape_of(y))


def _max_indices(x: Value, axes: list[_Axis], ceil_mode: bool, order: Literal["C", "F"]) -> Value:
    """Where in the flattened input each window has its maximum."""
    batch, channels, *spatial = shape_of(x)
    rank, coordinates = len(axes), []
    for index, axis in enumerate(axes):
        # A tap in the padding repeats one inside, so that it never wins a tie.
        taps = axis.taps(ceil_mode)
        inside = (taps >= 0) & (taps < axis.size)
        taps = np.where(inside, taps, np.take_along_axis(taps, inside.argmax(0, keepdims=True), 0))
        others = [other for other in range(2 * rank) if other % rank != index]
        coordinates.append(np.expand_dims(taps, others))
    require_foldable(np.broadcast(*coordinates).shape, np.int64)
    window, plane = math.prod(axis.window for axis in axes), math.prod(spatial)
    read = np.ravel_multi_index(coordinates, spatial, "clip").reshape(window, -1)
    told = np.ravel_multi_index(coordinates, spatial, "clip", order).reshape(window, -1)
    planes = graph.as_shape(x, [batch * channels, plane])
    best = graph.arg_reduce(graph.gather(planes, graph.constant(read), 1), 1, "max")
    entries = graph.add(best, graph.constant(counting(read.shape[1]) * window))
    within = graph.gather(graph.constant(told.T.ravel()), entries, 0)
    return graph.add(within, graph.constant(common.along(0, 3, counting(batch * channels) * plane)))


@importer("MaxUnpool")
def max_unpool(
    x: Value,
    indices: Value,
    output_shape: list[int] | None = None,
    *,
    kernel_shape: list[int],
    **geometry: Any,
) -> Value:
    axes = _axes(x, kernel_shape, **geometry)
    spatial = [(axis.size - 1) * axis.stride + axis.span - axis.low - axis.high for axis in axes]
    zeros = common.filled(x, 0, output_shape or [*shape_of(x)[:2], *spatial])
    return scattered(zeros, rank_of(zeros), indices, x, "none")


@importer("AveragePool")
def average_pool(
    x: Value,
    *,
    kernel_shape: list[int],
    ceil_mode: bool = False,
    count_include_pad: bool = False,
    **geometry: Any,
) -> Value:
    axes = _axes(x, kernel_shape, **geometry)
    y = _pool(x, "mean", axes, ceil_mode)
    # The standard leaves open whether the overhang of `ceil_mode` is padding. For PyTorch and
    # onnxruntime it is not. For dilated windows, which PyTorch lacks, the standard's tests say so.
    if count_include_pad and any(axis.dilation > 1 for axis in axes):
        return y
    # `graph.pool` divides by the whole window, which is too much where part of it does not count.
    shares = []
    for axis in axes:
        low, high = (axis.low, axis.high) if count_include_pad else (0, 0)
        taps = axis.taps(ceil_mode)
        shares.append(
            axis.window / np.maximum(((taps >= -low) & (taps < axis.size + high)).sum(0), 1)
        )
    if all((share == 1).all() for share in shares):
        return y
    require_foldable(shape_of(y)[2:], np.float64)
    return graph.mul(y, graph.constant_like(y, functools.reduce(np.multiply.outer, shares)))


@importer("LpPool")
def lp_pool(
    input: Value, *, kernel_shape: list[int], p: int = 2, ceil_mode: bool = False, **geometry: Any
) -> Value:
    x = graph.in_single_precision(input)
    powers = graph.power(graph.absolute(x), graph.constant_like(x, p))
    means = _pool(powers, "mean", _axes(x, kernel_shape, **geometry), ceil_mode)
    sums = graph.mul(means, graph.constant_like(x, math.prod(kernel_shape)))
    return graph.as_dtype(graph.power(sums, graph.constant_like(x, 1 / p)), dtype_of(input))


@importer("GlobalLpPool")
def global_lp_pool(x: Value, *, p: int = 2) -> Value:
    return lp_pool(x, kernel_shape=list(shape_of(x)[2:]), p=p)


@importer("GlobalAveragePool", "GlobalMaxPool")
def global_pool(node: OnnxNode, x: Value) -> Value:
    kind = "max" if node.operator == "GlobalMaxPool" else "mean"
    return graph.reduce(x, range(2, rank_of(x)), kind)
