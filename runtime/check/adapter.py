"""Lets NumPy's arrays stand for vectors, bf16 and integers of odd widths."""

from dataclasses import replace

from optpy import Module, Value, at_end, erase
from optpy.bindings import ir
from optpy.passes.codegen.interface import PLAIN_INTERFACE, PlainInterface
from optpy.passes.pipelines import lower
from optpy.upstream import arith, func, memref, ub, vector

ADAPTER, _DECLARATION = "optpy.adapter", "optpy.adapted"


def adapted(interface: PlainInterface) -> PlainInterface:
    """The signature in types that NumPy has."""
    old = interface.type
    inputs, results = (list(map(_ordinary, side)) for side in (old.inputs, old.results))
    return replace(interface, type=ir.FunctionType.get(inputs, results))


def add_adapter(module: Module, callee: str, interface: PlainInterface) -> None:
    """Adds `ADAPTER`, which calls the lowered function `callee` with its values converted."""
    inner, outer = _on_memrefs(interface.type), _on_memrefs(adapted(interface).type)
    with at_end(module.body):
        # `func.call` cannot call an `llvm.func`, but it becomes a call that can.
        declaration = func.FuncOp(_DECLARATION, inner, visibility="private")
        adapter = func.FuncOp(ADAPTER, outer)
        adapter.attributes[PLAIN_INTERFACE] = adapted(interface).to_attribute()
    with at_end(adapter.add_entry_block()):
        arguments = list(map(_narrowed, adapter.arguments, inner.inputs))
        results = func.CallOp(declaration, arguments).results
        for number in interface.written:
            if arguments[number] != adapter.arguments[number]:
                _copy(arguments[number], adapter.arguments[number])
        func.return_(list(map(_widened, results, outer.results)))
    lower(module)
    ir.SymbolTable.replace_all_symbol_uses(_DECLARATION, callee, module.operation)
    erase(ir.SymbolTable(module.operation)[_DECLARATION])


def _ordinary(kind: ir.Type) -> ir.Type:
    is_vector = isinstance(kind, ir.VectorType) and not kind.scalable
    is_shaped = is_vector or isinstance(kind, ir.RankedTensorType | ir.MemRefType)
    element = wider = kind.element_type if is_shaped else kind
    if isinstance(element, ir.BF16Type):
        wider = ir.F32Type.get()
    # In memory, a vector of booleans has a bit for each.
    elif isinstance(element, ir.IntegerType) and (is_vector or element.width > 1):
        bits = next((bits for bits in (8, 16, 32, 64) if bits >= element.width), None)
        wider = ir.IntegerType.get_signless(bits) if bits and element.is_signless else element
    if wider == element and not is_vector:
        return kind
    return ir.MemRefType.get(kind.shape, wider) if is_shaped else wider


def _on_memrefs(signature: ir.FunctionType) -> ir.FunctionType:
    """As `to-llvm` bufferizes it."""

    def buffer(kind: ir.Type) -> ir.Type:
        is_tensor = isinstance(kind, ir.RankedTensorType)
        return ir.MemRefType.get(kind.shape, kind.element_type) if is_tensor else kind

    return ir.FunctionType.get(
        *(list(map(buffer, x)) for x in (signature.inputs, signature.results))
    )


def _narrowed(value: Value, kind: ir.Type) -> Value:
    if value.type == kind:
        return value
    if isinstance(kind, ir.MemRefType):
        copy = _copy_as(value, kind.element_type)
        return copy if copy.type == kind else memref.cast(kind, copy)
    element = kind
    if isinstance(kind, ir.VectorType):
        element, stored = kind.element_type, value.type.element_type
        origin, axes, inside = _whole(kind.rank)
        wide = ir.VectorType.get(kind.shape, stored)
        value = vector.transfer_read(wide, value, origin, axes, ub.poison(stored), inside)
    narrow = arith.truncf if isinstance(element, ir.FloatType) else arith.trunci
    return value if value.type == kind else narrow(kind, value)


def _widened(value: Value, kind: ir.Type) -> Value:
    if value.type == kind:
        return value
    if isinstance(value.type, ir.MemRefType):
        return _copy_as(value, kind.element_type)
    if not isinstance(value.type, ir.VectorType):
        return _extended(value, kind, value.type)
    wide = ir.VectorType.get(kind.shape, kind.element_type)
    value = value if value.type == wide else _extended(value, wide, value.type.element_type)
    buffer = memref.alloc(kind, [], [])
    vector.transfer_write(None, value, buffer, *_whole(kind.rank))
    return buffer


def _extended(value: Value, kind: ir.Type, element: ir.Type) -> Value:
    if isinstance(element, ir.FloatType):
        return arith.extf(kind, value)
    return (arith.extui if element.width == 1 else arith.extsi)(kind, value)


def _whole(rank: int) -> tuple[list[Value], ir.AffineMap, list[bool]]:
    """The indices, the map and the `in_bounds` that transfer all of a memref."""
    zero = arith.constant(ir.IndexType.get(), 0)
    return [zero] * rank, ir.AffineMap.get_identity(rank), [True] * rank


def _copy_as(source: Value, element: ir.Type) -> Value:
    kind, index = source.type, ir.IndexType.get()
    axes = filter(kind.is_dynamic_dim, range(kind.rank))
    sizes = [memref.dim(source, arith.constant(index, axis)) for axis in axes]
    _copy(source, target := memref.alloc(ir.MemRefType.get(kind.shape, element), sizes, []))
    return target


def _copy(source: Value, target: Value) -> None:
    from optpy.upstream import linalg  # slow to import, and seldom needed

    linalg.copy(source, outs=[target])
