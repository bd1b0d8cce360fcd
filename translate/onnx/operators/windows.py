"""Operators that slide a window: convolutions, pools and their inverses."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.dialects.graph import Array
from optpy.passes.arithmetic import ceil_div
from optpy.translate.onnx.folding import require_foldable
from optpy.translate.onnx.importers import OnnxNode, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import counting, rank_of
from optpy.translate.onnx.operators.indexing import scattered
from optpy.translate.onnx.operators.reductions import lp_norm


class Spacing(TypedDict, total=False):
    strides: list[int]
    dilations: list[int]
    pads: list[int]


class Geometry(Spacing, total=False):
    auto_pad: Literal["NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"]


class Filtering(Geometry, total=False):
    group: int
    kernel_shape: list[int]


@dataclass(frozen=True)
class _Axis:
    """How a window slides along one spatial axis."""

    size: int
    window: int
    stride: int
    dilation: int
    low: int
    high: int
    ceil_mode: bool

    @property
    def span(self) -> int:
        return (self.window - 1) * self.dilation + 1

    @property
    def positions(self) -> int:
        room = self.low + self.size + self.high - self.span
        if not self.ceil_mode:
            return room // self.stride + 1
        # A last window that would start in the padding is left out.
        count = ceil_div(room, self.stride) + 1
        return count - ((count - 1) * self.stride >= self.low + self.size)

    @property
    def overhang(self) -> int:
        """The padding after the axis that gives `positions` without rounding up."""
        reach = (self.positions - 1) * self.stride + self.span
        return max(reach - self.low - self.size, 0) if self.ceil_mode else self.high

    def taps(self) -> Array:
        """The index that each element of the window meets at each position."""
        require_foldable((self.window, self.positions), np.int64)
        starts = counting(self.positions) * self.stride - self.low
        return np.asarray(np.add.outer(counting(self.window) * self.dilation, starts))


def _halves(padding: int, auto_pad: str) -> tuple[int, int]:
    less, more = padding // 2, padding - padding // 2
    return (less, more) if auto_pad == "SAME_UPPER" else (more, less)


def _axes(
    spatial: Sequence[int], window: Sequence[int], given: Spacing, ceil_mode: bool = False
) -> list[_Axis]:
    rank, auto_pad = len(spatial), str(given.get("auto_pad") or "NOTSET")
    strides, dilations = given.get("strides") or [1] * rank, given.get("dilations") or [1] * rank
    pads = given.get("pads") or [0] * 2 * rank
    graph.require_lengths(rank, kernel_shape=window, strides=strides, dilations=dilations)
    graph.require_lengths(2 * rank, pads=pads)
    require(min(strides, default=1) > 0, "needs positive strides")
    # With `auto_pad`, the standard's two formulas for the output's size give the same.
    ceil_mode = ceil_mode and auto_pad == "NOTSET"
    axes = []
    for index, span in enumerate(graph.window_spans(window, dilations)):
        size, stride, padding = spatial[index], strides[index], (pads[index], pads[index + rank])
        if auto_pad != "NOTSET":
            needed = 0 if auto_pad == "VALID" else (size - 1) // stride * stride + span - size
            automatic = _halves(max(needed, 0), auto_pad)
            require(padding in ((0, 0), automatic), f"has both pads, {pads}, and an auto_pad")
            padding = automatic
        axes.append(_Axis(size, window[index], stride, dilations[index], *padding, ceil_mode))
    return axes


def _sliding(axes: list[_Axis]) -> dict[str, Any]:
    return {
        "strides": [axis.stride for axis in axes],
        "dilations": [axis.dilation for axis in axes],
        "low": [axis.low for axis in axes],
        "high": [axis.overhang for axis in axes],
    }


def _filter_axes(x: Value, weight: Value, given: Filtering) -> list[_Axis]:
    window = list(shape_of(weight)[2:])
    stated = given.get("kernel_shape", window)
    require(stated == window, f"has kernel_shape {stated}, but weights {window}")
    return _axes(shape_of(x)[2:], window, given)


def _flat_taps(taps: Sequence[Array], spatial: Sequence[int], order: Literal["C", "F"]) -> Array:
    """Joins the taps of each axis into places in a flat image, as (window, positions)."""
    rank = len(taps)
    coordinates = [
        np.expand_dims(indices, [other for other in range(2 * rank) if other % rank != axis])
        for axis, indices in enumerate(taps)
    ]
    require_foldable(np.broadcast(*coordinates).shape, np.int64)
    places = np.ravel_multi_index(coordinates, spatial, "clip", order)
    return places.reshape(math.prod(map(len, taps)), -1)


@importer("Conv")
def conv(x: Value, weight: Value, bias: Value | None = None, **given: Unpack[Filtering]) -> Value:
    sliding = _sliding(_filter_axes(x, weight, given))
    return graph.conv(x, weight, bias, groups=given.get("group", 1), **sliding)


@importer("ConvTranspose")
def conv_transpose(
    x: Value,
    weight: Value,
    bias: Value | None = None,
    *,
    output_padding: list[int] | None = None,
    output_shape: list[int] | None = None,
    **given: Unpack[Filtering],
) -> Value:
    auto_pad = given.get("auto_pad", "")
    if output_shape or auto_pad.startswith("SAME"):  # the output's size decides the padding
        given = given | {"pads": []}
    axes = _filter_axes(x, weight, given)
    extra = output_padding or [0] * len(axes)
    graph.require_lengths(len(axes), output_padding=extra)
    if not output_shape and auto_pad.startswith("SAME"):
        output_shape = [axis.size * axis.stride for axis in axes]
    for index, axis in enumerate(axes):
        low, high = axis.low, axis.high
        if output_shape:
            full = (axis.size - 1) * axis.stride + axis.span + extra[index]
            excess = full - output_shape[index - len(axes)]
            low, high = _halves(excess, auto_pad) if excess > 0 else (0, excess)
        axes[index] = replace(axis, low=low, high=high - extra[index])
    return graph.conv_transpose(x, weight, bias, groups=given.get("group", 1), **_sliding(axes))


@importer("Col2Im")
def col2im(
    x: Value, image_shape: list[int], block_shape: list[int], **given: Unpack[Spacing]
) -> Value:
    axes = _axes(image_shape, block_shape, given)
    padded = [axis.low + axis.size + axis.high for axis in axes]
    places = _flat_taps([axis.taps() + axis.low for axis in axes], padded, "C")
    (batch, rows, count), (window, wanted) = shape_of(x), places.shape
    fits = count == wanted and rows % window == 0
    require(
        fits, f"needs {wanted} blocks of {window} elements, not a tensor of {list(shape_of(x))}"
    )
    planes = batch * rows // window
    updates = graph.matrix_transpose(graph.reshape(x, [planes, places.size]))
    zeros = common.filled(x, 0, [math.prod(padded), planes])
    sums = scattered(zeros, 1, graph.constant(places.ravel()), updates, "add")
    image = graph.reshape(graph.matrix_transpose(sums), [batch, rows // window, *padded])
    return graph.sliced(image, {n: range(a.low, a.low + a.size) for n, a in enumerate(axes, 2)})


def _pool(x: Value, kind: Literal["max", "mean"], axes: list[_Axis]) -> Value:
    return graph.pool(x, kind, [axis.window for axis in axes], **_sliding(axes))


@importer("MaxPool")
def max_pool(
    node: OnnxNode,
    x: Value,
    *,
    kernel_shape: list[int],
    ceil_mode: bool = False,
    storage_order: Literal[0, 1] = 0,
    **given: Unpack[Geometry],
) -> tuple[Value, ...]:
    axes = _axes(shape_of(x)[2:], kernel_shape, given, ceil_mode)
    y = _pool(x, "max", axes)
    if not any(node.outputs[1:]):
        return (y,)
    indices = _max_indices(x, axes, "F" if storage_order else "C")
    return y, graph.as_shape(indices, shape_of(y))


def _max_indices(x: Value, axes: list[_Axis], order: Literal["C", "F"]) -> Value:
    """Where in the flattened input each window has its maximum."""
    batch, channels, *spatial = shape_of(x)
    coordinates = []
    for axis in axes:
        # A tap in the padding repeats one inside, so that it never wins a tie.
        taps = axis.taps()
        inside = (taps >= 0) & (taps < axis.size)
        first = np.take_along_axis(taps, inside.argmax(0, keepdims=True), 0)
        coordinates.append(np.where(inside, taps, first))
    read, told = _flat_taps(coordinates, spatial, "C"), _flat_taps(coordinates, spatial, order)
    window, plane = len(read), math.prod(spatial)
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
    **given: Unpack[Spacing],
) -> Value:
    axes = _axes(shape_of(x)[2:], kernel_shape, given)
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
    **given: Unpack[Geometry],
) -> Value:
    axes = _axes(shape_of(x)[2:], kernel_shape, given, ceil_mode)
    y = _pool(x, "mean", axes)
    # The standard leaves open whether the overhang of `ceil_mode` is padding. For PyTorch and
    # onnxruntime it is not. For dilated windows, which PyTorch lacks, the standard's tests say so.
    if count_include_pad and any(axis.dilation > 1 for axis in axes):
        return y
    # `graph.pool` divides by the whole window, which is too much where part of it does not count.
    shares = []
    for axis in axes:
        low, high = (axis.low, axis.high) if count_include_pad else (0, 0)
        taps = axis.taps()
        shares.append(
            axis.window / np.maximum(((taps >= -low) & (taps < axis.size + high)).sum(0), 1)
        )
    if all((share == 1).all() for share in shares):
        return y
    require_foldable(shape_of(y)[2:], np.float64)
    return graph.mul(y, graph.constant_like(y, functools.reduce(np.multiply.outer, shares)))


@importer("LpPool")
@common.rounded_once
def lp_pool(
    x: Value,
    *,
    kernel_shape: list[int],
    p: int = 2,
    ceil_mode: bool = False,
    **given: Unpack[Geometry],
) -> Value:
    powers = graph.power(graph.absolute(x), graph.constant_like(x, p))
    means = _pool(powers, "mean", _axes(shape_of(x)[2:], kernel_shape, given, ceil_mode))
    return graph.power(graph.scaled(means, math.prod(kernel_shape)), graph.constant_like(x, 1 / p))


@importer("GlobalLpPool")
def global_lp_pool(x: Value, *, p: int = 2) -> Value:
    return graph.as_dtype(lp_norm(x, range(2, rank_of(x)), p), dtype_of(x))


@importer("GlobalAveragePool", "GlobalMaxPool")
def global_pool(node: OnnxNode, x: Value) -> Value:
    kind = "max" if node.operator == "GlobalMaxPool" else "mean"
    return graph.reduce(x, range(2, rank_of(x)), kind)
