"""Computes at compile time what depends on constants alone."""

import math
from collections.abc import Sequence

import numpy as np

from optpy import Error, RewritePass, Rule, Value, rule
from optpy.arrays import Array, compact, dtype_of, shape_of
from optpy.dialects import graph
from optpy.passes.optimize.matching import size_of

MAX_FOLDED_BYTES = 1 << 30
# A result of up to this many elements is folded even if it is larger than its operands.
SMALL = 4096
# A model may pad its filters, and only constant filters are packed.
PAD_GROWTH = 16

_VIEWS = (graph.Reshape, graph.Transpose, graph.Broadcast, graph.Slice)


def _work(op: graph.Node) -> int:
    """How many elements evaluating `op` goes through."""
    result = size_of(op.results[0])
    match op:
        case graph.MatMul() | graph.Gemm():
            return math.isqrt(size_of(op.lhs) * size_of(op.rhs) * result)
        case graph.Conv() | graph.ConvTranspose():
            return max(result, size_of(op.input)) * math.prod(shape_of(op.weight)[1:])
        case graph.Pool():
            return result * math.prod(op.window)
        case graph.Attention():
            return max(result, size_of(op.query)) * shape_of(op.key)[-2]
    return result


def _blows_up(op: graph.Node, arrays: Sequence[Array]) -> bool:
    """Whether the result would take more room than the operands. A splat takes none."""
    held = {value: compact(array).size for value, array in zip(op.operands, arrays, strict=True)}
    if isinstance(op, (graph.Elementwise, *_VIEWS)) and set(held.values()) == {1}:
        return False
    room = max(held.values()) if isinstance(op, graph.Elementwise) else sum(held.values())
    growth = PAD_GROWTH if isinstance(op, graph.Pad) else 1
    return size_of(op.results[0]) > max(SMALL, growth * room)


def folding(max_bytes: int = MAX_FOLDED_BYTES) -> Rule:
    """The rule that folds ops whose operands, result and work each fit in `max_bytes`."""

    @rule(fuse_locations=False)
    def fold_constants(op: graph.Primitive | graph.HighLevel) -> list[Value] | None:
        """f(constants) = the constant that f's NumPy meaning gives"""
        sources = [operand.owner for operand in op.operands]
        if not sources or not all(isinstance(source, graph.Constant) for source in sources):
            return None
        arrays = [source.value for source in sources]
        largest = max(_work(op) * dtype_of(op.results[0]).itemsize, *(a.nbytes for a in arrays))
        if largest > max_bytes or _blows_up(op, arrays):
            return None
        if isinstance(op, graph.Elementwise):
            arrays = [compact(array) for array in arrays]
        try:
            results = op.compute(arrays)
        except Error:
            return None  # such as an index out of range, which is for the run to report
        pairs = zip(results, op.results, strict=True)
        return [graph.constant(np.broadcast_to(array, shape_of(value))) for array, value in pairs]

    return fold_constants


@rule(fuse_locations=False)
def fold_empty(op: graph.Primitive | graph.HighLevel) -> Value | None:
    """A result with no elements is a constant, whatever the operands are."""
    result, *others = op.results
    if others or 0 not in (shape := shape_of(result)):
        return None
    return graph.constant(np.empty(shape, dtype_of(result)))


class FoldConstants(RewritePass, name="graph-fold-constants", anchor="func.func"):
    """Replaces nodes whose operands are all constants with their results.

    It leaves a node whose result has more elements than its operands, unless that is small or a
    splat, and one that would go through more than `max_bytes` (1 GiB).
    """

    max_bytes: int = MAX_FOLDED_BYTES

    def rules(self) -> list[Rule]:
        return [folding(self.max_bytes), fold_empty]


class RemoveDeadCode(RewritePass, name="graph-remove-dead-code", anchor="func.func"):
    """Erases the nodes that no output depends on. Every pass made of rules does so on its way."""

    def rules(self) -> list[Rule]:
        return []
