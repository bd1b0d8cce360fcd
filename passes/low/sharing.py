"""Lets an instruction write its result over an input that dies there."""

from optpy.passes.low.buffers import Buffers, LowPass
from optpy.passes.low.dead_stores import remove_unused_buffers


class ShareBuffers(LowPass, name="low-share-buffers"):
    """Makes instructions work in place, where an input is an activation that is not used again."""

    def rewrite(self, buffers: Buffers) -> bool:
        shared = 0
        for time, instruction in buffers.instructions:
            result = buffers[instruction.operands[0]]
            if not result.is_whole_activation or result.storage.first_use != time:
                continue
            inputs = instruction.input_buffers()
            for input in instruction.overwritable():
                part = buffers[input]
                aliased = any(x != input and buffers[x].storage is part.storage for x in inputs)
                if part.is_whole_activation and part.storage.last_use == time and not aliased:
                    buffers.merge(result.storage, part)
                    instruction.operands[0] = input
                    instruction.access = instruction.expected_access()
                    shared += 1
                    break
        self.statistics["buffers shared"] += shared
        if shared:
            remove_unused_buffers(buffers)
        return shared > 0
