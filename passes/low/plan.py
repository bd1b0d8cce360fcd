"""The memory plan: where in one arena each activation lies, and when."""

from bisect import bisect_left
from dataclasses import dataclass

from optpy import Error
from optpy.bindings import ir
from optpy.dialects import low
from optpy.dialects.low.ranges import Ranges
from optpy.locations import first_layer
from optpy.passes.arithmetic import round_up
from optpy.passes.low.buffers import Buffers, LowPass
from optpy.passes.low.packing import Block, live_bytes, pack


def aligned(size: int) -> int:
    return round_up(size, low.ALIGNMENT)


@dataclass(frozen=True)
class PlannedBuffer:
    """An activation, which is live from instruction `start` up to and including `end`."""

    layer: str
    type: str
    offset: int
    size: int
    start: int
    end: int


@dataclass(frozen=True)
class MemoryPlan:
    """A function's arena. `steps` names its instructions, and `live` has the bytes live at each."""

    function: str
    buffers: list[PlannedBuffer]
    steps: list[str]
    live: list[int]

    @property
    def arena_bytes(self) -> int:
        return max((buffer.offset + buffer.size for buffer in self.buffers), default=0)

    @property
    def peak_bytes(self) -> int:
        return max(self.live, default=0)

    def __str__(self) -> str:
        arena, peak = self.arena_bytes, self.peak_bytes
        lines = [
            f"Memory plan of @{self.function}: arena {arena:,} bytes, peak live {peak:,} bytes"
            + (f" (+{arena / peak - 1:.1%})" if peak else ""),
            f"{'offset':>13} {'bytes':>13} {'live':>11}  buffer",
        ]
        for b in self.buffers:
            life = f"{b.start}-{b.end}"
            lines.append(f"{b.offset:>13,} {b.size:>13,} {life:>11}  {b.type} {b.layer}".rstrip())
        return "\n".join(lines)


def _blocks(buffers: Buffers) -> list[Block]:
    """The activations, with their lives counted in instructions."""
    times = [time for time, _ in buffers.instructions]
    lives = (
        (storage.size, bisect_left(times, storage.defined), bisect_left(times, storage.freed) - 1)
        for storage in buffers.activations()
    )
    return [Block(size, start, max(start, end)) for size, start, end in lives]


def _packed(buffers: Buffers) -> list[int]:
    return pack([block._replace(size=aligned(block.size)) for block in _blocks(buffers)])


def arena_offsets(buffers: Buffers) -> list[int]:
    """The activations' offsets: those that stand in the IR, or new ones unless all have one."""
    given = [storage.root.owner.arena_offset for storage in buffers.activations()]
    return _packed(buffers) if None in given else given


def checked_offsets(buffers: Buffers) -> list[int]:
    """`arena_offsets`, unless two activations that are in use together would overlap.

    That happens when instructions are moved, by hand or by a pass, after the plan is made.
    """
    offsets, taken = arena_offsets(buffers), Ranges()
    events = [
        (time, ends, range(offset, offset + storage.size), storage)
        for storage, offset in zip(buffers.activations(), offsets, strict=True)
        if storage.last_use >= 0
        for time, ends in ((storage.first_use, False), (storage.last_use, True))
    ]
    for _, ends, span, storage in sorted(events, key=lambda event: event[:2]):
        if ends:
            taken.remove(span)
        elif taken.overlaps(span):
            problem = f"the buffer at arena_offset {span.start} overlaps one that is still in use"
            raise Error(problem, at=storage.root.owner, notes=["run low-plan-memory again"])
        else:
            taken.add(span)
    return offsets


def memory_plan(function: ir.OpView) -> MemoryPlan:
    """The plan of a low function, as plain data."""
    buffers = Buffers(function)
    blocks = _blocks(buffers)
    placed = zip(buffers.activations(), arena_offsets(buffers), blocks, strict=True)
    return MemoryPlan(
        function.attributes["sym_name"].value,
        [
            PlannedBuffer(first_layer(s.root.location), str(s.root.type), at, *block)
            for s, at, block in placed
        ],
        [first_layer(op.location) or op.name for _, op in buffers.instructions],
        live_bytes(blocks, len(buffers.instructions) + 1)[:-1],
    )


class PlanMemory(LowPass, name="low-plan-memory"):
    """Gives each activation an offset in one arena, so that no two live ones overlap."""

    def rewrite(self, buffers: Buffers) -> bool:
        changed = False
        for storage, offset in zip(buffers.activations(), _packed(buffers), strict=True):
            changed |= storage.root.owner.arena_offset != offset
            storage.root.owner.arena_offset = offset
        return changed
