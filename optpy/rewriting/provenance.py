"""Carries the locations of replaced ops over to the ops that replace them."""

from collections.abc import Sequence

from optpy.bindings import ir
from optpy.locations import fuse


def inherit_locations(root: ir.OpView, replacement: Sequence[ir.Value]) -> None:
    """Adds to the new ops behind `replacement` the locations of the ops that die with `root`."""
    dying = _dying_with(root, replacement)
    if len(dying) == 1:
        return
    own = root.location
    fused = fuse(op.location for op in reversed(dying))
    if fused == own:
        return
    inputs = {operand for op in dying for operand in op.operands}
    pending = list(replacement)
    while pending:
        value = pending.pop()
        op = value.owner
        # A new op was built at the root's location, unless the rule chose another.
        if value not in inputs and not isinstance(op, ir.Block) and op.location == own:
            op.location = fused
            pending += op.operands


def _dying_with(root: ir.OpView, replacement: Sequence[ir.Value]) -> list[ir.OpView]:
    """`root`, then the producers that nothing else uses. Constants name no layer, so not those."""
    dying, members = [root], {root}
    for op in dying:
        for operand in op.operands:
            for use in operand.uses:
                if use.owner not in members:
                    break
            else:
                source = operand.owner
                if isinstance(source, ir.Block) or source in members or operand in replacement:
                    continue
                if len(source.operands) and len(source.results) == 1:
                    dying.append(source)
                    members.add(source)
    return dying
