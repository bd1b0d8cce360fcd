"""The kernels of `depthwise` and `conv_depthwise`.

A task takes a band of lines and a panel of channels. It copies or computes each input line into a
padded ring of as many lines as a window spans, and sweeps the window along the ring.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf, prod

import numpy as np

from optpy.dialects.graph import ConvDepthwise, Depthwise, Max
from optpy.dialects.graph.windows import window_spans
from optpy.passes.arithmetic import ceil_div
from optpy.passes.codegen.elementwise import SCALARS
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import (
    Buffer,
    Expr,
    Int,
    accumulate,
    as_written,
    constant,
    fma,
    inside,
    loop,
    smallest,
    when,
)
from optpy.passes.tune.conv_kernel import Convolution
from optpy.passes.tune.epilogue import Epilogue
from optpy.passes.tune.tile import Split, Sums, Tile

SWEPT_TOGETHER = 8  # outputs, enough to hide the latency of their sums
ENOUGH_TASKS = 8

# Fills a (width, columns) buffer with one panel of a line. It is also told the line's place among
# those of its band, as (which, how many).
Produce = Callable[[Buffer, Int, Int, tuple[Int, int]], None]


def _windows(
    op: Depthwise, line: Callable[[Int], Buffer], tap: Callable[[Int, Int], Expr | None], count: int
) -> Sums:
    """`count` neighbouring results. `line(y)` is what row `y` of their windows meets."""
    (height, width), stride, gap = op.window, op.strides[1], op.dilations[1]

    def add_taps(y: Int, first: Int, taps: int, totals: list[Expr]) -> list[Expr]:
        weights = [tap(y, first + x) for x in range(taps)]
        totals, loaded = list(totals), {}
        # In the order of the input, so that each vector is loaded once and is soon dead.
        meetings = ((i * stride + x * gap, i, x) for i in range(count) for x in range(taps))
        for position, i, x in sorted(meetings):
            if position not in loaded:
                loaded[position] = line(y).load((first * gap + position, 0), op.lanes)
            met = loaded[position]
            if op.kind == "max":
                totals[i] = SCALARS[Max](totals[i], met)
            elif (weight := weights[x]) is None:
                totals[i] += met
            else:
                totals[i] = fma(met, weight, totals[i])
        return totals

    def add_row(y: Int, totals: list[Expr]) -> list[Expr]:
        if width <= 7:
            return add_taps(y, 0, width, totals)
        return accumulate(0, width, totals, lambda x, totals: add_taps(y, x, 1, totals))

    return [[total] for total in accumulate(0, height, [_padding(op)] * count, add_row)]


def _padding(op: Depthwise) -> Expr:
    return constant(-inf if op.kind == "max" else 0, np.float32, op.lanes)


def _sweep(
    op: Depthwise,
    k: Kernel,
    size: Sequence[int],
    columns: int,
    least_bands: int,
    produce: Produce,
    taps: Buffer | None,
    extras: list[Buffer],
    out: Buffer,
) -> None:
    """`size` is the height and width of the input that `produce` gives."""
    (height, width), (batch, lines, outputs, channels), lanes = size, out.shape, op.lanes
    span, stride = window_spans(op.window, op.dilations)[0], op.strides[0]
    pitch, panels = op.low[1] + width + op.high[1], ceil_div(channels, columns)
    ring = k.scratch((span, pitch, columns), np.float32, per_thread=True)
    # Neighbouring bands both produce the lines between them, so a band is never very short.
    wanted = max(least_bands, ceil_div(ENOUGH_TASKS, batch * panels))
    bands = Split(lines, max(ceil_div(lines, wanted), 6 * (span - stride) // stride, 1))
    split = Split(outputs, SWEPT_TOGETHER)
    epilogue = Epilogue(op.epilogue, extras, channels, Tile(split.size, lanes, lanes))
    k.work += 2 * out.size * prod(op.window)

    def pad(memory: Buffer) -> None:
        for position in loop(0, memory.size, lanes):
            memory.flat()[position] = _padding(op)

    def sweep_part(image: Int, line: Int, part: Int, panel: Int, offset: Int) -> None:
        first, column = split.start(part), panel * columns + offset

        def met(y: Int) -> Buffer:
            slot = (line * stride + y * op.dilations[0]) % span
            return ring.at(slot, first * op.strides[1]).view((pitch, columns), offset=offset)

        def tap(y: Int, x: Int) -> Expr | None:
            return epilogue.load(taps, y * op.window[1] + x, column) if taps else None

        corner = (image * lines + line) * outputs + first, column
        compute = partial(_windows, op, met, tap)
        epilogue.finish(split, part, compute, corner, partial(epilogue.store, out))

    def sweep_line(image: Int, line: Int, panel: Int) -> None:
        stop = smallest(columns, channels - panel * columns) if channels % columns else columns
        for part in loop(0, split.parts):
            for offset in loop(0, stop, lanes):
                sweep_part(image, line, part, panel, offset)

    for image, band, panel in k.parallel_grid(batch, bands.parts, panels):
        first, stop = bands.span(band)
        pad(ring)
        for y in loop(first * stride, (stop - 1) * stride + span):
            slot, real = ring.at(y % span), inside(y - op.low[0], height)
            for _ in when(real):
                share = y - first * stride, (bands.size - 1) * stride + span
                interior = slot.view((width, columns), offset=op.low[1] * columns)
                produce(interior, image * height + y - op.low[0], panel, share)
            for _ in when(y >= op.low[0] + height):
                pad(slot)
            top = y - (span - 1)
            for _ in when(top >= first * stride):
                for _ in when(inside(top % stride, 1)):
                    sweep_line(image, top // stride, panel)


@kernel
@as_written()
def depthwise(
    op: Depthwise, k: Kernel, input: Buffer, extras: list[Buffer], taps: Buffer | None, out: Buffer
) -> None:
    batch, height, width, channels = input.shape
    lines = input.view((batch * height, width, channels))
    # The widest panel whose ring fits the first-level cache, or else one cache line.
    ring_bytes = 4 * window_spans(op.window, op.dilations)[0] * width
    vectors = Split(
        ceil_div(channels, op.lanes), max(k.target.l1 * 3 // 4 // ring_bytes, 16) // op.lanes
    )
    columns = vectors.size * op.lanes

    def copy(interior: Buffer, line: Int, panel: Int, _: tuple[Int, int]) -> None:
        for x in loop(0, width):
            for c in loop(0, columns, op.lanes):
                column = panel * columns + c
                count = channels - column if channels % columns else None
                interior[x, c] = lines.load((line, x, column), op.lanes, count)

    _sweep(op, k, (height, width), columns, 1, copy, taps, extras, out)


@kernel
@as_written()
def conv_depthwise(
    op: ConvDepthwise,
    k: Kernel,
    input: Buffer,
    extras: list[Buffer],
    taps: Buffer | None,
    weights: Buffer,
    conv_extras: list[Buffer],
    out: Buffer,
) -> None:
    spans = window_spans(weights.shape[2:4], op.conv_dilations)
    axes = zip(input.shape[1:3], spans, op.conv_strides, strict=True)
    size = [(length - span) // stride + 1 for length, span, stride in axes]
    tile, positions = Tile(op.rows, weights.shape[-1], op.lanes), (out.shape[0], *size)
    conv = Convolution(input, weights, op.conv_strides, op.conv_dilations, positions, tile, True)
    epilogue = Epilogue(op.conv_epilogue, conv_extras, op.channels, tile)
    k.work += prod(positions) * weights.size

    def convolve(interior: Buffer, line: Int, panel: Int, share: tuple[Int, int]) -> None:
        def store(row: Int, column: Int, value: Expr) -> None:
            interior[row - line * conv.width, column - panel * tile.columns] = value

        parts = conv.split.parts
        for part in loop(0, parts):
            turn = share[0] * parts + part, share[1] * parts
            conv.compute_tile(line, part, panel, epilogue, store, turn)

    # A band of the input stays in the second-level cache while every panel passes over it.
    least_bands = ceil_div(4 * prod(input.shape[1:]), k.target.l2 * 3 // 4)
    _sweep(op, k, size, tile.columns, least_bands, convolve, taps, extras, out)
