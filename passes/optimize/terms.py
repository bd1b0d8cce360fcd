"""Reads spelt-out arithmetic as formulas, so that no rule depends on the order of its terms."""

from collections.abc import Sequence

import numpy as np

from optpy import Value, has_one_use, producer
from optpy.arrays import Array, dtype_of
from optpy.dialects import graph
from optpy.passes.optimize.matching import splat_of

# How many ops deep a formula may be, which keeps each match quick.
DEEPEST = 6
# How far a constant may be from its exact value, by the size of its float. People write 1.41421.
_TOLERANCE = {2: 2e-3, 4: 1e-5, 8: 1e-9}


def number_of(value: Value) -> float | None:
    """The finite number that fills `value`."""
    number = splat_of(value)
    return float(number) if number is not None and np.isfinite(number) else None


def scaling_of(op: object) -> float | None:
    """The number, not zero, by which `op` multiplies its `lhs`."""
    if isinstance(op, graph.Mul | graph.Div) and (number := number_of(op.rhs)):
        return number if isinstance(op, graph.Mul) else 1 / number
    return None


def unscaled(value: Value) -> tuple[Value, float]:
    """`x` and `c`, where `value` is `x * c`."""
    total = 1.0
    for _ in range(DEEPEST):
        op = value.owner
        if (factor := scaling_of(op)) is None or op.lhs.type != value.type:
            break
        value, total = op.lhs, total * factor
    return value, total


def factors_of(product: graph.Mul | graph.Div) -> tuple[list[Value], float]:
    """The factors and the coefficient of a product, through those parts that only it uses."""
    factors, coefficient, pending = [], 1.0, [product.result]
    for _ in range(DEEPEST):
        if not pending:
            break
        op = (value := pending.pop()).owner
        inside = value == product.result or has_one_use(value)
        if inside and (factor := scaling_of(op)) is not None:
            coefficient *= factor
            pending.append(op.lhs)
        elif inside and isinstance(op, graph.Mul):
            pending += op.operands
        else:
            factors.append(value)
    return factors + pending, coefficient


def polynomial(value: Value, x: Value, depth: int = DEEPEST) -> Array | None:
    """The coefficients of `value` as a polynomial in `x`, the constant one first."""
    if value == x:
        return np.array([0.0, 1.0])
    if (number := number_of(value)) is not None:
        return np.array([number])
    op = producer(value, graph.Add | graph.Mul | graph.Div)
    if not op or not depth or (lhs := polynomial(op.lhs, x, depth - 1)) is None:
        return None
    if (factor := scaling_of(op)) is not None:
        return lhs * factor
    if isinstance(op, graph.Div) or (rhs := polynomial(op.rhs, x, depth - 1)) is None:
        return None
    if isinstance(op, graph.Mul):
        return np.convolve(lhs, rhs)
    return np.asarray(np.polynomial.polynomial.polyadd(lhs, rhs))


def agrees(found: Array | None, exact: Sequence[float], like: Value) -> bool:
    """Whether coefficients are the exact ones, as far as the type of `like` can tell."""
    tolerance = _TOLERANCE[dtype_of(like).itemsize]
    return (
        found is not None and len(found) == len(exact) and np.allclose(found, exact, tolerance, 0)
    )
