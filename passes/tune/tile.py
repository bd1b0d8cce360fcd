"""The register tile: a few rows of activations times a panel of weights, summed in registers."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import TypeAlias

from optpy.passes.arithmetic import ceil_div
from optpy.passes.loops import (
    Buffer,
    Expr,
    Int,
    accumulate,
    constant,
    fma,
    largest,
    row_major_strides,
    when,
)
from optpy.passes.loops.views import merged_axes

Sums: TypeAlias = list[list[Expr]]  # by row, then by vector

LINE_FLOATS = 16
# The innermost loop is unrolled to about this many FMAs, which hides its own instructions.
# Twice as many gain 0.5%, which is worth the compile time only in a long loop.
ROUND_FMAS, LONG_RUN = 24, 256


@dataclass(frozen=True)
class Tile:
    """At most `rows` rows of `columns` sums, in vectors of `lanes`."""

    rows: int
    columns: int
    lanes: int

    @property
    def vectors(self) -> int:
        return self.columns // self.lanes


@dataclass(frozen=True)
class Split:
    """Cuts `length` into the fewest parts of at most `limit`. Their sizes differ by at most 1."""

    length: int
    limit: int

    @property
    def parts(self) -> int:
        return ceil_div(self.length, self.limit)

    @property
    def size(self) -> int:
        """The size of the long parts, which come first."""
        return ceil_div(self.length, self.parts)

    @property
    def long_parts(self) -> int:
        return self.length - self.parts * (self.size - 1)

    def start(self, part: Int) -> Int:
        if self.long_parts == self.parts:
            return part * self.size
        return part * self.size - largest(part - self.long_parts, 0)

    def span(self, part: Int) -> tuple[Int, Int]:
        return self.start(part), self.start(part + 1)

    def sizes(self, part: Int) -> Iterator[int]:
        """Builds its body for each size of part, under the condition that `part` has that size."""
        if self.long_parts == self.parts:
            yield self.size
            return
        for _ in when(part < self.long_parts):
            yield self.size
        for _ in when(part >= self.long_parts):
            yield self.size - 1


@dataclass(frozen=True)
class Lookahead:
    """Weights for a tile to prefetch as it works: `length` elements from the start of `buffer`."""

    buffer: Buffer
    length: int

    @staticmethod
    def share(panel: Buffer, tile: Int, tiles: int) -> "Lookahead | None":
        """One tile's share of what follows `panel`, to arrive while the panel is in use."""
        if tiles == 1:
            return None  # one pass over the weights, which the hardware follows unaided
        length = ceil_div(panel.size, tiles)
        distance = max(panel.size, 2048)
        return Lookahead(panel.view([length], offset=distance + tile * length), length)


def multiply(rows: Buffer, panel: Buffer, lanes: int, ahead: Lookahead | None = None) -> Sums:
    """`rows @ panel`, for shapes (height, *depth) and (prod(depth), columns), of any strides."""
    height, (depth, columns) = rows.shape[0], panel.shape
    sizes, strides = zip(*merged_axes(rows.shape[1:], rows.strides[1:]) or [(1, 1)], strict=True)
    rows = rows.view([height, *sizes], [rows.strides[0], *strides])
    steps = [panel.strides[0] * step for step in row_major_strides(sizes)]
    panel = panel.view([*sizes, columns], [*steps, 1])
    run = sizes[-1]
    least = min(round(ROUND_FMAS * lanes / (height * columns)), 4) or 1
    if run > LONG_RUN and least > 1:  # a large tile, once unrolled, makes LLVM spill
        least = 4
    unroll = min(least, least + 1, key=lambda count: run % count)
    rounds = run // unroll
    # How far the prefetches move on in each round of the unrolled loop.
    pace = ceil_div(ahead.length * run, depth * rounds) if ahead and rounds else 0

    def outer_product(k: tuple[Int, ...], sums: Sums) -> Sums:
        def weight(vector: int) -> Expr:
            return panel.load((*k, vector * lanes), lanes)

        def activation(row: int) -> Expr:
            return rows[row, *k].broadcast(lanes)

        # The shorter side stays in registers while the longer one streams past it.
        vectors = columns // lanes
        if vectors <= height:
            held = [weight(vector) for vector in range(vectors)]
            streamed = zip(map(activation, range(height)), sums, strict=True)
            return [[fma(a, w, s) for w, s in zip(held, row, strict=True)] for a, row in streamed]
        held, updated = [activation(row) for row in range(height)], [list(row) for row in sums]
        for vector, w in enumerate(map(weight, range(vectors))):
            for a, row in zip(held, updated, strict=True):
                row[vector] = fma(a, w, row[vector])
        return updated

    def over_depth(outer: tuple[Int, ...], sums: Sums) -> Sums:
        if len(outer) < len(sizes) - 1:
            return accumulate(0, sizes[len(outer)], sums, lambda i, s: over_depth((*outer, i), s))
        done = sum(i * prod(sizes[axis + 1 : -1]) for axis, i in enumerate(outer)) * rounds

        def one_round(number: Int, sums: Sums) -> Sums:
            for offset in range(0, pace, LINE_FLOATS):
                assert ahead
                ahead.buffer.prefetch((done + number) * pace + offset, level=2)
            for k in range(unroll):
                sums = outer_product((*outer, number * unroll + k), sums)
            return sums

        sums = accumulate(0, rounds, sums, one_round)
        for k in range(rounds * unroll, run):
            sums = outer_product((*outer, k), sums)
        return sums

    zero = constant(0, rows.dtype, lanes)
    return over_depth((), [[zero] * (columns // lanes) for _ in range(height)])
