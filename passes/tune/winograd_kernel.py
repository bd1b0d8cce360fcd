"""The kernel of `winograd_conv`: transform the input, multiply at each point, transform back."""

from functools import partial, reduce
from math import prod
from operator import add
from typing import Any

import numpy as np

from optpy.dialects.graph import GuardedWinogradConv, WinogradConv
from optpy.passes.arithmetic import ceil_div, round_up
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import (
    Buffer,
    Expr,
    Int,
    accumulate,
    as_written,
    choose,
    constant,
    fma,
    inside,
    loop,
    loop_nest,
    smallest,
    stack_buffer,
    unravel,
    when,
)
from optpy.passes.tune.combine import combine
from optpy.passes.tune.epilogue import Epilogue
from optpy.passes.tune.tile import LINE_FLOATS, Lookahead, Split, Tile, multiply

# Channels transformed together, so that the half-done patch stays in the first-level cache.
CHANNEL_CHUNK = 64
# With this many blocks, each can be a task that keeps its transformed input to itself.
ENOUGH_BLOCKS = 8


class _Winograd:
    def __init__(
        self, op: WinogradConv, input: Buffer, epilogue: Epilogue, taps: Buffer | None, out: Buffer
    ) -> None:
        self.op, self.input, self.epilogue, self.taps, self.out = op, input, epilogue, taps, out
        self.tile = epilogue.tile
        self.down, self.across = op.filterings()
        self.grid = (out.shape[0], *map(ceil_div, out.shape[1:3], op.patch))

    def transform_input(self, patch: Int, spectrum: Buffer) -> None:
        """Fills `spectrum`, of shape (products down, products across, channels)."""
        op, lanes, (_, height, width, depth) = self.op, self.tile.lanes, self.input.shape
        image, *place = unravel(patch, self.grid)
        axes = zip(place, op.patch, op.strides, op.low, strict=True)
        top, left = (i * size * stride - low for i, size, stride, low in axes)
        padded = spectrum.shape[-1]
        chunk = min(padded, CHANNEL_CHUNK)
        half = stack_buffer((self.down.products, self.across.span, chunk), np.float32)
        zero = constant(0, np.float32, lanes)
        for first in loop(0, padded, chunk):
            stop = smallest(chunk, padded - first) if padded % chunk else chunk
            for x in loop(0, self.across.span):
                for c in loop(0, stop, lanes):
                    count = depth - first - c if depth % lanes else None
                    column = [
                        choose(
                            inside(y, height) & inside(left + x, width),
                            partial(self.input.load, (image, y, left + x, first + c), lanes, count),
                            zero,
                        )
                        for y in (top + y for y in range(self.down.span))
                    ]
                    for point, value in enumerate(combine(self.down.input, column)):
                        half[point, x, c] = value
            for i in loop(0, self.down.products):
                for c in loop(0, stop, lanes):
                    row = [half.load((i, x, c), lanes) for x in range(self.across.span)]
                    for j, value in enumerate(combine(self.across.input, row)):
                        spectrum[i, j, first + c] = value

    def transform_output(self, patch: Int, panel: Int, products: Buffer) -> None:
        """Finishes one panel of a patch from its (products down, products across, columns)."""
        (tall, wide), (_, height, width, _) = self.op.patch, self.out.shape
        columns, lanes = self.tile.columns, self.tile.lanes
        image, down, across = unravel(patch, self.grid)
        top, left = down * tall, across * wide
        half = stack_buffer((tall, self.across.products, columns), np.float32)
        for j in loop(0, self.across.products):
            for c in loop(0, columns, lanes):
                column = [products.load((i, j, c), lanes) for i in range(self.down.products)]
                for line, value in enumerate(combine(self.down.output, column)):
                    half[line, j, c] = value
        for y in loop(0, smallest(tall, height - top)):
            for c in loop(0, columns, lanes):
                row = [half.load((y, j, c), lanes) for j in range(self.across.products)]
                sums = combine(self.across.output, row)
                if self.taps:
                    total = reduce(add, sums)
                    spoilt = (total - total).differs(0).reduce("or")
                    direct = partial(
                        self._direct_sums, self.taps.at(panel), image, top + y, left, c
                    )
                    sums = choose(spoilt, direct, sums)
                for x, value in enumerate(sums):
                    for _ in when(x <= (width - 1) % wide or left + x < width):
                        where = (image * height + top + y) * width + left + x, panel * columns + c
                        self.epilogue.store(self.out, *where, self.epilogue.apply(value, *where))

    def _direct_sums(self, taps: Buffer, image: Int, y: Int, left: Int, column: Int) -> list[Expr]:
        """One line of a patch, by the definition. It rarely runs, so it is kept short."""
        op, lanes, (_, height, width, depth) = self.op, self.tile.lanes, self.input.shape
        zero = constant(0, np.float32)

        def add_tap(tap: Int, sums: list[Expr]) -> list[Expr]:
            i, j = unravel(tap, op.window)
            row = y * op.strides[0] + i - op.low[0]
            places = [(left + x) * op.strides[1] + j - op.low[1] for x in range(op.patch[1])]

            def add_channel(c: Int, sums: list[Expr]) -> list[Expr]:
                def met(x: Int) -> Expr:
                    return choose(inside(x, width), lambda: self.input[image, row, x, c], zero)

                def with_products() -> list[Expr]:
                    weight = taps.load((i, j, c, column), lanes)
                    return [fma(met(x), weight, s) for x, s in zip(places, sums, strict=True)]

                marker = taps[i, j, c, 0]
                return choose(marker.equals(marker) & inside(row, height), with_products, sums)

            return accumulate(0, depth, sums, add_channel)

        return accumulate(0, prod(op.window), [zero.broadcast(lanes)] * op.patch[1], add_tap)


def _matrices(k: Kernel, points: tuple[int, ...], rows: int, columns: int, own: bool) -> Buffer:
    """A matrix for each point, as (rows, *points, columns).

    They start an odd number of lines apart, or a patch's points would compete for one cache set.
    """
    pitch = (ceil_div(rows * columns, LINE_FLOATS) | 1) * LINE_FLOATS
    memory = k.scratch((*points, pitch), np.float32, per_thread=own)
    return memory.view((rows, *points, columns), (columns, *memory.strides))


@kernel
def winograd_conv(
    op: WinogradConv, k: Kernel, input: Buffer, extras: list[Buffer], weights: Buffer, out: Buffer
) -> None:
    _convolve(op, k, input, extras, weights, None, out)


@kernel
def guarded_winograd_conv(op: GuardedWinogradConv, k: Kernel, *buffers: Any) -> None:
    _convolve(op, k, *buffers)


@as_written()
def _convolve(
    op: WinogradConv,
    k: Kernel,
    input: Buffer,
    extras: list[Buffer],
    weights: Buffer,
    taps: Buffer | None,
    out: Buffer,
) -> None:
    panels, down, across, depth, columns = weights.shape
    epilogue = Epilogue(op.epilogue, extras, op.channels, Tile(op.rows, columns, op.lanes))
    winograd = _Winograd(op, input, epilogue, taps, out)
    patches, padded_depth = prod(winograd.grid), round_up(depth, op.lanes)
    tiles = Split(patches, op.rows)
    tile_bytes = 4 * down * across * tiles.size * (padded_depth + columns)
    # Weights that outgrow the second-level cache must serve several tiles each time they come.
    fewest = 2 if 4 * weights.size < k.target.l2 / 2 else 3
    blocks = Split(tiles.parts, min(max(k.target.l2 // 2 // tile_bytes, fewest), 4))
    own = blocks.parts >= ENOUGH_BLOCKS
    if not own:
        blocks = Split(tiles.parts, 6)
    block_patches = blocks.size * tiles.size
    spectra = _matrices(k, (down, across), block_patches if own else patches, padded_depth, own)
    products = _matrices(k, (down, across), block_patches, columns, own=True)
    k.work += patches * weights.size

    def patches_of(block: Int) -> tuple[Int, Int]:
        first, stop = blocks.span(block)
        return tiles.start(first), tiles.start(stop)

    def finish(block: Int, panel: Int) -> None:
        first, stop = patches_of(block)
        for i, j in loop_nest((down, across)):
            filters = weights.at(panel, i, j)
            for tile in loop(*blocks.span(block)):
                slot = tiles.start(tile) - first
                corner = spectra.at(slot if own else first + slot, i, j)
                ahead = Lookahead.share(filters, tile - blocks.start(block), blocks.size)
                for height in tiles.sizes(tile):
                    rows = corner.view((height, depth), (padded_depth, 1))
                    for row, sums in enumerate(multiply(rows, filters, op.lanes, ahead)):
                        for vector, total in enumerate(sums):
                            products[slot + row, i, j, vector * op.lanes] = total
        for patch in loop(first, stop):
            winograd.transform_output(patch, panel, products.at(patch - first))

    if own:
        for block in k.parallel(blocks.parts):
            first, stop = patches_of(block)
            for patch in loop(first, stop):
                winograd.transform_input(patch, spectra.at(patch - first))
            for panel in loop(0, panels):
                finish(block, panel)
    else:
        for patch in k.parallel(patches):
            winograd.transform_input(patch, spectra.at(patch))
        for panel, block in k.parallel_grid(panels, blocks.parts):
            finish(block, panel)
