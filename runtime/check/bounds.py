"""Adds assertions that a program keeps its indices within their bounds."""

from collections.abc import Iterator
from functools import reduce
from math import prod

from optpy import Module, Pipeline, Value, before, walk
from optpy.bindings import ir
from optpy.passes.codegen.llvm import BUFFERIZE
from optpy.runtime.check.poison import text_of
from optpy.upstream import arith, cf, memref, vector

_VERIFY = "generate-runtime-verification{verbose-level=0}"
# Only before the lowering can one see that the operands of a `linalg` op disagree in size.
_VERIFY_SIZES = f"func.func(lower-affine),convert-elementwise-to-linalg,{_VERIFY}"

# MLIR has no checks of its own for these.
_LOOPS = {"scf.for": "step", "scf.parallel": "step", "scf.forall": "dynamicStep"}
_SIZED = {
    "memref.alloc": "dynamicSizes",
    "memref.alloca": "dynamicSizes",
    "memref.subview": "sizes",
}
_BASES = ("affine.linearize_index", "affine.delinearize_index")
_VECTOR_READS = ("vector.load", "vector.transfer_read")
_VECTOR_WRITES = ("vector.store", "vector.transfer_write")

_Pair = tuple[Value, Value]  # of which the first must be less


def assert_bounds(module: Module, strictly: bool) -> None:
    """Lowers `module` to loops. `strictly` adds what only the original is held to."""
    if strictly:
        for op in walk(module.operation):
            if op.operation.name in _LOOPS:
                _assert_less(op, _positive_steps(op))
            elif op.operation.name in _BASES:
                _assert_less(op, _within_basis(op))
        Pipeline(_VERIFY_SIZES).run(module)
    # Later steps of `to-llvm` would take the subviews apart.
    Pipeline(",".join([*BUFFERIZE, "convert-linalg-to-loops", "lower-affine", _VERIFY])).run(module)
    # A pass may have a vector read past the end, and drop the extra elements.
    watched = _VECTOR_WRITES + _VECTOR_READS * strictly
    for op in walk(module.operation):
        if op.operation.name in watched and not _is_masked(op):
            _assert_less(op, _within_memref(op))
        elif op.operation.name in _SIZED:
            _assert_less(op, ((_index(-1), size) for size in getattr(op, _SIZED[op.name])))


def _assert_less(op: ir.OpView, pairs: Iterator[_Pair]) -> None:
    with before(op):
        for low, high in pairs:
            sides = _extreme(low, "MAXSI"), _extreme(high, "MINSI")
            cf.assert_(arith.cmpi(arith.CmpIPredicate.slt, *sides), "out of bounds")


def _extreme(x: Value, kind: str) -> Value:
    if not isinstance(x.type, ir.VectorType):
        return x
    element = x.type.element_type
    flat = vector.shape_cast(ir.VectorType.get([prod(x.type.shape)], element), x)
    return vector.reduction(element, vector.CombiningKind[kind], flat)


def _index(number: int) -> Value:
    return arith.constant(ir.IndexType.get(), number)


def _positive_steps(loop: ir.OpView) -> Iterator[_Pair]:
    steps = getattr(loop, _LOOPS[loop.operation.name])
    for step in [steps] if isinstance(steps, ir.Value) else steps:
        yield arith.constant(step.type, 0), step


def _within_basis(op: ir.OpView) -> Iterator[_Pair]:
    """A basis may leave out its outermost size, which is only a bound."""
    dynamic = iter(op.dynamic_basis)
    basis = [_index(size) if size >= 0 else next(dynamic) for size in op.static_basis]
    yield from ((_index(0), size) for size in basis)
    if op.operation.name == "affine.delinearize_index":
        yield _index(-1), op.linear_index
        if len(basis) == len(op.results):
            yield op.linear_index, reduce(arith.muli, basis)
    elif " disjoint " in text_of(op):
        yield from ((_index(-1), index) for index in op.multi_index)
        yield from zip(list(op.multi_index)[::-1], basis[::-1], strict=False)


def _is_masked(op: ir.OpView) -> bool:
    return getattr(op, "mask", None) is not None or op.operation.parent.name == "vector.mask"


def _within_memref(op: ir.OpView) -> Iterator[_Pair]:
    for axis, (start, length) in enumerate(zip(op.indices, _lengths(op), strict=True)):
        yield _index(-1), start
        if length:
            yield _index(length - 1), arith.subi(memref.dim(op.base, _index(axis)), start)


def _lengths(op: ir.OpView) -> list[int]:
    """How many elements it touches on each axis of the memref, or 0 where it stops at the end."""
    moved = (op.result if op.results else op.operands[0]).type
    lengths = [1] * len(op.indices)
    if isinstance(op.base.type.element_type, ir.VectorType):
        return lengths
    if "permutation_map" not in op.attributes:
        return [*lengths, *moved.shape][moved.rank :]
    axes = zip(op.permutation_map.value.results, moved.shape, op.in_bounds, strict=True)
    for axis, length, is_promised in axes:
        if isinstance(axis, ir.AffineDimExpr):
            lengths[axis.position] = length if is_promised.value else 0
    return lengths
