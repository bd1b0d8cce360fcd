"""Values to take the place of those whose ops are removed, and the removal itself."""

from collections.abc import Sequence

from optpy.bindings import ir
from optpy.pipeline.standalone import symbol_key
from optpy.reducer.functions import Signature, referenced, top_of
from optpy.rewriting.editing import before


class StandIns:
    """Gathers the values for one edit, so that each function's signature changes once."""

    def __init__(self, near: ir.OpView) -> None:
        self._called = referenced(top_of(near))
        self._wanted: list[tuple[ir.OpView, list[ir.Value]]] = []

    def free_function(self, op: ir.OpView) -> ir.OpView | None:
        """The function around `op`, if nothing refers to it, so that its signature may change."""
        owner = op.operation.parent
        while owner is not None and not owner.has_trait(ir.IsIsolatedFromAboveTrait):
            owner = owner.parent
        is_free = owner and owner.name == "func.func" and symbol_key(owner) not in self._called
        return owner.opview if owner and is_free else None

    def replace(self, value: ir.Value, at: ir.OpView) -> None:
        """Takes over the uses of `value`, by the end of `commit`. `at` comes before them all."""
        function = self.free_function(at)
        if function is None:
            value.replace_all_uses_with(placeholder(value.type, at))
        elif self._wanted and self._wanted[-1][0] == function:
            self._wanted[-1][1].append(value)
        else:
            self._wanted.append((function, [value]))

    def commit(self) -> None:
        for function, values in self._wanted:
            arguments = Signature(function).add_arguments(values)
            replace_uses(values, arguments)
        self._wanted = []


def replace_uses(old: Sequence[ir.Value], new: Sequence[ir.Value]) -> None:
    for value, replacement in zip(old, new, strict=True):
        value.replace_all_uses_with(replacement)


def discard(ops: Sequence[ir.OpView] = (), blocks: Sequence[ir.Block] = ()) -> None:
    """Erases ops and blocks that may use each other in any order, and that nothing else uses."""
    holder = ir.Operation.create("scf.execute_region", regions=1, ip=False)
    body = holder.regions[0].blocks.append()
    for op in ops:
        body.append(op)
    for block in blocks:
        block.append_to(holder.regions[0])
    holder.erase()


def placeholder(kind: ir.Type, at: ir.OpView) -> ir.Value:
    """A new value before `at`: one that can be run if the type allows, and valid in any case."""
    with before(at):
        if (one := _one(kind)) is not None:
            return ir.Operation.create("arith.constant", [kind], attributes={"value": one}).result
        if isinstance(kind, ir.MemRefType) and kind.has_static_shape:
            sizes = {"operandSegmentSizes": ir.DenseI32ArrayAttr.get([0, 0])}
            if isinstance(kind.layout, ir.AffineMapAttr):
                return ir.Operation.create("memref.alloc", [kind], attributes=sizes).result
        is_llvm = str(kind).startswith("!llvm.")
        name = "llvm.mlir.zero" if is_llvm else "builtin.unrealized_conversion_cast"
        return ir.Operation.create(name, [kind]).result


def _one(kind: ir.Type) -> ir.Attribute | None:
    """Unlike zero, it is fit to be a divisor or a step."""
    if isinstance(kind, ir.RankedTensorType | ir.VectorType) and kind.has_static_shape:
        element = _one(kind.element_type)
        return None if element is None else ir.DenseElementsAttr.get_splat(kind, element)
    if isinstance(kind, ir.IndexType) or (isinstance(kind, ir.IntegerType) and kind.is_signless):
        return ir.IntegerAttr.get(kind, 1)
    return ir.FloatAttr.get(kind, 1.0) if isinstance(kind, ir.FloatType) else None
