"""The primitives that combine the elements along axes."""

import numpy as np

from optpy.dialects import graph
from optpy.passes.codegen.generic.sweeps import read
from optpy.passes.codegen.generic.totals import Total, rows_of_totals
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import Buffer, Expr, Index, Int, accumulate, constant, loop_nest, select
from optpy.passes.loops.views import around, merged, permuted


@kernel
def reduce(op: graph.Reduce, k: Kernel, input: Buffer, out: Buffer) -> None:
    kept = [axis for axis in range(len(input.shape)) if axis not in op.axes]
    out, firsts = merged(permuted(out, kept), permuted(input, kept))
    (terms,) = merged(permuted(input, op.axes))
    total = Total.of(op.kind, input.dtype, terms.size)

    def finish(value: Expr) -> Expr:
        return value / terms.size if op.kind == "mean" else value

    if firsts.strides[-1:] == (1,):
        planes = input.view(terms.shape + firsts.shape, terms.strides + firsts.strides)
        lanes = k.lanes(out, firsts)
        for row in rows_of_totals(k, out, total, terms.size, lambda _, x: finish(x), lanes):
            for term in loop_nest(terms.shape):
                line = planes.at(*term, *row.position)
                for column in row.columns():
                    addend = read(line, [column], lanes)
                    row.totals[column] = total.combine(row.total(column), addend)
    else:
        input = input.view(firsts.shape + terms.shape, firsts.strides + terms.strides)
        for position in k.parallel_nest(out.shape, terms.size):
            value = total.over(terms.shape, input.at(*position).__getitem__)
            out[position] = finish(value).cast(out.dtype)


@kernel
def arg_reduce(op: graph.ArgReduce, k: Kernel, input: Buffer, out: Buffer) -> None:
    lines, out = permuted(around(input, op.axis), [0, 2, 1]), around(out, op.axis)
    *positions, length = lines.shape

    def best_of(line: Buffer) -> Expr:
        def step(i: Int, state: tuple[Expr, Expr]) -> tuple[Expr, Expr]:
            (best, found), x = state, line[i]
            better = x > best if op.kind == "max" else x < best
            if x.is_float:
                better |= x.differs(x) & best.equals(best)
            here = i.cast(np.int64) if isinstance(i, Index) else i
            return select(better, x, best), select(better, here, found)

        return accumulate(1, length, (line[0], constant(0, np.int64)), step)[1]

    for before, after in k.parallel_nest(positions, 4 * length):
        out[before, 0, after] = best_of(lines.at(before, after))


@kernel
def scan(op: graph.Scan, k: Kernel, input: Buffer, out: Buffer) -> None:
    lines, results = (permuted(around(b, op.axis), [0, 2, 1]) for b in (input, out))
    *positions, length = lines.shape
    total = Total.of(op.kind, input.dtype)

    def scan_line(line: Buffer, result: Buffer) -> None:
        def step(i: Int, so_far: Expr) -> Expr:
            so_far = total.combine(so_far, line[i])
            result[i] = so_far.cast(out.dtype)
            return so_far

        accumulate(0, length, total.identity(), step)

    for position in k.parallel_nest(positions, 4 * length):
        scan_line(lines.at(*position), results.at(*position))
