"""Matrix products, convolutions and pools."""

from collections.abc import Iterator, Sequence
from math import prod

from optpy.dialects import graph
from optpy.passes.codegen.generic.totals import Row, Total, rows_of_totals
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import (
    Buffer,
    Expr,
    Int,
    fma,
    inside,
    largest,
    loop,
    loop_nest,
    smallest,
    when,
)
from optpy.passes.loops.views import broadcast


@kernel
def matmul(op: graph.MatMul, k: Kernel, lhs: Buffer, rhs: Buffer, out: Buffer) -> None:
    *batches, _, width = out.shape
    lhs, rhs = (broadcast(side, [*batches, *side.shape[-2:]]) for side in (lhs, rhs))
    depth, total = lhs.shape[-1], Total.of("sum", out.dtype)

    def dot(row: Buffer, column: Buffer) -> Expr:
        return total.over([depth], lambda i: row[i].cast(total.dtype) * column[i].cast(total.dtype))

    if width == 1:
        for *batch, i, j in k.parallel_nest(out.shape, depth):
            out[*batch, i, j] = dot(lhs.at(*batch, i), rhs.at(*batch).flat()).cast(out.dtype)
        return
    for row in rows_of_totals(k, out, total, depth):
        for step in loop(0, depth):
            factor = lhs[*row.position, step].cast(total.dtype)
            for column in row.columns():
                term = rhs[*row.position[:-1], step, column].cast(total.dtype)
                row.totals[column] = fma(factor, term, row.total(column))


def _taps(
    op: graph.Conv | graph.Pool, image: Buffer, window: Sequence[int], row: Row
) -> Iterator[tuple[tuple[Int, ...], Buffer, Iterator[Int]]]:
    """For each element of the window: what the row's columns meet, and which meet no padding."""
    rank, stride, width = len(window), op.strides[-1], image.shape[-1]
    origin = [*row.position[len(row.position) - rank + 1 :], 0]
    for tap in loop_nest(window):
        axes = zip(origin, op.strides, tap, op.dilations, op.low, strict=True)
        *line, first = (i * step + t * gap - low for i, step, t, gap, low in axes)
        in_image: Expr | bool = True
        for index, size, low, high in zip(line, image.shape, op.low, op.high, strict=False):
            if low or high:
                in_image = _both(in_image, inside(index, size))
        start, stop = row.start, row.stop
        if op.low[-1] or op.high[-1]:
            start = largest(start, (largest(-first, 0) + stride - 1) // stride)
            stop = smallest(stop, (largest(width - first, 0) + stride - 1) // stride)
        for _ in when(in_image):
            yield tap, image.at(*line).view([width], [stride], first), loop(start, stop)


def _both(left: Expr | bool, right: Expr | bool) -> Expr | bool:
    if isinstance(left, bool):
        return left and right
    return (right and left) if isinstance(right, bool) else left & right


@kernel
def conv(
    op: graph.Conv, k: Kernel, input: Buffer, weight: Buffer, bias: Buffer | None, out: Buffer
) -> None:
    filters, channels, *window = weight.shape
    total = Total.of("sum", out.dtype)

    def finish(row: Row, value: Expr) -> Expr:
        return value if bias is None else value + bias[row.position[1]].cast(total.dtype)

    for row in rows_of_totals(k, out, total, channels * prod(window), finish):
        image, filter = row.position[:2]
        first_channel = filter // (filters // op.groups) * channels if op.groups > 1 else 0
        for channel in loop(0, channels):
            plane = input.at(image, first_channel + channel)
            for tap, line, columns in _taps(op, plane, window, row):
                factor = weight[filter, channel, *tap].cast(total.dtype)
                for column in columns:
                    term = line[column].cast(total.dtype)
                    row.totals[column] = fma(factor, term, row.total(column))


@kernel
def pool(op: graph.Pool, k: Kernel, input: Buffer, out: Buffer) -> None:
    total, count = Total.of(op.kind, out.dtype), prod(op.window)

    def finish(row: Row, value: Expr) -> Expr:
        return value / count if op.kind == "mean" else value

    for row in rows_of_totals(k, out, total, count, finish):
        for _, line, columns in _taps(op, input.at(*row.position[:2]), op.window, row):
            for column in columns:
                row.totals[column] = total.combine(row.total(column), line[column])
