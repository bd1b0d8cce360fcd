"""Other ways to see a buffer. They change its shape and strides, and build no ops."""

from collections.abc import Sequence
from math import prod

from optpy.passes.loops.memory import Buffer


def broadcast(buffer: Buffer, shape: Sequence[int]) -> Buffer:
    strides = [0 if n == 1 else step for n, step in zip(buffer.shape, buffer.strides, strict=True)]
    return buffer.view(shape, [0] * (len(shape) - len(strides)) + strides)


def permuted(buffer: Buffer, axes: Sequence[int]) -> Buffer:
    """The given axes, in that order. Any other is fixed at its first element."""
    return buffer.view([buffer.shape[a] for a in axes], [buffer.strides[a] for a in axes])


def part(buffer: Buffer, ranges: Sequence[range]) -> Buffer:
    axes = list(zip(ranges, buffer.strides, strict=True))
    start = sum(taken.start * stride for taken, stride in axes)
    return buffer.view(list(map(len, ranges)), [r.step * stride for r, stride in axes], start)


def part_of_axis(buffer: Buffer, axis: int, taken: range) -> Buffer:
    return part(buffer, [taken if a == axis else range(n) for a, n in enumerate(buffer.shape)])


def transposed(matrix: Buffer) -> Buffer:
    return permuted(matrix, [1, 0])


def around(buffer: Buffer, axis: int, axes: int = 1) -> Buffer:
    """The buffer as (what is before, `axes` axes from `axis` on, what is after)."""
    shape, end = buffer.shape, axis + axes
    return buffer.view([prod(shape[:axis]), prod(shape[axis:end]), prod(shape[end:])])


def merged_axes(shape: Sequence[int], *strides: Sequence[int]) -> list[tuple[int, ...]]:
    """The fewest axes that visit the same elements in the same order, each as (size, *strides)."""
    axes: list[tuple[int, ...]] = []
    for size, *steps in zip(shape, *strides, strict=True):
        if axes and list(axes[-1][1:]) == [size * step for step in steps]:
            axes[-1] = (axes[-1][0] * size, *steps)
        elif size != 1:
            axes.append((size, *steps))
    return axes


def merged(*buffers: Buffer) -> list[Buffer]:
    """Views of one shape with as few axes as their strides allow, and so the longest loops."""
    axes = merged_axes(buffers[0].shape, *(buffer.strides for buffer in buffers))
    shape = [axis[0] for axis in axes]
    return [b.view(shape, [axis[i] for axis in axes]) for i, b in enumerate(buffers, start=1)]
