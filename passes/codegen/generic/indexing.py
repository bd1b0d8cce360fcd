"""The primitives that read or write at computed indices. Every index is checked before its use."""

from collections.abc import Iterator

import numpy as np

from optpy.dialects import graph
from optpy.passes.codegen.generic.sweeps import copy
from optpy.passes.codegen.generic.totals import COMBINE
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import Buffer, Expr, Index, loop, select
from optpy.passes.loops.views import around


def _valid_index(k: Kernel, given: Expr, size: int) -> Iterator[Index]:
    """Runs the body with the index counted from the start, unless it is out of range."""
    given = given.cast(np.int64)
    index = select(given < 0, given + size, given)
    message = f"index {{}} is out of range for an axis of size {size}"
    for _ in k.checked(index.cast(np.uint64) < size, message, given):
        yield Index.of(index)


@kernel
def gather(op: graph.Gather, k: Kernel, input: Buffer, indices: Buffer, out: Buffer) -> None:
    input, out = around(input, op.axis), around(out, op.axis, len(indices.shape))
    *positions, width = out.shape
    for before, pick in k.parallel_nest(positions, width + 4):
        for index in _valid_index(k, indices.flat()[pick], input.shape[1]):
            for after in loop(0, width):
                out[before, pick, after] = input[before, index, after]


@kernel
def scatter(
    op: graph.Scatter, k: Kernel, input: Buffer, indices: Buffer, updates: Buffer, out: Buffer
) -> None:
    if out is not input:
        copy(k, out, input)
    out, updates = around(out, 0).at(0), around(updates, 0).at(0)
    for _ in k.parallel(1):  # updates to one row must come in order
        for update in loop(0, indices.size):
            for row in _valid_index(k, indices[update], out.shape[0]):
                for column in loop(0, out.shape[1]):
                    value = updates[update, column]
                    if op.kind != "replace":
                        value = COMBINE[op.kind](out[row, column], value)
                    out[row, column] = value
