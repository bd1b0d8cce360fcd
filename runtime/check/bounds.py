"""Adds assertions that a program stays within its tensors and memrefs, and that loops advance."""

from collections.abc import Iterator

from optpy import Module, Pipeline, Value, before, walk
from optpy.bindings import ir
from optpy.passes.codegen.llvm import BUFFERIZE
from optpy.upstream import arith, cf, memref

_VERIFY = "generate-runtime-verification{verbose-level=0}"
# Only before the lowering can one see that the operands of a `linalg` op disagree in size.
_VERIFY_SIZES = f"func.func(lower-affine),convert-elementwise-to-linalg,{_VERIFY}"
# Later steps of `to-llvm` would take the subviews apart.
_VERIFY_ACCESSES = ",".join([*BUFFERIZE, "convert-linalg-to-loops", "lower-affine", _VERIFY])
_STEPS = {"scf.for": "step", "scf.parallel": "step", "scf.forall": "dynamicStep"}
_VECTOR_READS = ("vector.load", "vector.transfer_read")
_VECTOR_WRITES = ("vector.store", "vector.transfer_write")


def assert_bounds(module: Module, strictly: bool) -> None:
    """Lowers `module` to loops. Unless `strictly`, it may read a vector past a memref's end."""
    if strictly:
        _assert_positive_steps(module)
        Pipeline(_VERIFY_SIZES).run(module)
    Pipeline(_VERIFY_ACCESSES).run(module)
    watched = _VECTOR_WRITES + _VECTOR_READS * strictly
    for op in walk(module.operation):
        if op.operation.name in watched and not _is_masked(op):
            with before(op):
                for holds in _within(op):
                    cf.assert_(holds, "out of bounds")


def _assert_positive_steps(module: Module) -> None:
    for op in walk(module.operation):
        if field := _STEPS.get(op.operation.name):
            steps = getattr(op, field)
            with before(op):
                for step in [steps] if isinstance(steps, Value) else steps:
                    zero = arith.constant(step.type, 0)
                    cf.assert_(arith.cmpi(arith.CmpIPredicate.sgt, step, zero), "no progress")


def _is_masked(op: ir.OpView) -> bool:
    return getattr(op, "mask", None) is not None or op.operation.parent.name == "vector.mask"


def _within(op: ir.OpView) -> Iterator[Value]:
    """MLIR has no checks of its own for vectors."""
    index, at_most = ir.IndexType.get(), arith.CmpIPredicate.sle
    for axis, (start, length) in enumerate(zip(op.indices, _lengths(op), strict=True)):
        yield arith.cmpi(at_most, arith.constant(index, 0), start)
        if length:
            size = memref.dim(op.base, arith.constant(index, axis))
            yield arith.cmpi(at_most, arith.constant(index, length), arith.subi(size, start))


def _lengths(op: ir.OpView) -> list[int]:
    """How many elements it touches on each axis of the memref, or 0 where it stops at the end."""
    vector = (op.result if op.results else op.operands[0]).type
    lengths = [1] * len(op.indices)
    if isinstance(op.base.type.element_type, ir.VectorType):
        return lengths
    if "permutation_map" not in op.attributes:
        return lengths[vector.rank :] + vector.shape
    axes = zip(op.permutation_map.value.results, vector.shape, op.in_bounds, strict=True)
    for axis, length, is_promised in axes:
        if isinstance(axis, ir.AffineDimExpr):
            lengths[axis.position] = length if is_promised.value else 0
    return lengths
