"""What a tuned kernel does with its sums: applies the op's epilogue, and stores the results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from optpy.dialects.graph.fused import Apply, Expression
from optpy.passes.codegen.elementwise import emit
from optpy.passes.loops import Buffer, Expr, Int, loop, stack_buffer, when
from optpy.passes.tune.tile import Split, Sums, Tile

# A longer epilogue is built once, in a loop, and not for every register of a tile.
INLINE_STEPS = 4

Store = Callable[[Int, Int, Expr], None]


@dataclass(frozen=True)
class Epilogue:
    """Finishes one group's results, seen as rows of `channels`, a `tile` at a time.

    Columns count from the group's first, and may run past its last to the end of a tile.
    """

    expression: Expression
    extras: Sequence[Buffer]
    channels: int
    tile: Tile
    groups: int = 1
    group: Int = 0

    @property
    def ragged(self) -> bool:
        return self.channels % self.tile.columns != 0

    def as_rows(self, buffer: Buffer) -> Buffer:
        """A buffer that has only one row repeats it."""
        pitch = self.groups * self.channels
        rows = buffer.size // pitch
        strides = (pitch if rows > 1 else 0, 1)
        return buffer.view((rows, self.channels), strides, self.group * self.channels)

    def load(self, buffer: Buffer, row: Int, column: Int) -> Expr:
        count = self.channels - column if self.ragged else None
        return self.as_rows(buffer).load((row, column), self.tile.lanes, count)

    def apply(self, total: Expr, row: Int, column: Int) -> Expr:
        return emit(self.expression, [total, *(self.load(x, row, column) for x in self.extras)])

    def store(self, out: Buffer, row: Int, column: Int, value: Expr) -> None:
        """Masks only the vector that needs it, because masked stores are slow on some CPUs."""
        out, count, lanes = self.as_rows(out), self.channels - column, self.tile.lanes
        for _ in when(not self.ragged or count >= lanes):
            out[row, column] = value
        if rest := self.channels % lanes:
            for _ in when((count > 0) & (count < lanes)):
                out.store((row, column), value, rest)

    def finish(
        self,
        split: Split,
        part: Int,
        compute: Callable[[int], Sums],
        corner: tuple[Int, Int],
        store: Store,
    ) -> None:
        """Calls `store(row, column, value)` for each vector of the tile `compute(height)`.

        The tile is one `part` of a line, and `corner` is the row and column where it starts.
        """
        top, left = corner
        steps = sum(isinstance(step, Apply) for step in self.expression.steps)
        if steps <= INLINE_STEPS and not self.ragged:
            for height in split.sizes(part):
                # All loads come before the stores, which for all LLVM knows might alias them.
                placed = self._placed(compute(height), top, left)
                for result in [(r, c, self.apply(total, r, c)) for r, c, total in placed]:
                    store(*result)
            return
        spilled = stack_buffer((split.size, self.tile.columns), np.float32)
        for height in split.sizes(part):
            for row, column, total in self._placed(compute(height), 0, 0):
                spilled[row, column] = total
        for row in loop(0, split.start(part + 1) - split.start(part)):
            for column in range(0, self.tile.columns, self.tile.lanes):
                where = top + row, left + column
                store(*where, self.apply(spilled.load((row, column), self.tile.lanes), *where))

    def _placed(self, sums: Sums, top: Int, left: Int) -> Iterator[tuple[Int, Int, Expr]]:
        for row, vectors in enumerate(sums):
            for vector, total in enumerate(vectors):
                yield top + row, left + vector * self.tile.lanes, total
