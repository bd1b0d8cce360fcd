"""Loops that visit every element of strided views: mapping and copying."""

from collections.abc import Callable, Iterator, Sequence

from optpy.passes.arithmetic import ceil_div
from optpy.passes.codegen.kernel import Kernel
from optpy.passes.loops import Buffer, Expr, Int, as_written
from optpy.passes.loops.views import broadcast, merged, part_of_axis, permuted

_NARROW = (2, 3, 4)  # numbers of columns that two rounds of shuffles can interleave
_TILE = 32  # columns of a transposing copy that are read together
# Lines that lie this many bytes apart share a set of the first cache, which holds only so many.
_SET_STRIDE, _WAYS = 2048, 8


def sweep(k: Kernel, out: Buffer, lanes: int | None, cost: int) -> Iterator[tuple[Int, ...]]:
    """The position of each element of `out`, or of each vector along its last axis."""
    if not lanes:
        yield from k.parallel_nest(out.shape, cost)
        return
    *outer, width = out.shape
    with as_written():
        for *position, vector in k.parallel_nest([*outer, ceil_div(width, lanes)], cost * lanes):
            yield *position, vector * lanes


def read(buffer: Buffer, position: Sequence[Int], lanes: int | None) -> Expr:
    """An element, or a vector that may reach past the end of its row."""
    if not lanes or not buffer.strides[-1]:
        return buffer[position].broadcast(lanes)
    width = buffer.shape[-1]
    return buffer.load(position, lanes, width - position[-1] if width % lanes else None)


def write(buffer: Buffer, position: Sequence[Int], value: Expr) -> None:
    if value.lanes and buffer.shape[-1] % value.lanes:
        buffer.store_clipped(position, value)
    else:
        buffer[position] = value


def map_elements(
    k: Kernel, out: Buffer, inputs: Sequence[Buffer], function: Callable[..., Expr], cost: int = 1
) -> None:
    """out = function(*inputs), with the inputs broadcast."""
    out, *inputs = merged(out, *(broadcast(input, out.shape) for input in inputs))
    lanes = k.lanes(out, *inputs)
    for position in sweep(k, out, lanes, cost):
        result = function(*(read(input, position, lanes) for input in inputs))
        write(out, position, result.broadcast(lanes))


def copy(k: Kernel, out: Buffer, input: Buffer) -> None:
    """Copies between views."""
    out, input = merged(out, broadcast(input, out.shape))
    is_narrow = len(out.shape) > 1 and out.shape[-1] in _NARROW
    if is_narrow and out.strides[-2:] == (out.shape[-1], 1) and k.lanes(_plane(input, 0)):
        _interleave(k, out, input)
    elif 1 in input.strides[:-1] and abs(input.strides[-1]) >= _TILE:
        _copy_in_tiles(k, out, input)
    else:
        map_elements(k, out, [input], lambda x: x)


def _copy_in_tiles(k: Kernel, out: Buffer, input: Buffer) -> None:
    """A transposition that uses each cache line in full."""
    last = len(out.shape) - 1
    rows, columns = input.strides.index(1), out.shape[last]
    aliasing = input.strides[last] * input.dtype.itemsize % _SET_STRIDE == 0
    tile = min(columns, _WAYS if aliasing else _TILE)
    whole = columns - columns % tile
    others = [axis for axis in range(last) if axis != rows]

    def tiled(buffer: Buffer) -> Buffer:
        step = buffer.strides[last]
        tiles = buffer.view(
            [*buffer.shape[:last], whole // tile, tile], [*buffer.strides[:last], step * tile, step]
        )
        return permuted(tiles, [*others, last, rows, last + 1])

    map_elements(k, tiled(out), [tiled(input)], lambda x: x, cost=4)
    out, input = (part_of_axis(b, last, range(whole, columns)) for b in (out, input))
    map_elements(k, out, [input], lambda x: x)


def _plane(buffer: Buffer, column: int) -> Buffer:
    """buffer[..., column]"""
    return buffer.view(buffer.shape[:-1], buffer.strides[:-1], column * buffer.strides[-1])


def _interleave(k: Kernel, out: Buffer, input: Buffer) -> None:
    """A transposition to a few columns, such as an image's colours, by shuffling vectors."""
    *outer, height, count = out.shape
    planes = [_plane(input, column) for column in range(count)]
    lanes, rows = k.target.lanes, out.view([*outer, height * count], [*out.strides[:-2], 1])
    picks = [plane * lanes + lane for lane in range(lanes) for plane in range(count)]
    for *position, first in sweep(k, planes[0], lanes, count):
        a, b, c, d, *_ = [read(plane, (*position, first), lanes) for plane in planes] * 2
        mixed = a.shuffle(b, range(2 * lanes)).shuffle(c.shuffle(d, range(2 * lanes)), picks)
        write(rows, (*position, first * count), mixed)
