"""Removes instructions that only move a run of bytes, by letting both ends share them."""

from math import prod
from typing import NamedTuple

from optpy import Value, before, erase
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph, low
from optpy.passes.low.buffers import Buffers, LowPass
from optpy.passes.optimize.axes import keeps_order


class Move(NamedTuple):
    """`size` bytes of an operand, from `start` on, go to byte `to` of the result."""

    operand: int
    start: int
    size: int
    to: int


def moves_of(instruction: low.Instruction) -> list[Move]:
    """All that `instruction` does, if that is to move one run of bytes from each input."""
    kind, (out, *inputs) = instruction.node_class, instruction.operands
    size = low.byte_size(out)
    if kind is graph.Concat and prod(shape_of(out)[: instruction.axis]) == 1:
        moves, to = [], 0
        for number, input in enumerate(inputs, 1):
            moves.append(Move(number, 0, low.byte_size(input), to))
            to += moves[-1].size
        return moves
    if kind in (graph.Reshape, low.Identity) or (
        kind is graph.Broadcast and low.byte_size(inputs[0]) == size
    ):
        return [Move(1, 0, size, 0)]
    if kind is graph.Transpose:
        return [Move(1, 0, size, 0)] if keeps_order(shape_of(inputs[0]), instruction.perm) else []
    if kind is graph.Slice and size:
        start, stride, run = 0, dtype_of(out).itemsize, dtype_of(out).itemsize
        axes = zip(instruction.as_node().ranges(), shape_of(inputs[0]), strict=True)
        for taken, extent in reversed(list(axes)):
            if len(taken) > 1 and taken.step * stride != run:
                return []
            start, stride, run = start + taken.start * stride, stride * extent, run * len(taken)
        return [Move(1, start, size, 0)]
    return []


class CopiesToViews(LowPass, name="low-copies-to-views"):
    """Turns copies, reshapes, and contiguous slices and concatenations into views.

    Either the result becomes a view of the source, or whatever made the source writes straight
    into the result. Neither may be written again afterwards.
    """

    def rewrite(self, buffers: Buffers) -> bool:
        removed = 0
        for time, instruction in buffers.instructions:
            moves = moves_of(instruction)
            storage = buffers[instruction.operands[0]].storage
            if not moves or not storage.first_use == storage.last_write == time:
                continue
            if _view_source(buffers, time, instruction, moves) or _write_in_place(
                buffers, time, instruction, moves
            ):
                buffers[instruction.operands[0]].storage.add_location(instruction.location)
                erase(instruction)
                removed += 1
        self.statistics["copies removed"] += removed
        return removed > 0


def _view_source(buffers: Buffers, time: int, copy: low.Instruction, moves: list[Move]) -> bool:
    result, source = buffers[copy.operands[0]], buffers[copy.operands[1]]
    if len(moves) > 1 or not result.is_whole_activation or source.storage.last_write >= time:
        return False
    result.storage.last_write = -1
    buffers.merge(result.storage, source.within(moves[0].start, moves[0].size))
    return True


def _write_in_place(buffers: Buffers, time: int, copy: low.Instruction, moves: list[Move]) -> bool:
    result = buffers[copy.operands[0]]

    def can_move(source: Value, move: Move) -> bool:
        part = buffers[source]
        whole = part.is_whole_activation and move.size == len(part.span)
        return whole and part.storage.last_write < time

    if not any(can_move(copy.operands[move.operand], move) for move in moves):
        return False
    for move in moves:
        source, destination = copy.operands[move.operand], result.within(move.to, move.size)
        if can_move(source, move):
            buffers.merge(buffers[source].storage, destination)
        elif move.size:
            with before(copy):
                low.build_instruction(low.Copy, [buffers.view(destination, source.type)], [source])
    return True
