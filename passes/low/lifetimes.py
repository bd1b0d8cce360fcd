"""Makes every activation live for as short a time as it can."""

from collections import defaultdict

from optpy import Value, after, producer
from optpy.bindings import ir
from optpy.dialects import low
from optpy.passes.low.buffers import Buffers, LowPass, Storage


class TightenLifetimes(LowPass, name="low-tighten-lifetimes"):
    """Moves each alloc, weight and view to just before its first use, and deallocs after the last."""

    def rewrite(self, buffers: Buffers) -> bool:
        given = list(buffers.block)
        dying: dict[int, list[Storage]] = defaultdict(list)
        for storage in buffers.activations():
            dying[storage.last_use].append(storage)
        order: dict[ir.OpView, None] = {}
        for time, instruction in buffers.instructions:
            for buffer in instruction.operands:
                order |= dict.fromkeys(_definitions(buffer, order))
            order[instruction] = None
            for storage in dying[time]:
                order[storage.dealloc or _new_dealloc(storage, instruction)] = None
        # What no instruction uses is dropped, since it may now follow its source's dealloc.
        *body, end = given
        if body == list(order):
            return False
        for op in order:
            op.move_before(end)
        for op in reversed(body):
            if op not in order:
                op.erase()
        return True


def _definitions(buffer: Value, placed: dict[ir.OpView, None]) -> list[ir.OpView]:
    """The ops that `buffer` comes from and that have no place yet, the first first."""
    chain = []
    while (op := producer(buffer, low.LowOp)) and op not in placed:
        chain.append(op)
        if not isinstance(op, low.View):
            break
        buffer = op.source
    return chain[::-1]


def _new_dealloc(storage: Storage, last_user: low.Instruction) -> low.Dealloc:
    with after(last_user), storage.root.location:
        return low.Dealloc(storage.root)
