"""Edits that remove ops and values."""

from collections.abc import Sequence

import numpy as np

from optpy.bindings import ir
from optpy.constants import Stored, to_array, to_attribute
from optpy.errors import require
from optpy.reducer.functions import Signature, is_symbol, is_used
from optpy.reducer.stand_ins import StandIns, discard
from optpy.rewriting.editing import erase, replace, users, walk


def removable(root: ir.Operation) -> list[ir.OpView]:
    """In program order, so that an op comes before those within it."""
    return [op for op in walk(root)[1:] if not (is_symbol(op) or _is_terminator(op))]


def computations(root: ir.Operation) -> list[ir.OpView]:
    """Not constants and the like, which go with their last user."""
    return [op for op in removable(root) if not _is_leaf(op)]


def cut(chosen: Sequence[ir.OpView]) -> None:
    """Removes a stretch of a program. What it gave becomes arguments, and what it took, results.

    So the code on both sides stays alive, and a fault in it can still be seen.
    """
    stand_ins = StandIns(chosen[0])
    exposed: list[tuple[ir.OpView, list[ir.Value]]] = []
    for value in _sweep(_remove(chosen, stand_ins, follow=True)):
        function = stand_ins.free_function(value.owner)
        body = function.regions[0].blocks if function else []
        if function and len(body) == 1 and body[0] == value.owner.operation.block:
            if not exposed or exposed[-1][0] != function:
                exposed.append((function, []))
            exposed[-1][1].append(value)
    for function, values in exposed:
        Signature(function).add_results(values)


def buffer_computations(root: ir.Operation) -> list[ir.OpView]:
    """In the bodies of functions that take memrefs."""
    bodies = (op.regions[0].blocks[0] for op in walk(root, "func.func") if op.regions[0].blocks)
    ops = (op for body in bodies if any(map(_is_buffer, body.arguments)) for op in body)
    return [op for op in ops if not (_is_leaf(op) or _is_terminator(op) or _is_sink(op))]


def cut_at_buffers(chosen: Sequence[ir.OpView]) -> None:
    """As `cut`, where data flows through memory. If the stretch was the only user of a memref
    argument, a buffer that it shared with the rest takes over as that input or output."""
    stand_ins = StandIns(chosen[-1])
    function = stand_ins.free_function(chosen[-1])
    require(function, "the signature of a function that is called cannot change")
    chosen = [op for op in chosen if op.operation.parent == function]
    arguments = chosen[0].operation.block.arguments
    in_use = [argument for argument in arguments if _is_buffer(argument) and is_used(argument)]
    taken = _remove(chosen, stand_ins, follow=True)
    buffers = [value for value in taken if _is_buffer(value) and _is_leaf(value.owner)]
    discard([user for value in buffers for user in users(value) if _is_sink(user)])
    shared = [value for value in reversed(buffers) if is_used(value)]
    idle = [argument for argument in in_use if not is_used(argument)]
    for argument, value in zip(idle, shared, strict=False):
        Signature(function).repurpose(argument, value)
    _sweep(taken)


def drop(chosen: Sequence[ir.OpView]) -> None:
    """Removes these ops and no others. What they gave becomes arguments."""
    _remove(chosen, StandIns(chosen[0]), follow=False)


def kinds(root: ir.Operation) -> list[list[ir.OpView]]:
    """Some ops are valid only if all of their kind are there, or none."""
    groups: dict[str, list[ir.OpView]] = {}
    for op in removable(root):
        if not op.regions:
            groups.setdefault(op.operation.name, []).append(op)
    return [group for group in groups.values() if len(group) > 1]


def drop_kinds(groups: Sequence[list[ir.OpView]]) -> None:
    drop([op for group in groups for op in group])


def bypass(chosen: Sequence[ir.OpView]) -> None:
    """Replaces each op that has them by its own operands of the results' types."""
    flat = [op for op in chosen if op.results and not op.regions]
    taken = _taken_by(flat)
    for op in flat:
        by_type = {value.type: value for value in reversed(list(op.operands))}
        if all(result.type in by_type for result in op.results):
            replace(op, [by_type[result.type] for result in op.results])
    _sweep(taken)


def shareable(root: ir.Operation) -> list[tuple[ir.OpView, ir.OpView]]:
    """Pairs of neighbouring constants of one type in one block, both ways round."""
    pairs = []
    for block in (block for op in walk(root) for region in op.regions for block in region):
        latest: dict[ir.Type, ir.OpView] = {}
        for op in block:
            if _is_leaf(op) and len(op.results) == 1:
                if earlier := latest.get(op.result.type):
                    pairs += [(earlier, op), (op, earlier)]
                latest[op.result.type] = op
    return pairs


def share(pairs: Sequence[tuple[ir.OpView, ir.OpView]]) -> None:
    """Lets the second of each pair serve for the first too. One pair is enough to try at a time."""
    dropped, kept = pairs[-1]
    if dropped.is_before_in_block(kept):
        kept.move_before(dropped)
    replace(dropped, kept)


def large_constants(root: ir.Operation) -> list[tuple[ir.OpView, str]]:
    named = ((op, name) for op in walk(root) for name in op.attributes)
    return [(op, name) for op, name in named if isinstance(op.attributes[name], Stored)]


def flatten_constants(places: Sequence[tuple[ir.OpView, str]]) -> None:
    """Fills each with its first element, which then prints as one number."""
    for op, name in places:
        array = to_array(op.attributes[name])
        op.attributes[name] = to_attribute(np.broadcast_to(array.flat[0], array.shape))


def _is_terminator(op: ir.OpView) -> bool:
    return bool(op.operation.has_trait(ir.IsTerminatorTrait) or len(op.successors))


def _is_leaf(op: ir.OpView) -> bool:
    return bool(op.results and not (op.operands or op.regions))


def _remove(chosen: Sequence[ir.OpView], stand_ins: StandIns, follow: bool) -> list[ir.Value]:
    """Gives the results of other ops that they used. With `follow`, any op that only consumes one
    of their results goes too, as a deallocation does."""
    outermost = _outermost(chosen)
    gone = [inner for op in outermost for inner in walk(op)]
    taken, doomed = _taken_by(gone), set(gone)
    followers = []
    needed = []
    for op in outermost:
        for result in op.results:
            survivors = [user for user in users(result) if user not in doomed]
            sinks = [user for user in survivors if follow and _is_sink(user)]
            followers += sinks
            needed += [(result, op)] * (len(survivors) > len(sinks))
    for result, op in needed:
        stand_ins.replace(result, op)
    stand_ins.commit()
    discard([*outermost, *followers])
    return taken


def _taken_by(ops: Sequence[ir.OpView]) -> list[ir.Value]:
    """The results of other ops that these use."""
    own = {result for op in ops for result in op.results}
    used = dict.fromkeys(value for op in ops for value in op.operands)
    return [value for value in used if isinstance(value, ir.OpResult) and value not in own]


def _sweep(values: Sequence[ir.Value]) -> list[ir.Value]:
    """Of `values`, erases the unused constants, and gives the other unused ones."""
    unused = [value for value in values if not is_used(value)]
    leaves = [value for value in unused if _is_leaf(value.owner) and len(value.owner.results) == 1]
    others = set(unused).difference(leaves)
    for value in leaves:
        erase(value.owner)
    return [value for value in unused if value in others]


def _is_buffer(value: ir.Value) -> bool:
    return isinstance(value.type, ir.MemRefType)


def _is_sink(op: ir.OpView) -> bool:
    return len(op.operands) == 1 and not (op.results or op.regions or _is_terminator(op))


def _outermost(chosen: Sequence[ir.OpView]) -> list[ir.OpView]:
    within = {inner for op in chosen if op.regions for inner in walk(op)[1:]}
    return [op for op in chosen if op not in within]
