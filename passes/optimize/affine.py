"""Arithmetic with constants, seen as `x * scale + shift`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from optpy import Value
from optpy.arrays import Array, compact, dtype_of, shape_of
from optpy.dialects import graph
from optpy.passes.optimize.matching import is_float, rank_of, sole_user, with_rank

ONE, ZERO = np.ones(()), np.zeros(())


@dataclass(frozen=True)
class Affine:
    """`x * scale + shift`, where each array is a number or has one for each channel."""

    scale: Array
    shift: Array

    def then(self, after: "Affine") -> "Affine":
        return Affine(self.scale * after.scale, self.shift * after.scale + after.shift)

    @property
    def scales(self) -> bool:
        return bool((self.scale != 1).any())

    def fits(self, dtype: np.dtype[Any]) -> bool:
        """Whether each scale is 0 or normal in `dtype`, and no shift could undo an overflow."""
        limits, sizes = np.finfo(dtype), np.abs(self.scale)
        normal = (sizes == 0) | ((sizes >= limits.tiny) & (sizes <= limits.max))
        return bool(normal.all() and np.abs(self.shift).max() <= limits.max * limits.eps)


def _per_channel(value: Value, rank: int, axis: int) -> Array | None:
    """A constant that varies along no axis but `axis`, as a vector."""
    array = graph.constant_of(value)
    if array is None:
        return None
    array = compact(array)
    if array.size != with_rank(array.shape, rank)[axis]:
        return None
    return array.reshape(-1).astype(np.float64)


def as_affine(op: Any, x: Value, axis: int) -> Affine | None:
    """What `op` does to its operand `x`, if that is the same within each channel on `axis`."""
    if not isinstance(op, graph.Node) or op.results[0].type != x.type or not is_float(x):
        return None
    if isinstance(op, graph.Neg):
        return Affine(-ONE, ZERO)
    if isinstance(op, graph.BatchNorm) and axis == 1 and op.input == x:
        vectors = [_per_channel(vector, 1, 0) for vector in list(op.operands)[1:]]
        scale, bias, mean, variance = vectors
        if scale is None or bias is None or mean is None or variance is None:
            return None
        factor = scale / np.sqrt(variance + op.epsilon)
        return Affine(factor, bias - mean * factor)
    if not isinstance(op, graph.Add | graph.Sub | graph.Mul | graph.Div):
        return None
    first = op.lhs == x
    other = _per_channel(op.rhs if first else op.lhs, rank_of(x), axis)
    if other is None:
        return None
    match op:
        case graph.Add():
            return Affine(ONE, other)
        case graph.Sub():
            return Affine(ONE, -other) if first else Affine(-ONE, other)
        case graph.Mul():
            return Affine(other, ZERO)
    return Affine(1 / other, ZERO) if first else None


def affine_chain(x: Value, axis: int, scaling: bool) -> tuple[list[graph.Node], Affine]:
    """The ops that alone use `x`, one after another, and what they do to it all together.

    Without `scaling`, the chain stops before the first op that multiplies.
    """
    chain: list[graph.Node] = []
    total = Affine(ONE, ZERO)
    if 0 in shape_of(x):
        return chain, total
    with np.errstate(all="ignore"):
        while step := as_affine(op := sole_user(x), x, axis):
            longer = total.then(step)
            if (step.scales and not scaling) or not longer.fits(dtype_of(x)):
                break
            chain.append(op)
            x, total = op.results[0], longer
    return chain, total
