"""The search: each kind of edit on ever smaller shares of the places where it applies."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from optpy.bindings import ir
from optpy.constant_store import keys_in
from optpy.errors import Error
from optpy.module import Module
from optpy.op_text import generic_text
from optpy.reducer import blocks, functions, ops
from optpy.rewriting.editing import walk
from optpy.supervisor import Crash, silence, supervised


class Edit(NamedTuple):
    """`places` lists where it applies, and `apply` makes it at some of them. It may leave invalid
    IR, or raise an `Error`: the search then drops the attempt."""

    title: str
    places: Callable[[ir.Operation], Sequence[Any]]
    apply: Callable[[Any], None]


# Whatever removes most comes first, since each test costs less on a smaller module.
EDITS = [
    Edit("dropping functions", functions.symbols, functions.drop_symbols),
    Edit("cutting at buffers", ops.buffer_computations, ops.cut_at_buffers),
    Edit("cutting ops", ops.computations, ops.cut),
    Edit("dropping outputs", functions.results, functions.drop_results),
    Edit("dropping branches", blocks.branches, blocks.take_branches),
    Edit("merging blocks", blocks.jumps, blocks.merge),
    Edit("unwrapping regions", blocks.bodies, blocks.unwrap),
    Edit("bypassing ops", ops.computations, ops.bypass),
    Edit("dropping ops by kind", ops.kinds, ops.drop_kinds),
    Edit("dropping ops", ops.removable, ops.drop),
    Edit("sharing values", ops.shareable, ops.share),
    Edit("dropping arguments", functions.unused_arguments, functions.drop_arguments),
    Edit("flattening constants", ops.large_constants, ops.flatten_constants),
]


class Size(NamedTuple):
    """Each accepted edit lowers it, so the search ends. `ops` leaves out modules and functions."""

    ops: int
    blocks: int
    values: int
    constants: int


class Progress(NamedTuple):
    """The state after a test. `best` has passed one, and has just changed if `improved`."""

    best: Module
    size: Size
    tests: int
    activity: str
    improved: bool


def reduce(
    module: Module,
    interesting: Callable[[Module], bool],
    progress: Callable[[Progress], None] = lambda progress: None,
) -> Module:
    """The smallest valid module to be found that is `interesting`. `module` stays as it is.

    `interesting` gets a copy, which it may change. `progress` is called after each test, so it can
    keep the best result in case the search is interrupted.
    """
    module.verify()
    module.context.prepare_for_building()
    if not interesting(module.clone()):
        raise Error("the input is not interesting itself", at=module.source and module.source.name)
    search = _Search(module, interesting, progress)
    while sum(map(search.sweep, EDITS)):  # one edit may open the way for any other
        pass
    return search.best


class _Search:
    def __init__(
        self,
        module: Module,
        interesting: Callable[[Module], bool],
        progress: Callable[[Progress], None],
    ) -> None:
        self.best, self._size = module.clone(), _measured(module)[0]
        self._interesting, self._progress = interesting, progress
        self._tests = 1
        self._tried: set[bytes] = set()
        progress(Progress(self.best, self._size, self._tests, "starting", improved=True))

    def sweep(self, edit: Edit) -> bool:
        """Tries all places at once, then halves, and so on down to one at a time."""
        start = self._size
        share = count = self._count(edit)
        while share:
            end = count
            while end > 0:  # from the back, where a success does not renumber what is left to try
                first = max(end - share, 0)
                if self._attempt(edit, slice(first, end)):
                    count = self._count(edit)
                end = min(first, count)
            share = 0 if share == 1 else (min(share, count) + 1) // 2
        return self._size < start

    def _count(self, edit: Edit) -> int:
        with self.best.context:
            return len(edit.places(self.best.operation))

    def _attempt(self, edit: Edit, part: slice) -> bool:
        try:  # first in a child, since some of MLIR's verifiers crash on what they should refuse
            size, digest = supervised(_rehearse, self.best, edit, part)
        except (Error, Crash):
            return False
        if size >= self._size or digest in self._tried:
            return False
        self._tried.add(digest)
        self._tests += 1
        candidate = _edited(self.best, edit, part)
        if improved := bool(self._interesting(candidate.clone())):
            self.best, self._size = candidate, size
        self._progress(Progress(self.best, self._size, self._tests, edit.title, improved))
        return improved


def _rehearse(module: Module, edit: Edit, part: slice) -> tuple[Size, bytes]:
    silence()
    candidate = _edited(module, edit, part)
    candidate.verify()
    return _measured(candidate)


def _edited(module: Module, edit: Edit, part: slice) -> Module:
    copy = module.clone()
    with copy.building():
        edit.apply(edit.places(copy.operation)[part])
    return copy


def _measured(module: Module) -> tuple[Size, bytes]:
    """Its size, and a digest of its text."""
    text = generic_text(module.operation)
    every = walk(module.operation)
    all_blocks = [block for op in every for region in op.regions for block in region]
    values = sum(len(op.operands) + len(op.results) for op in every)
    values += sum(len(block.arguments) for block in all_blocks)
    count = sum(not functions.is_symbol(op) for op in every[1:])
    symbols = len(every) - count
    size = Size(count, len(all_blocks) + symbols, values, len(keys_in(text)))
    return size, hashlib.sha256(text).digest()
