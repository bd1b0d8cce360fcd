"""A small language for writing loop nests, which builds `scf`, `arith`, `memref` and `vector` ops.

    with scope():
        a, b, out = map(Buffer, function.arguments)
        for row in loop(0, rows):
            out[row] = accumulate(0, depth, constant(0, out.dtype),
                                  lambda k, total: fma(a[row, k], b[k], total))

Everything is built at the current insertion point and location.
"""

from optpy.passes.loops.control import accumulate, as_written, choose, loop, loop_nest, when
from optpy.passes.loops.emit import scope
from optpy.passes.loops.index import Index, Int, index_value, inside, largest, smallest, unravel
from optpy.passes.loops.memory import Buffer, row_major_strides, stack_buffer
from optpy.passes.loops.values import (
    Expr,
    Operand,
    call_math,
    clamp,
    constant,
    fma,
    maximum,
    minimum,
    select,
)

__all__ = [
    "Buffer",
    "Expr",
    "Index",
    "Int",
    "Operand",
    "accumulate",
    "as_written",
    "call_math",
    "choose",
    "clamp",
    "constant",
    "fma",
    "index_value",
    "inside",
    "largest",
    "loop",
    "loop_nest",
    "maximum",
    "minimum",
    "row_major_strides",
    "scope",
    "select",
    "smallest",
    "stack_buffer",
    "unravel",
    "when",
]
