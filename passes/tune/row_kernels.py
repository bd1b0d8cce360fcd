"""The kernels of layer norm and softmax."""

from collections.abc import Callable, Iterator
from functools import reduce
from math import inf
from operator import add

from optpy.dialects.graph import RowNorm, RowSoftmax
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import (
    Buffer,
    Expr,
    Int,
    accumulate,
    call_math,
    clamp,
    constant,
    fma,
    loop,
)
from optpy.passes.loops.maths import exp_of_negative

# Independent partial results, which hide the latency of each addition.
CHAINS = 4


def _fold(row: Buffer, lanes: int, start: float, step: Callable[[Expr, Expr], Expr]) -> list[Expr]:
    """Vectors that together hold `step(total, x)` over the whole vectors of `row`."""
    vectors = row.size // lanes
    chains = max(1, min(CHAINS, vectors))

    def advance(first: Int, totals: list[Expr]) -> list[Expr]:
        return [step(t, row.load((first + i) * lanes, lanes)) for i, t in enumerate(totals)]

    rest = vectors % chains
    initial = [constant(start, row.dtype, lanes)] * chains
    totals = accumulate(0, vectors - rest, initial, advance, chains)
    return advance(vectors - rest, totals[:rest]) + totals[rest:]


def _sum(row: Buffer, lanes: int, step: Callable[[Expr, Expr], Expr] = add) -> Expr:
    total = reduce(add, _fold(row, lanes, 0, step)).reduce("add")
    return accumulate(row.size // lanes * lanes, row.size, total, lambda i, t: step(t, row[i]))


def _largest(row: Buffer, lanes: int) -> Expr:
    """Ignores NaN, which reaches the result by another way."""
    top = reduce(clamp, _fold(row, lanes, -inf, clamp)).reduce("maxnumf")
    return accumulate(row.size // lanes * lanes, row.size, top, lambda i, t: clamp(t, row[i]))


def _assign(out: Buffer, lanes: int, function: Callable[..., Expr], *rows: Buffer) -> None:
    whole = out.size // lanes * lanes
    for i in loop(0, whole, lanes):
        out[i] = function(*(row.load(i, lanes) for row in rows))
    for i in loop(whole, out.size):
        out[i] = function(*(row[i] for row in rows))


def _rows(k: Kernel, input: Buffer, out: Buffer) -> Iterator[tuple[Buffer, Buffer]]:
    width = input.shape[-1]
    for (row,) in k.parallel_nest([input.size // width], cost=4 * width):
        yield input.view([width], offset=row * width), out.view([width], offset=row * width)


@kernel
def row_norm(
    op: RowNorm, k: Kernel, input: Buffer, scale: Buffer, bias: Buffer, out: Buffer
) -> None:
    def normalize(row: Buffer, result: Buffer, lanes: int) -> None:
        mean = _sum(row, lanes) / row.size
        # In a second pass, since the mean of the squares loses digits when the mean is large.
        variance = _sum(row, lanes, lambda t, x: fma(x - mean, x - mean, t)) / row.size
        factor = 1 / call_math("sqrt", variance + op.epsilon)
        _assign(result, lanes, lambda x, s, b: fma((x - mean) * factor, s, b), row, scale, bias)

    for row, result in _rows(k, input, out):
        normalize(row, result, k.target.lanes)


@kernel
def row_softmax(op: RowSoftmax, k: Kernel, input: Buffer, out: Buffer) -> None:
    def softmax(row: Buffer, result: Buffer, lanes: int) -> None:
        top = _largest(row, lanes)
        _assign(result, lanes, lambda x: exp_of_negative(x - top), row)
        factor = 1 / _sum(result, lanes)
        _assign(result, lanes, lambda x: x * factor, result)

    for row, result in _rows(k, input, out):
        softmax(row, result, k.target.lanes)
