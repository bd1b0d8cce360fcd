"""Tells MLIR which Python ops are free of effects."""

from optpy.bindings import ir
from optpy.define.ops import Op
from optpy.define.schema import types_of
from optpy.define.traits import Pure, Terminator


def attach_purity(name: str, has_regions: bool) -> None:
    """Makes the op `name` pure. With regions, it is pure only while all that is in them is."""

    class Effects(ir.MemoryEffectsOpInterface):  # type: ignore[misc]
        @staticmethod
        def get_effects(op: ir.OpView, effects: ir.MemoryEffectInstancesList) -> None:
            if has_regions and not _holds_only_pure_ops(op):
                effects.append(ir.MemoryEffect.Read)
                effects.append(ir.MemoryEffect.Write)

    class Speculation(ir.ConditionallySpeculatable):  # type: ignore[misc]
        @staticmethod
        def get_speculatability(op: ir.OpView) -> ir.Speculatability:
            if has_regions and not _holds_only_pure_ops(op):
                return ir.Speculatability.NotSpeculatable
            return ir.Speculatability.Speculatable

    Effects.attach(name)
    Speculation.attach(name)


def _holds_only_pure_ops(root: ir.OpView) -> bool:
    pending = [root]
    while pending:
        for region in pending.pop().regions:
            for block in region.blocks:
                inner = list(block.operations)
                if not all(map(_has_no_effect_itself, inner)):
                    return False
                pending += inner
    return True


def _has_no_effect_itself(op: ir.OpView) -> bool:
    if isinstance(op, Op):
        return bool(op.schema.traits & {Pure, Terminator})
    # The bindings cannot list a native op's effects. One that can be speculated and is handed
    # no buffer has none; any other is taken to have some.
    if any(isinstance(t, ir.MemRefType | ir.UnrankedMemRefType) for t in types_of(op.operands)):
        return False
    try:
        speculatability = ir.ConditionallySpeculatable(op).getSpeculatability()
    except ValueError:
        return False
    return bool(speculatability != ir.Speculatability.NotSpeculatable)
