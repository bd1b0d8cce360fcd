"""What a tuned kernel does with its sums: applies the op's epilogue, and stores the results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from optpy.dialects import graph
from optpy.dialects.graph.expressions import Apply, Expression
from optpy.passes.codegen.elementwise import emit
from optpy.passes.loops import Buffer, Expr, Int, loop, smallest, stack_buffer
from optpy.passes.tune.tile import Split, Sums, Tile

# Any other epilogue is built once, in a loop, and not for every register of a tile.
INLINE_STEPS = 4
INLINE_OPS = (graph.Add, graph.Sub, graph.Mul, graph.Max, graph.Min, graph.Relu, graph.Neg)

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

    def load(self, buffer: Buffer, row: Int, column: Int, lanes: int | None = None) -> Expr:
        count = self.channels - column if self.ragged else None
        return self.as_rows(buffer).load((row, column), lanes or self.tile.lanes, count)

    def apply(self, total: Expr, row: Int, column: Int) -> Expr:
        return emit(self.expression, [total, *(self.load(x, row, column) for x in self.extras)])

    def store(self, out: Buffer, row: Int, column: Int, value: Expr) -> None:
        rows = self.as_rows(out)
        (rows.store_clipped if self.ragged else rows.store)((row, column), value)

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
        ops = [step.op for step in self.expression.steps if isinstance(step, Apply)]
        if len(ops) <= INLINE_STEPS and set(ops) <= set(INLINE_OPS) and not self.ragged:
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
        self._finish_spilled(spilled, split.start(part + 1) - split.start(part), corner, store)

    def _finish_spilled(
        self, spilled: Buffer, height: Int, corner: tuple[Int, Int], store: Store
    ) -> None:
        """Takes a row or two as one long vector, whose registers' steps LLVM then interleaves."""
        (top, left), columns, lanes = corner, self.tile.columns, self.tile.lanes
        width = lanes if self.ragged else columns
        together = 2 if width <= 2 * lanes and spilled.shape[0] > 1 and not self.ragged else 1
        for first in loop(0, height, together):
            rows = [first, smallest(first + 1, height - 1)] if together == 2 else [first]
            for column in range(0, columns, width):
                inputs = [[spilled.load((row, column), width) for row in rows]]
                for extra in self.extras:
                    inputs.append(
                        [self.load(extra, top + row, left + column, width) for row in rows]
                    )
                joined = [x[0].shuffle(x[-1], range(together * width)) for x in inputs]
                result = emit(self.expression, joined)
                for number, row in enumerate(rows):
                    part = result.shuffle(result, range(number * width, (number + 1) * width))
                    store(top + row, left + column, part)

    def _placed(self, sums: Sums, top: Int, left: Int) -> Iterator[tuple[Int, Int, Expr]]:
        for row, vectors in enumerate(sums):
            for vector, total in enumerate(vectors):
                yield top + row, left + vector * self.tile.lanes, total
