"""Makes every activation live for as short a time as it can."""

from collections import defaultdict

from optpy import Value, after, producer
from optpy.bindings import ir
from optpy.dialects import low
from optpy.passes.low.buffers import Buffers, LowPass, Storage
from optpy.passes.low.dead_stores import remove_unused_buffers


class TightenLifetimes(LowPass, name="low-tighten-lifetimes"):
    """Moves allocs, weights and views to just before their first use, deallocs after the last."""

    def rewrite(self, buffers: Buffers) -> bool:
        changed = remove_unused_buffers(buffers)
        *given, end = buffers.block
        dying: dict[int, list[Storage]] = defaultdict(list)
        for storage in buffers.activations():
            dying[storage.last_use].append(storage)
        order: list[ir.OpView] = []
        placed: set[Value] = set()
        for time, instruction in buffers.instructions:
            for buffer in instruction.operands:
                order += _definitions(buffer, placed)
            order.append(instruction)
            order += [s.dealloc or _new_dealloc(s, instruction) for s in dying[time]]
        if order == given:
            return changed
        for op in order:
            op.move_before(end)
        return True


def _definitions(buffer: Value, placed: set[Value]) -> list[ir.OpView]:
    """The ops that `buffer` comes from and that have no place yet, the first first."""
    chain = []
    while buffer not in placed and (op := producer(buffer, low.LowOp)):
        chain.append(op)
        placed.add(buffer)
        if isinstance(op, low.View):
            buffer = op.source
    return chain[::-1]


def _new_dealloc(storage: Storage, last_user: low.Instruction) -> low.Dealloc:
    with after(last_user), storage.root.location:
        return low.Dealloc(storage.root)
