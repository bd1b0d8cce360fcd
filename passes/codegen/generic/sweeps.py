"""Loops over strided views: broadcasting, merging axes, mapping and copying."""

from collections.abc import Callable, Sequence

from optpy.passes.codegen.kernel import Kernel
from optpy.passes.loops import Buffer, Expr

_TILE = 32  # columns of a transposing copy that are read together
# Lines that lie this many bytes apart share a set of the first cache, which holds only so many.
_SET_STRIDE, _WAYS = 2048, 8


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


def merged(*buffers: Buffer) -> list[Buffer]:
    """Views of one shape with as few axes as their strides allow, and so the longest loops."""
    shape: list[int] = []
    axes: list[list[int]] = []  # for each axis, every buffer's stride
    for axis, size in enumerate(buffers[0].shape):
        strides = [buffer.strides[axis] for buffer in buffers]
        if size == 1:
            continue
        if axes and axes[-1] == [stride * size for stride in strides]:
            shape[-1], axes[-1] = shape[-1] * size, strides
        else:
            shape.append(size)
            axes.append(strides)
    return [b.view(shape, [strides[i] for strides in axes]) for i, b in enumerate(buffers)]


def map_elements(
    k: Kernel, out: Buffer, inputs: Sequence[Buffer], function: Callable[..., Expr], cost: int = 1
) -> None:
    """out = function(*inputs), with the inputs broadcast."""
    out, *inputs = merged(out, *(broadcast(input, out.shape) for input in inputs))
    for position in k.parallel_nest(out.shape, cost):
        out[position] = function(*(input[position] for input in inputs))


def copy(k: Kernel, out: Buffer, input: Buffer) -> None:
    """Copies between views. A transposition goes in tiles, to use each cache line in full."""
    out, input = merged(out, broadcast(input, out.shape))
    last = len(out.shape) - 1
    if 1 in input.strides[:last] and abs(input.strides[last]) >= _TILE:
        rows, columns = input.strides.index(1), out.shape[last]
        aliasing = input.strides[last] * input.dtype.itemsize % _SET_STRIDE == 0
        tile = min(columns, _WAYS if aliasing else _TILE)
        whole = columns - columns % tile
        others = [axis for axis in range(last) if axis != rows]

        def tiled(buffer: Buffer) -> Buffer:
            step = buffer.strides[last]
            tiles = buffer.view(
                [*buffer.shape[:last], whole // tile, tile],
                [*buffer.strides[:last], step * tile, step],
            )
            return permuted(tiles, [*others, last, rows, last + 1])

        map_elements(k, tiled(out), [tiled(input)], lambda x: x, cost=4)
        out, input = (part_of_axis(b, last, range(whole, columns)) for b in (out, input))
    map_elements(k, out, [input], lambda x: x)
