"""Tells MLIR which Python ops are free of effects."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from optpy.bindings import ir
from optpy.define.ops import Op
from optpy.define.schema import types_of
from optpy.define.traits import Pure, Terminator

# Whether each op holds only pure ops. A key stands for an op's address, operands, attributes,
# types and location together, so an op that is made where a freed one was does not pass for it.
_known = ContextVar[dict[ir.OpView, bool] | None]("known", default=None)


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


def remembering_effects(root: Any, simplify: Callable[[], bool | None]) -> bool:
    """Calls `simplify`, looking into each region once rather than once for every op around it.

    It is called again if it has erased the last effect of an op that was known to have one. It
    returns `False` for no change, and calls `forget_effects` if it puts an effect into a region.
    """
    changed = False
    while True:
        with _remembering() as known:
            if simplify() is False:
                return changed
        changed = True
        if all(known.values()) or not _has_lost_effects(root, known):
            return True


@contextmanager
def _remembering() -> Iterator[dict[ir.OpView, bool]]:
    known: dict[ir.OpView, bool] = {}
    token = _known.set(known)
    try:
        yield known
    finally:
        _known.reset(token)


def _has_lost_effects(root: Any, known: dict[ir.OpView, bool]) -> bool:
    doubted = []  # found by a walk, since some of the known ops are freed

    def visit(op: ir.Operation) -> ir.WalkResult:
        if len(op.regions) and known.get(op.opview) is False:
            doubted.append(op.opview)
        return ir.WalkResult.ADVANCE

    root.operation.walk(visit)
    with _remembering():
        return any(map(_holds_only_pure_ops, doubted))


def forget_effects() -> None:
    if known := _known.get():
        known.clear()


def _holds_only_pure_ops(root: ir.OpView) -> bool:
    known = {} if (remembered := _known.get()) is None else remembered
    path = [] if root in known else [(root, _children(root))]
    while path:
        op = next(path[-1][1], None)
        if op is None:
            known[path.pop()[0]] = True
        elif not _has_no_effect_itself(op) or (len(op.regions) and known.get(op) is False):
            known.update((holder, False) for holder, _ in path)
            break
        elif len(op.regions) and op not in known:
            path.append((op, _children(op)))
    return known[root]


def _children(op: ir.OpView) -> Iterator[ir.OpView]:
    return (inner for region in op.regions for block in region.blocks for inner in block.operations)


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
