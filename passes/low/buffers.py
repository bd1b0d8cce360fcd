"""When each piece of memory in a low function is used, and how one is merged into another."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from optpy import Error, Pass, Value, before, erase
from optpy.arrays import dtype_of
from optpy.bindings import ir
from optpy.dialects import low
from optpy.locations import fuse

NEVER = 1 << 62


@dataclass(eq=False)
class Storage:
    """An activation, a weight or an argument. Times are positions of ops in the function."""

    root: Value
    size: int
    defined: int
    alloc: low.Alloc | None = None
    dealloc: low.Dealloc | None = None
    freed: int = NEVER
    first_use: int = NEVER
    last_use: int = -1
    last_write: int = -1
    merged_into: "Part | None" = None

    def add_location(self, location: ir.Location) -> None:
        """Notes a further layer whose result lies here."""
        fused, owner = fuse([self.root.location, location]), self.root.owner
        if isinstance(owner, ir.Block):
            self.root.set_location(fused)
        else:
            owner.location = fused


class Part(NamedTuple):
    """Some bytes of a storage."""

    storage: Storage
    span: range

    @property
    def is_whole_activation(self) -> bool:
        return self.storage.alloc is not None and len(self.span) == self.storage.size

    def within(self, start: int, size: int) -> "Part":
        return Part(self.storage, range(self.span.start + start, self.span.start + start + size))


class Buffers:
    """The storages and the instructions of a low function."""

    def __init__(self, function: ir.OpView) -> None:
        self.storages: list[Storage] = []
        self.instructions: list[tuple[int, low.Instruction]] = []
        self._parts: dict[Value, Part] = {}
        self._size_of = cache(low.byte_size)  # by type, of which there are few
        self.block = function.regions[0].blocks[0]
        for argument in self.block.arguments:
            self._add(argument, -1)
        for time, op in enumerate(self.block):
            if isinstance(op, low.Instruction):
                self.instructions.append((time, op))
                for number, buffer in enumerate(op.operands):
                    storage = self[buffer].storage
                    storage.first_use, storage.last_use = min(storage.first_use, time), time
                    if number < op.output_count:
                        storage.last_write = time
            elif isinstance(op, low.View):
                start = op.offset * dtype_of(op.result).itemsize
                self._parts[op.result] = self[op.source].within(
                    start, self._size_of(op.result.type)
                )
            elif isinstance(op, low.Dealloc):
                storage = self[op.buffer].storage
                storage.dealloc, storage.freed = op, time
            elif isinstance(op, low.Alloc | low.Weight):
                self._add(op.result, time).alloc = op if isinstance(op, low.Alloc) else None
            elif op.name != "func.return" or len(op.operands):
                message = "a low function holds only low ops, and returns through 'out' arguments"
                raise Error(f"unexpected '{op.name}': {message}", at=op)

    def _add(self, root: Value, time: int) -> Storage:
        self.storages.append(storage := Storage(root, self._size_of(root.type), time))
        self._parts[root] = Part(storage, range(storage.size))
        return storage

    def __getitem__(self, buffer: Value) -> Part:
        part = self._parts[buffer]
        while outer := part.storage.merged_into:
            part = outer.within(part.span.start, len(part.span))
        return part

    def activations(self) -> Iterator[Storage]:
        return (storage for storage in self.storages if storage.alloc)

    def merge(self, old: Storage, part: Part) -> None:
        """Replaces the activation `old` with `part`, whose storage then lives as long as both."""
        assert old.alloc
        new = part.storage
        if new.defined > old.defined:
            new.root.owner.move_before(old.alloc)
            new.defined = old.defined
        if new.alloc:
            new.alloc.arena_offset = None  # any plan was for the shorter life
            if old.freed > new.freed:
                new.dealloc, old.dealloc, new.freed = old.dealloc, new.dealloc, old.freed
                if new.dealloc:
                    new.dealloc.operands[0] = new.root
        if old.dealloc:
            erase(old.dealloc)
        with before(old.alloc):
            old.root.replace_all_uses_with(self.view(part, old.root.type))
        new.add_location(old.root.location)
        erase(old.alloc)
        old.alloc, old.merged_into = None, part
        new.first_use = min(new.first_use, old.first_use)
        new.last_use = max(new.last_use, old.last_use)
        new.last_write = max(new.last_write, old.last_write)

    def view(self, part: Part, kind: ir.Type) -> Value:
        """`part` as a buffer of the given type."""
        root = part.storage.root
        if root.type == kind:
            return root
        offset = part.span.start // dtype_of(kind).itemsize
        view: Value = low.View(root, offset, result_types=[kind]).result
        self._parts[view] = part
        return view


class LowPass(Pass, anchor="func.func"):
    """A pass on low functions, which leaves any other function alone."""

    def run(self, op: ir.OpView) -> bool:
        return low.is_low(op) and self.rewrite(Buffers(op))

    def rewrite(self, buffers: Buffers) -> bool:
        """Returns whether it changed anything."""
        raise NotImplementedError
