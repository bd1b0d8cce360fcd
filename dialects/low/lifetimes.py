"""Activations, and the checks on what happens to a buffer over time."""

from functools import cmp_to_key

from optpy import Result, Value, require, result
from optpy.bindings import ir
from optpy.define.verifier import OtherOpError
from optpy.dialects.low.base import Dealloc, Instruction, LowOp, View, place_of, require_buffer
from optpy.dialects.low.ranges import Ranges

ALIGNMENT = 64

_Use = tuple[ir.OpView, int, Value]  # an op, an operand's number, and that operand


class Alloc(LowOp, name="alloc"):
    """Starts the life of an activation, which holds nothing until an instruction writes to it.

    `arena_offset` is where `low-plan-memory` has put it, in bytes.
    """

    arena_offset: int | None = None
    result: Result = result()

    def check(self) -> None:
        with self.context, self.location:
            require_buffer(self.result)
        offset = self.arena_offset or 0
        require(offset >= 0 and offset % ALIGNMENT == 0, f"needs an offset aligned to {ALIGNMENT}")
        check_history(self.result)


def check_history(root: Value) -> Ranges:
    """Checks that no byte of `root` is read before it is written, or used after its dealloc.

    Returns the bytes that are written.
    """
    written = Ranges()
    freed = False
    for op, number, buffer in _uses_in_order(root):
        if freed:
            raise OtherOpError("uses a buffer after its dealloc", op)
        if isinstance(op, Dealloc):
            freed = True
        elif not isinstance(op, Instruction) or number < op.output_count:
            written.add(place_of(buffer).span)
        elif not written.covers(place_of(buffer).span):
            raise OtherOpError(f"reads operand {number} before it is written", op)
    return written


def _uses_in_order(root: Value) -> list[_Use]:
    """Each use of `root` or of a view of it. Within an instruction, the reads come first."""
    block = root.owner if isinstance(root.owner, ir.Block) else root.owner.operation.block
    uses: list[_Use] = []
    pending = [root]
    while pending:
        buffer = pending.pop()
        for use in buffer.uses:
            op = use.owner
            if isinstance(op, View):
                pending.append(op.result)
            elif op.operation.block == block:
                uses.append((op, use.operand_number, buffer))
            else:
                raise OtherOpError("uses a buffer of another block", op)
    return sorted(uses, key=cmp_to_key(_compare))


def _compare(a: _Use, b: _Use) -> int:
    return b[1] - a[1] if a[0] == b[0] else -1 if a[0].is_before_in_block(b[0]) else 1
