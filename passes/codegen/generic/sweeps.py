"""Loops that visit every element of strided views: mapping and copying."""

from collections.abc import Callable, Sequence

from optpy.passes.codegen.kernel import Kernel
from optpy.passes.loops import Buffer, Expr
from optpy.passes.loops.views import broadcast, merged, part_of_axis, permuted

_TILE = 32  # columns of a transposing copy that are read together
# Lines that lie this many bytes apart share a set of the first cache, which holds only so many.
_SET_STRIDE, _WAYS = 2048, 8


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
