"""Operators that rearrange elements."""

import itertools
import math
from typing import Literal

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.passes.arithmetic import ceil_div
from optpy.translate.onnx.importers import OnnxNode, Operand, importer
from optpy.translate.onnx.operators.common import (
    axes_in,
    axis_in,
    counting,
    joined,
    rank_of,
    without_axes,
)


@importer("Identity")
def identity(x: Operand) -> Operand:
    return x


@importer("Reshape")
def reshape(x: Value, shape: list[int], *, allowzero: bool = False) -> Value:
    old = shape_of(x)
    new = [
        old[axis] if size == 0 and not allowzero and axis < len(old) else size
        for axis, size in enumerate(shape)
    ]
    if -1 in new:
        rest = -math.prod(new)
        require(rest > 0 and math.prod(old) % rest == 0, f"cannot reshape {list(old)} to {shape}")
        new[new.index(-1)] = math.prod(old) // rest
    return graph.as_shape(x, new)


@importer("Flatten")
def flatten(x: Value, *, axis: int = 1) -> Value:
    shape = shape_of(x)
    cut = axis if axis == len(shape) else axis_in(len(shape), axis)
    return graph.as_shape(x, [math.prod(shape[:cut]), math.prod(shape[cut:])])


@importer("Squeeze")
def squeeze(x: Value, axes: list[int] | None = None) -> Value:
    shape = shape_of(x)
    units = [axis for axis, size in enumerate(shape) if size == 1]
    dropped = units if axes is None else [axis_in(len(shape), axis) for axis in axes]
    require(set(dropped) <= set(units), f"axes {dropped} of {list(shape)} do not all have size 1")
    return without_axes(x, dropped)


@importer("Unsqueeze")
def unsqueeze(x: Value, axes: list[int]) -> Value:
    shape = list(shape_of(x))
    for axis in sorted(axes_in(len(shape) + len(axes), axes)):
        shape.insert(axis, 1)
    return graph.as_shape(x, shape)


@importer("Transpose")
def transpose(x: Value, *, perm: list[int] | None = None) -> Value:
    return graph.permuted(x, range(rank_of(x))[::-1] if perm is None else perm)


@importer("DepthToSpace")
def depth_to_space(x: Value, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Value:
    (batch, channels, height, width), n = shape_of(x), blocksize
    depth = channels // (n * n)
    split, perm = (
        ([n, n, depth], [3, 4, 1, 5, 2]) if mode == "DCR" else ([depth, n, n], [1, 4, 2, 5, 3])
    )
    blocks = graph.transpose(graph.reshape(x, [batch, *split, height, width]), [0, *perm])
    return graph.reshape(blocks, [batch, depth, height * n, width * n])


@importer("SpaceToDepth")
def space_to_depth(x: Value, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Value:
    (batch, channels, height, width), n = shape_of(x), blocksize
    blocks = graph.reshape(x, [batch, channels, height // n, n, width // n, n])
    blocks = graph.transpose(blocks, [0, *([3, 5, 1] if mode == "DCR" else [1, 3, 5]), 2, 4])
    return graph.reshape(blocks, [batch, channels * n * n, height // n, width // n])


@importer("Expand")
def expand(x: Value, shape: list[int]) -> Value:
    return graph.broadcast_to(x, graph.broadcast_shapes(shape_of(x), tuple(shape)))


@importer("Tile")
def tile(x: Value, repeats: list[int]) -> Value:
    graph.require_lengths(rank_of(x), repeats=repeats)
    axes = list(zip(repeats, shape_of(x), strict=True))
    spaced = graph.as_shape(x, [n for _, size in axes for n in (1, size)])
    copies = graph.broadcast_to(spaced, [n for pair in axes for n in pair])
    return graph.as_shape(copies, [count * size for count, size in axes])


@importer("Concat")
def concat(first: Value, *others: Value, axis: int) -> Value:
    inputs = [first, *others]
    # Exporters join an empty tensor of any shape, such as a cache that starts as `[]`.
    inputs = [x for x in inputs if 0 not in shape_of(x)] or inputs
    return joined(inputs, axis_in(rank_of(inputs[0]), axis))


def pieces(x: Value, axis: int, sizes: list[int]) -> list[Value]:
    """Cuts `x` along `axis`."""
    length = shape_of(x)[axis]
    fits = sum(sizes) == length and min(sizes, default=0) >= 0
    require(fits, f"cannot split an axis of size {length} into {sizes}")
    bounds = itertools.pairwise([0, *itertools.accumulate(sizes)])
    return [graph.sliced(x, {axis: range(start, stop)}) for start, stop in bounds]


@importer("Split")
def split(
    node: OnnxNode,
    x: Value,
    split: list[int] | None = None,
    *,
    axis: int = 0,
    num_outputs: int | None = None,
) -> tuple[Value, ...]:
    axis, count = axis_in(rank_of(x), axis), len(node.outputs)
    require(num_outputs in (None, count), f"has {count} outputs, but num_outputs is {num_outputs}")
    if not split:
        length = shape_of(x)[axis]
        even = length % count == 0 or node.opset >= 18
        require(even, f"cannot split an axis of size {length} into {count} equal parts")
        each = ceil_div(length, count)
        split = [max(min(each, length - index * each), 0) for index in range(count)]
    graph.require_lengths(count, split=split)
    return tuple(pieces(x, axis, split))


@importer("Slice")
def slice_(
    x: Value,
    starts: list[int],
    ends: list[int],
    axes: list[int] | None = None,
    steps: list[int] | None = None,
) -> Value:
    shape = shape_of(x)
    axes = axes_in(len(shape), axes or range(len(starts)))
    steps = steps or [1] * len(starts)
    graph.require_lengths(len(starts), ends=ends, axes=axes, steps=steps)
    require(0 not in steps, "has a step of 0")
    # Unlike Python, ONNX moves a start before the first element up to it even when going backwards.
    taken = {
        axis: range(shape[axis])[max(start, -shape[axis]) : end : step]
        for axis, start, end, step in zip(axes, starts, ends, steps, strict=True)
    }
    return graph.sliced(x, taken)


@importer("Pad")
def pad(
    x: Value,
    pads: list[int],
    value: Value | None = None,
    axes: list[int] | None = None,
    *,
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant",
) -> Value:
    rank = rank_of(x)
    axes = axes_in(rank, range(rank) if axes is None else axes)
    graph.require_lengths(2 * len(axes), pads=pads)
    low, high = [0] * rank, [0] * rank
    for index, axis in enumerate(axes):
        low[axis], high[axis] = pads[index], pads[index + len(axes)]
    if mode == "constant":
        if value is not None and 0 not in shape_of(value):
            return graph.padded(
                x, low, high, graph.as_shape(graph.as_dtype(value, dtype_of(x)), ())
            )
        return graph.padded(x, low, high)
    x = graph.padded(x, [min(amount, 0) for amount in low], [min(amount, 0) for amount in high])
    for axis, size in enumerate(shape_of(x)):
        before, after = max(low[axis], 0), max(high[axis], 0)
        if before or after:
            require(size > 0, f"cannot pad the empty axis {axis} in mode {mode}")
            sources = _folded_in(counting(before + size + after) - before, size, mode)
            x = graph.gather(x, graph.constant(sources), axis)
    return x


@importer("CenterCropPad")
def center_crop_pad(x: Value, shape: list[int], *, axes: list[int] | None = None) -> Value:
    axes = axes_in(rank_of(x), range(rank_of(x)) if axes is None else axes)
    graph.require_lengths(len(axes), shape=shape)
    growth = [size - shape_of(x)[axis] for axis, size in zip(axes, shape, strict=True)]
    low = [int(amount / 2) for amount in growth]  # an odd element comes or goes at the end
    return pad(x, [*low, *(both - one for both, one in zip(growth, low, strict=True))], None, axes)


def _folded_in(positions: graph.Array, size: int, mode: str) -> graph.Array:
    """The element that each position outside an axis repeats."""
    if mode == "edge" or size == 1:
        return np.clip(positions, 0, size - 1)
    if mode == "wrap":
        return positions % size
    return np.asarray(size - 1 - np.abs(positions % (2 * size - 2) - (size - 1)))
