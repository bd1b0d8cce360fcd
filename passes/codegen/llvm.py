"""The `to-llvm` stage: loops, ours or anyone's, become the `llvm` dialect.

Each of its two passes runs several of MLIR's. The IR between those is several times the size of
what comes before and after, and would make up most of a dump directory.
"""

import re
from collections.abc import Sequence

from optpy import Error, NamedPipeline, Op, Pass, before, erase, walk
from optpy.bindings import PassManager, ir, submodule
from optpy.passes.codegen.interface import MODEL_INTERFACE, PLAIN_INTERFACE, PlainInterface
from optpy.passes.entry import is_function

# LLVM spells out a constant of one repeated value, in about 18 bytes of memory for each element.
# Zeros take only their own size.
LONGEST_SPLAT, LONGEST_ZEROS = 1 << 27, 1 << 33
_ZEROS = re.compile(r"dense<(0|0\.0+e\+00|false)>")

BUFFERIZE = [
    "convert-elementwise-to-linalg",
    "one-shot-bufferize{bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map}",
    "convert-bufferization-to-memref",
]
_TO_LOOPS = [
    "convert-linalg-to-loops",
    "func.func(lower-vector-mask, lower-vector-multi-reduction)",
    "convert-vector-to-scf",
    "expand-realloc",
    "expand-strided-metadata",
    "lower-affine",
    "scf-forall-to-for",
]


def _run(module: ir.OpView, passes: Sequence[str]) -> None:
    manager = PassManager.parse(f"builtin.module({','.join(passes)})")
    manager.enable_verifier(False)
    manager.run(module.operation)


def _is_generated(function: ir.OpView) -> bool:
    return "llvm.bareptr" in function.attributes or MODEL_INTERFACE in function.attributes


def _written_by_others(module: ir.OpView) -> list[ir.OpView]:
    """The ops outside our own kernels, which hold nothing that needs more than the basic passes."""
    return [op for top in module.regions[0].blocks[0] if not _is_generated(top) for op in walk(top)]


def _first_leftover(module: ir.OpView) -> ir.OpView | None:
    found: list[ir.OpView] = []

    def visit(op: ir.Operation) -> ir.WalkResult:
        if op.name.startswith("llvm.") or op.name == "builtin.module":
            return ir.WalkResult.ADVANCE
        found.append(op.opview)
        return ir.WalkResult.ADVANCE if op.name.startswith("builtin.") else ir.WalkResult.INTERRUPT

    module.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    return found[-1] if found else None


def _has_tensors(op: ir.OpView) -> bool:
    arguments = (x for region in op.regions for block in region for x in block.arguments)
    return any(isinstance(x.type, ir.RankedTensorType) for x in (*op.results, *arguments))


def _copy_by_loops(copy: ir.OpView) -> None:
    """A strided `memref.copy` would call a library that the bindings lack."""
    source, target = copy.operands
    if not all(isinstance(x.type.layout, ir.AffineMapAttr) for x in (source, target)):
        with before(copy):
            submodule("dialects.linalg").copy(source, outs=[target])
        erase(copy)


def _check_splats(op: ir.OpView) -> None:
    for name in ("value", "initial_value"):
        value = op.attributes.get(name)
        if isinstance(value, ir.DenseElementsAttr) and value.is_splat:
            most = LONGEST_ZEROS if _ZEROS.match(str(value)) else LONGEST_SPLAT
            if len(value) > most:
                message = f"this constant has {len(value):,} elements, and the limit is {most:,}"
                raise Error(message, at=op)


def _check_library_calls(module: ir.OpView) -> None:
    """MLIR would lower `math.erf` to a call of any `@erf`, even the one that holds it."""
    tops = module.regions[0].blocks[0]
    defined = {top.attributes["sym_name"].value for top in tops if is_function(top)}
    for op in walk(module):
        if op.operation.name.startswith("math."):
            kind = getattr(op.results[0].type, "element_type", op.results[0].type)
            callee = op.operation.name.removeprefix("math.") + "f" * (str(kind) != "f64")
            if callee in defined:
                message = f"this op becomes a call of C's '{callee}': rename '@{callee}'"
                raise Error(message, at=op)


def _not_lowered(op: Op) -> Error:
    stage = {"graph": "'irgen' and 'codegen'", "low": "'codegen'"}.get(op.dialect.name)
    advice = f"run {stage} first" if stage else "lower it to upstream dialects first"
    interpretable = not stage and hasattr(op, "evaluate")
    notes = ["the interpreter runs its 'evaluate': --backend=interpreter"] if interpretable else []
    return Error(f"cannot lower '{op.operation.name}' to LLVM: {advice}", at=op, notes=notes)


class ToBranches(Pass, name="codegen-to-branches", required=True):
    """Records each signature, and lowers tensors, `linalg`, `affine` and `scf` to `cf`."""

    def run(self, op: ir.OpView) -> None:
        others = _written_by_others(op)
        for inner in others:
            if isinstance(inner, Op):
                raise _not_lowered(inner)
            _check_splats(inner)
            if inner.operation.name == "func.func" and inner.regions[0].blocks:
                inner.attributes[PLAIN_INTERFACE] = PlainInterface.of(inner).to_attribute()
        if any(not inner.operation.name.startswith("llvm.") for inner in others):
            if any(map(_has_tensors, others)):
                _run(op, BUFFERIZE)
            for copy in walk(op, "memref.copy"):
                _copy_by_loops(copy)
            _run(op, _TO_LOOPS)
        _run(op, ["lower-affine", "convert-scf-to-cf"])


class ToLlvmDialect(Pass, name="codegen-to-llvm", required=True):
    """Converts to the `llvm` dialect. An op that cannot be converted is an error."""

    def run(self, op: ir.OpView) -> bool:
        if not _first_leftover(op):
            return False
        convert = ["convert-to-llvm", "reconcile-unrealized-casts"]
        _run(op, ["convert-vector-to-llvm", *convert])
        if _first_leftover(op):  # what LLVM has no instruction for, such as erf
            _check_library_calls(op)
            rest = ["convert-math-to-funcs", "convert-math-to-libm", "arith-expand"]
            _run(op, [*rest, "convert-scf-to-cf", "convert-vector-to-llvm", *convert])
            if leftover := _first_leftover(op):
                raise Error(f"cannot lower '{leftover.operation.name}' to LLVM", at=leftover)
        # This folds away the memref descriptors, which are most of the ops.
        _run(op, ["canonicalize{region-simplify=disabled}", "cse"])
        return True


class ToLlvm(NamedPipeline, name="to-llvm"):
    """Lowers upstream dialects to the `llvm` dialect, for the JIT."""

    def passes(self) -> Sequence[str]:
        return ["codegen-to-branches", "codegen-to-llvm"]
