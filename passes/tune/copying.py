"""Copies between strided matrices, in vectors wherever the strides allow."""

from collections.abc import Callable

from optpy.passes.loops import Buffer, Expr, loop
from optpy.passes.loops.views import transposed


def copy(
    source: Buffer, target: Buffer, lanes: int, change: Callable[[Expr], Expr] = lambda x: x
) -> None:
    """`target[i, j] = change(source[i, j])`."""
    if target.strides[1] != 1:
        source, target = transposed(source), transposed(target)
    height, width = target.shape
    done_rows, done_columns = 0, width // lanes * lanes
    if target.strides[1] == source.strides[1] == 1:
        done_rows = height
        for i in loop(0, done_rows):
            for j in loop(0, done_columns, lanes):
                target[i, j] = change(source.load((i, j), lanes))
    elif target.strides[1] == source.strides[0] == 1:
        done_rows = height // lanes * lanes
        for j in loop(0, done_columns, lanes):
            for i in loop(0, done_rows, lanes):
                square = _transpose([source.load((i, j + n), lanes) for n in range(lanes)])
                for n, vector in enumerate(square):
                    target[i + n, j] = change(vector)
    for top, bottom, left in ((0, done_rows, done_columns), (done_rows, height, 0)):
        for i in loop(top, bottom if left < width else top):
            for j in loop(left, width):
                target[i, j] = change(source[i, j])


def _transpose(square: list[Expr]) -> list[Expr]:
    """Swaps the off-diagonal quarters of ever smaller blocks."""
    lanes = len(square)
    for half in (1 << bit for bit in reversed(range(lanes.bit_length() - 1))):
        upper = [lanes + j - half if j & half else j for j in range(lanes)]
        lower = [lanes + j if j & half else j + half for j in range(lanes)]
        square = [
            square[i & ~half].shuffle(square[i | half], lower if i & half else upper)
            for i in range(lanes)
        ]
    return square
