"""Removes instructions whose results nobody reads."""

from collections import defaultdict

from optpy import erase
from optpy.dialects import low
from optpy.dialects.low.ranges import Ranges
from optpy.passes.low.buffers import Buffers, LowPass, Storage


class RemoveDeadStores(LowPass, name="low-remove-dead-stores"):
    """Removes each instruction whose result is overwritten or freed unread, and unused buffers."""

    def rewrite(self, buffers: Buffers) -> bool:
        needed: dict[Storage, Ranges] = defaultdict(Ranges)
        for argument in buffers.block.arguments:
            storage, span = buffers[argument]
            needed[storage].add(span)
        removed = 0
        for _, instruction in reversed(buffers.instructions):
            written = [buffers[buffer] for buffer in instruction.output_buffers()]
            if not any(needed[storage].overlaps(span) for storage, span in written):
                erase(instruction)
                removed += 1
                continue
            for storage, span in written:
                needed[storage].remove(span)
            for buffer in instruction.input_buffers():
                storage, span = buffers[buffer]
                needed[storage].add(span)
        self.statistics["instructions removed"] += removed
        return remove_unused_buffers(buffers) or removed > 0


def remove_unused_buffers(buffers: Buffers) -> bool:
    changed = False
    for op in reversed([op for op in buffers.block if len(op.results)]):
        deallocs = []
        for use in op.result.uses:
            if not isinstance(use.owner, low.Dealloc):
                break
            deallocs.append(use.owner)
        else:
            for unused in (*deallocs, op):
                erase(unused)
            changed = True
    return changed
