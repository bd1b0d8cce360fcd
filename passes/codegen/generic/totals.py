"""Running totals, for reductions, products and windows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from optpy.bindings import ir
from optpy.dialects import graph
from optpy.passes.arithmetic import ceil_div, round_up
from optpy.passes.codegen.elementwise import SCALARS
from optpy.passes.codegen.generic.sweeps import write
from optpy.passes.codegen.kernel import Kernel
from optpy.passes.loops import (
    Buffer,
    Expr,
    Int,
    accumulate,
    constant,
    loop,
    maximum,
    minimum,
    smallest,
    stack_buffer,
)

COMBINE = {
    "sum": SCALARS[graph.Add],
    "prod": SCALARS[graph.Mul],
    "max": SCALARS[graph.Max],
    "min": SCALARS[graph.Min],
}
_BLOCK = 256  # totals that are kept together on the stack
_LONG_SUM = 16384  # terms from which rounding errors call for an f64 total


@dataclass(frozen=True)
class Total:
    """A `sum`, `prod`, `max` or `min`, formed in `dtype`."""

    kind: str
    dtype: np.dtype[Any]

    @staticmethod
    def of(kind: str, dtype: np.dtype[Any], terms: int = 0) -> "Total":
        kind = "sum" if kind == "mean" else kind
        if dtype.kind == "f":
            least = np.float64 if kind == "sum" and terms >= _LONG_SUM else np.float32
            dtype = np.promote_types(dtype, least)
        return Total(kind, dtype)

    def identity(self) -> Expr:
        bounds = {"max": graph.lowest(self.dtype), "min": graph.highest(self.dtype)}
        return constant({"sum": 0, "prod": 1, **bounds}[self.kind], self.dtype)

    def combine(self, total: Expr, term: Expr) -> Expr:
        return COMBINE[self.kind](total, term.cast(self.dtype))

    def over(self, shape: Sequence[int], term: Callable[[tuple[Int, ...]], Expr]) -> Expr:
        """The total of `term(position)`, in any order so that it can be vectorised."""

        def nest(outer: tuple[Int, ...], total: Expr) -> Expr:
            if len(outer) == len(shape):
                return self._reorderable(total, term(outer).cast(self.dtype))
            return accumulate(0, shape[len(outer)], total, lambda i, t: nest((*outer, i), t))

        return nest((), self.identity())

    def _reorderable(self, total: Expr, term: Expr) -> Expr:
        if self.kind in ("max", "min"):
            return (maximum if self.kind == "max" else minimum)(total, term)
        if not total.is_float:
            return self.combine(total, term)
        flags = ir.Attribute.parse("#arith.fastmath<reassoc>")
        return total.apply(
            "arith.addf" if self.kind == "sum" else "arith.mulf", term, fastmath=flags
        )


@dataclass(frozen=True)
class Row:
    """The totals for the elements `start` to `stop` of the output row at `position`."""

    position: Sequence[Int]
    start: Int
    stop: Int
    totals: Buffer
    lanes: int | None

    def columns(self) -> Iterator[Int]:
        return loop(self.start, self.stop, self.lanes or 1)

    def total(self, column: Int) -> Expr:
        return self.totals.load(column, self.lanes) if self.lanes else self.totals[column]


def rows_of_totals(
    k: Kernel,
    out: Buffer,
    total: Total,
    terms: int,
    finish: Callable[[Row, Expr], Expr] = lambda _, value: value,
    lanes: int | None = None,
) -> Iterator[Row]:
    """Gives each piece of a row of `out` for the body to add to, and then stores its totals.

    With the columns innermost, each total has a vector lane to itself.
    """
    *outer, width = out.shape
    block = min(width, _BLOCK)
    totals = stack_buffer([round_up(block, lanes or 1)], total.dtype)
    for *position, piece in k.parallel_nest([*outer, ceil_div(width, block)], terms * block):
        start = piece * block
        stop = smallest(start + block, width) if width % block else start + block
        row = Row(position, start, stop, totals.view([width], offset=-start), lanes)
        for column in row.columns():
            row.totals[column] = total.identity().broadcast(lanes)
        yield row
        for column in row.columns():
            write(out, (*position, column), finish(row, row.total(column)).cast(out.dtype))
