"""Edits of control flow: branches between blocks, and ops with regions."""

from collections.abc import Sequence

from optpy.bindings import ir
from optpy.reducer.functions import is_symbol, is_used
from optpy.reducer.stand_ins import StandIns, discard, placeholder, replace_uses
from optpy.rewriting.editing import before, erase, walk

_JUMPS = ("cf.br", "llvm.br")


def branches(root: ir.Operation) -> list[tuple[ir.OpView, int]]:
    """Each way out of each op that has a choice."""
    choices = [op for op in walk(root) if len(op.successors) > 1]
    return [(op, number) for op in choices for number in range(len(op.successors))]


def take_branches(places: Sequence[tuple[ir.OpView, int]]) -> None:
    """Makes the last of them the only way out, and drops the blocks that nothing then leads to."""
    op, number = places[-1]
    target, region = op.successors[number], op.operation.block.region
    jump = "llvm.br" if op.operation.name.startswith("llvm.") else "cf.br"
    by_type = {value.type: value for value in op.operands}
    kinds = [argument.type for argument in target.arguments]
    values = [by_type[kind] if kind in by_type else placeholder(kind, op) for kind in kinds]
    with before(op):
        ir.Operation.create(jump, operands=values, successors=[target])
    erase(op)
    reached, pending = {region.blocks[0]}, [region.blocks[0]]
    while pending:
        new = [block for block in pending.pop().successors if block not in reached]
        reached.update(new)
        pending += new
    discard(blocks=[block for block in region if block not in reached])


def jumps(root: ir.Operation) -> list[ir.OpView]:
    """Those that are the only way into their target."""
    found = (op for op in walk(root) if op.operation.name in _JUMPS)
    return [op for op in found if len(op.successors[0].predecessors) == 1]


def merge(chosen: Sequence[ir.OpView]) -> None:
    for jump in chosen:
        # A block that was got from an op dies with it, so the target is asked of its own ops.
        block, target = jump.operation.block, jump.successors[0].operations[0].operation.block
        if block != target:
            replace_uses(list(target.arguments), list(jump.operands))
            erase(jump)
            for op in list(target):
                block.append(op)
            discard(blocks=[target])


def bodies(root: ir.Operation) -> list[ir.Block]:
    """The only blocks of the regions of loops, conditionals and the like."""
    owners = [op for op in walk(root)[1:] if not is_symbol(op)]
    return [region.blocks[0] for op in owners for region in op.regions if len(region.blocks) == 1]


def unwrap(chosen: Sequence[ir.Block]) -> None:
    """Puts the last of them in the place of its op, to run once."""
    block = chosen[-1]
    op, inner = block.owner, list(block)
    is_terminated = inner and inner[-1].operation.has_trait(ir.IsTerminatorTrait)
    yielded = list(inner.pop().operands) if is_terminated else []
    for moved in inner:
        moved.move_before(op)
    stand_ins, first = StandIns(op), inner[0] if inner else op
    if [value.type for value in yielded] == list(op.results.types):
        replace_uses(list(op.results), yielded)
    for value in [*block.arguments, *op.results]:
        if is_used(value):
            stand_ins.replace(value, first)
    stand_ins.commit()
    erase(op)
