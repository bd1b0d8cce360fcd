"""The kernel of `packed_conv`: register tiles along each line of the output."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import prod

from optpy.dialects.graph.tuned import PackedConv
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import Buffer, Int, as_written, loop, unravel
from optpy.passes.loops.views import merged_axes
from optpy.passes.tune.epilogue import Epilogue, Store
from optpy.passes.tune.tile import Lookahead, Split, Sums, Tile, multiply

# How many tiles one task multiplies by its panel. With fewer, the weights come too slowly.
FEWEST_TILES, MOST_TILES = 8, 32
# With this many, threads finish close together.
ENOUGH_TASKS = 24


class Convolution:
    """One group of an unpadded convolution, as `lines` of `width` evenly spaced windows.

    Where the windows allow, a line runs on through the rows and images, unless `whole_rows`.
    """

    def __init__(
        self,
        input: Buffer,
        weights: Buffer,
        strides: Sequence[int],
        dilations: Sequence[int],
        positions: Sequence[int],
        tile: Tile,
        whole_rows: bool = False,
    ) -> None:
        groups, self.panels, *window, self.depth, columns = weights.shape
        self.weights = weights.view((groups, self.panels, prod(window) * self.depth, columns))
        self.input, self.tile = input, tile
        first = len(positions) - len(window)
        batch, spatial = input.strides[:first], input.strides[first:-1]
        moves = [*batch, *(step * stride for step, stride in zip(spatial, strides, strict=True))]
        axes = merged_axes(positions, moves) or [(1, 1)]
        if whole_rows:
            axes = list(zip(positions, moves, strict=True))
        self._line_axes, (self.width, self._pitch) = axes[:-1], axes[-1]
        self.lines = prod(size for size, _ in self._line_axes)
        self.split = Split(self.width, tile.rows)
        self._window = [*window, self.depth]
        self._taps = [*(step * gap for step, gap in zip(spatial, dilations, strict=True)), 1]

    def compute_tile(
        self,
        line: Int,
        part: Int,
        panel: Int,
        epilogue: Epilogue,
        store: Store,
        share: tuple[Int, int],
    ) -> None:
        """`share` says which of how many tiles this is, among those that use the panel in turn."""
        where = unravel(line, [size for size, _ in self._line_axes])
        start = sum(i * stride for i, (_, stride) in zip(where, self._line_axes, strict=True))
        start += self.split.start(part) * self._pitch + epilogue.group * self.depth
        weights = self.weights.at(epilogue.group, panel)

        def compute(height: int) -> Sums:
            rows = self.input.view([height, *self._window], [self._pitch, *self._taps], start)
            return multiply(rows, weights, self.tile.lanes, Lookahead.share(weights, *share))

        corner = line * self.width + self.split.start(part), panel * self.tile.columns
        epilogue.finish(self.split, part, compute, corner, store)


@kernel
@as_written()
def packed_conv(
    op: PackedConv, k: Kernel, input: Buffer, extras: list[Buffer], weights: Buffer, out: Buffer
) -> None:
    groups, tile = weights.shape[0], Tile(op.rows, weights.shape[-1], op.lanes)
    conv = Convolution(input, weights, op.strides, op.dilations, out.shape[:-1], tile)
    ungrouped = Epilogue(op.epilogue, extras, op.channels // groups, tile, groups)
    # A block of the input stays in the second-level cache while every panel passes over it.
    # If too little of it would fit, it streams from the third.
    tiles = conv.lines * conv.split.parts
    fitting = int(0.4 * k.target.l2 * tiles * groups / (4 * input.size))
    size = fitting if FEWEST_TILES <= fitting < MOST_TILES else MOST_TILES
    shareable = max(tiles * groups * conv.panels // ENOUGH_TASKS, FEWEST_TILES)
    blocks = Split(tiles, min(size, shareable))
    k.work += conv.lines * conv.width * weights.size

    for block, group, panel in k.parallel_grid(blocks.parts, groups, conv.panels):
        epilogue = replace(ungrouped, group=group)
        for number in loop(*blocks.span(block)):
            line, part = unravel(number, (conv.lines, conv.split.parts))
            share = number - blocks.start(block), blocks.size
            conv.compute_tile(line, part, panel, epilogue, partial(epilogue.store, out), share)
