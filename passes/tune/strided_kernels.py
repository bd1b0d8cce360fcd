"""The kernels of attention, and of products of two computed matrices."""

from collections.abc import Iterator
from functools import partial
from math import inf, prod

import numpy as np

from optpy.dialects.graph import StridedAttention, StridedMatmul, View
from optpy.passes.arithmetic import ceil_div
from optpy.passes.codegen.elementwise import emit
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import (
    Buffer,
    Expr,
    Int,
    accumulate,
    clamp,
    constant,
    fma,
    loop,
    loop_nest,
    select,
    smallest,
    when,
)
from optpy.passes.loops.maths import exp_of_negative
from optpy.passes.loops.views import transposed
from optpy.passes.tune.copying import copy
from optpy.passes.tune.epilogue import Epilogue
from optpy.passes.tune.tile import Split, Sums, Tile, multiply

# A block of rows is at least this high, so that it repays the packing of each panel.
FEWEST_BLOCK_ROWS = 96
# With fewer rows or columns than this, packing would cost more than the product.
THIN = 4


def _viewed(buffer: Buffer, view: View) -> Buffer:
    return buffer.view(view.shape, view.strides, view.offset)


def _rows(matrix: Buffer, first: Int, count: int) -> Buffer:
    return matrix.view([count, matrix.shape[1]], matrix.strides, first * matrix.strides[0])


def _products(left: Buffer, panel: Buffer, tile: Tile) -> Iterator[tuple[Int, int, Expr]]:
    """Builds its body for each vector of `left @ panel`, with its row and column."""
    split = Split(left.shape[0], tile.rows)
    for part in loop(0, split.parts):
        for height in split.sizes(part):
            sums = multiply(_rows(left, split.start(part), height), panel, tile.lanes)
            for row, vectors in enumerate(sums):
                for vector, total in enumerate(vectors):
                    yield split.start(part) + row, vector * tile.lanes, total


@kernel
def strided_attention(
    op: StridedAttention,
    k: Kernel,
    query: Buffer,
    key: Buffer,
    value: Buffer,
    mask: Buffer | None,
    visible: Buffer | None,
    out: Buffer,
) -> None:
    """Works on transposes, a query to a lane: no sum crosses lanes, and keys need no packing."""
    query, key, value = map(_viewed, (query, key, value), op.views)
    (*batch, queries, depth), (keys, width) = query.shape, value.shape[-2:]
    out = out.view([*batch, queries, width], [out.strides[i] for i in np.argsort(op.perm)])
    tile = Tile(op.rows, op.columns, op.lanes)
    asked, scores, mixed = (
        k.scratch([rows, tile.columns], np.float32, per_thread=True)
        for rows in (depth, keys, width)
    )
    k.work += prod(batch) * queries * keys * (depth + width)

    for *head, panel in k.parallel_grid(*batch, ceil_div(queries, tile.columns)):
        # The last panel overlaps the one before it, and gives the same results there.
        first = smallest(panel * tile.columns, queries - tile.columns)
        chosen = _rows(query.at(*head), first, tile.columns)
        copy(transposed(chosen), asked, tile.lanes, lambda x: x * op.scale)
        for row, column, score in _products(key.at(*head), asked, tile):
            place = *head, first + column, row
            if visible is not None:
                seen = _by_query(_viewed(visible, op.views[-1]), place, tile.lanes)
                score = select(seen > 0, score, 0)
            if mask is not None:
                score += _by_query(_viewed(mask, op.views[3]), place, tile.lanes)
            scores[row, column] = score
        factors = _exponentiate_columns(scores, tile.lanes)
        if op.zero_nan:
            factors = {c: _zero_where_nan(scores, c, f, tile.lanes) for c, f in factors.items()}
        for row, column, total in _products(transposed(value.at(*head)), scores, tile):
            mixed[row, column] = total * factors[column]
        copy(transposed(mixed), _rows(out.at(*head), first, tile.columns), tile.lanes)


def _by_query(mask: Buffer, place: tuple[Int, ...], lanes: int) -> Expr:
    matrix = mask.at(*place[:-2])
    return matrix.load(place[-2:], lanes) if matrix.strides[0] else matrix[place[-2:]]


def _zero_where_nan(powers: Buffer, column: int, factor: Expr, lanes: int) -> Expr:
    """Clears the queries whose softmax is NaN, which their factor tells, and returns the factor."""
    defined, total = factor.equals(factor), factor.reduce("add")
    for _ in when(total.differs(total)):
        for row in loop(0, powers.shape[0]):
            powers[row, column] = select(defined, powers.load((row, column), lanes), 0)
    return select(defined, factor, 0)


def _exponentiate_columns(scores: Buffer, lanes: int) -> dict[int, Expr]:
    """Softmax down each column, in place, but for the division: returns the factors."""
    height, columns = scores.shape[0], range(0, scores.shape[1], lanes)

    def raise_tops(row: Int, tops: list[Expr]) -> list[Expr]:
        return [clamp(t, scores.load((row, c), lanes)) for c, t in zip(columns, tops, strict=True)]

    def add_powers(row: Int, totals: list[Expr]) -> list[Expr]:
        lowered = (scores.load((row, c), lanes) - t for c, t in zip(columns, tops, strict=True))
        powers = list(map(exp_of_negative, lowered))
        for column, power in zip(columns, powers, strict=True):
            scores[row, column] = power
        return [total + power for total, power in zip(totals, powers, strict=True)]

    tops = accumulate(0, height, [constant(-inf, np.float32, lanes)] * len(columns), raise_tops)
    totals = accumulate(0, height, [constant(0, np.float32, lanes)] * len(columns), add_powers)
    return {column: 1 / total for column, total in zip(columns, totals, strict=True)}


@kernel
def strided_matmul(
    op: StridedMatmul, k: Kernel, input: Buffer, extras: list[Buffer], rhs: Buffer, out: Buffer
) -> None:
    lhs, rhs = _viewed(input, op.input_view), _viewed(rhs, op.rhs_view)
    (*batch, height, depth), width = lhs.shape, rhs.shape[-1]
    tile = Tile(op.rows, op.columns, op.lanes)
    epilogue = Epilogue(op.epilogue, extras, width, tile)
    if min(height, width) < THIN and lhs.strides[-1] == rhs.strides[-2] == 1:
        _dot_products(k, lhs, rhs, epilogue, out)
        return
    split = Split(height, tile.rows)
    # A block of the left side stays in the second-level cache while every panel passes over it.
    block_rows = max(FEWEST_BLOCK_ROWS, k.target.l2 // (8 * depth))
    blocks = Split(split.parts, ceil_div(block_rows, tile.rows))
    in_place = split.parts == 1 and rhs.strides[-1] == 1 and not epilogue.ragged
    packed = None if in_place else k.scratch([depth, tile.columns], np.float32, per_thread=True)
    k.work += out.size * depth

    for *head, block, panel in k.parallel_grid(*batch, blocks.parts, ceil_div(width, tile.columns)):
        weights = _panel(rhs.at(*head), panel, tile, packed)
        top = sum(i * stride for i, stride in zip(head, out.strides, strict=False)) // width
        for part in loop(*blocks.span(block)):
            compute = partial(_tile_sums, lhs.at(*head), split.start(part), weights, tile.lanes)
            corner = top + split.start(part), panel * tile.columns
            epilogue.finish(split, part, compute, corner, partial(epilogue.store, out))


def _tile_sums(left: Buffer, first: Int, panel: Buffer, lanes: int, height: int) -> Sums:
    return multiply(_rows(left, first, height), panel, lanes)


def _panel(matrix: Buffer, number: Int, tile: Tile, packed: Buffer | None) -> Buffer:
    """Some columns of `matrix`, copied into `packed` if that is given, and filled with zeros."""
    depth, width = matrix.shape
    whole, rest = divmod(width, tile.columns)

    def columns(count: int) -> Buffer:
        return transposed(_rows(transposed(matrix), number * tile.columns, count))

    if packed is None:
        return columns(tile.columns)
    for _ in when(not rest or (whole > 0 and number < whole)):
        copy(columns(tile.columns), packed, tile.lanes)
    for _ in when(rest > 0 and number >= whole):
        for (vector,) in loop_nest([packed.size // tile.lanes]):
            packed.flat()[vector * tile.lanes] = constant(0, np.float32, tile.lanes)
        copy(columns(rest), packed.view([depth, rest], packed.strides), tile.lanes)
    return packed


def _dot_products(k: Kernel, lhs: Buffer, rhs: Buffer, epilogue: Epilogue, out: Buffer) -> None:
    depth = lhs.shape[-1]
    for *head, row, column in k.parallel_nest(out.shape, cost=depth):
        left, right = lhs.at(*head, row), transposed(rhs.at(*head)).at(column)
        place = (*head, row, column)
        extras = [
            extra.view(out.shape)[place] if extra.size == out.size else extra.flat()[column]
            for extra in epilogue.extras
        ]
        out[place] = emit(epilogue.expression, [_dot(left, right, epilogue.tile.lanes), *extras])


def _dot(left: Buffer, right: Buffer, lanes: int) -> Expr:
    total, done = constant(0, np.float32), 0
    # Four registers at a time hide the latency of each sum; narrower steps take the rest.
    for width in (4 * lanes, lanes):
        stop = left.size // width * width

        def step(i: Int, sums: Expr, width: int = width) -> Expr:
            return fma(left.load(i, width), right.load(i, width), sums)

        if stop > done:
            zeros = constant(0, np.float32, width)
            total, done = total + accumulate(done, stop, zeros, step, width).reduce("add"), stop
    return accumulate(done, left.size, total, lambda i, t: fma(left[i], right[i], t))
