"""Algebraic identities. Those on floats hold for NaN, the infinities and both zeros too."""

from typing import Any

import numpy as np

from optpy import MODIFIED, RewritePass, Rule, Value, producer, rule
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.passes.optimize.matching import is_float, rebuilt_on, size_of, sole_producer, splat_of


def _like(op: graph.Node, value: Value) -> Value:
    """`value`, which may be smaller now that an operand has gone, in the shape of `op`."""
    return graph.broadcast_to(value, shape_of(op.results[0]))


def _filled(op: graph.Node, number: Any) -> Value:
    result = op.results[0]
    return graph.constant(np.broadcast_to(np.array(number, dtype_of(result)), shape_of(result)))


@rule
def constants_last(
    op: graph.Add | graph.Mul | graph.Max | graph.Min | graph.And | graph.Or | graph.Xor,
) -> Any:
    """c + x = x + c, so that other rules need to match one order"""
    lhs, rhs = op.lhs, op.rhs
    if not producer(lhs, graph.Constant) or producer(rhs, graph.Constant):
        return None
    op.operands[0], op.operands[1] = rhs, lhs
    return MODIFIED


@rule(fuse_locations=False)
def broadcast_late(op: graph.Elementwise) -> Value | None:
    """f(broadcast(x), y) = broadcast(f(x, y)), and a splat is the broadcast of a scalar"""
    operands = list(op.operands)
    for index, operand in enumerate(operands):
        source = operand.owner
        if isinstance(source, graph.Broadcast):
            operands[index] = source.input
        elif isinstance(source, graph.Constant) and shape_of(operand):
            number = splat_of(operand)
            operands[index] = operand if number is None else graph.constant(np.asarray(number))
    return None if operands == list(op.operands) else _like(op, rebuilt_on(op, operands).result)


def _is_neutral(op: graph.Binary, number: Any) -> bool:
    dtype = number.dtype
    match op:
        case graph.Add():  # -0.0 + 0.0 is 0.0, so only -0.0 leaves every float alone
            return bool(number == 0 and (dtype.kind != "f" or np.signbit(number)))
        case graph.Sub() | graph.Or() | graph.Xor() | graph.ShiftLeft() | graph.ShiftRight():
            return bool(number == 0 and not np.signbit(number))
        case graph.Mul() | graph.Div() | graph.Pow():
            return bool(number == 1)
        case graph.Max():
            return bool(number == graph.lowest(dtype))
        case graph.Min():
            return bool(number == graph.highest(dtype))
        case graph.And():
            return bool(number == ~dtype.type(0))
    return False


@rule
def drop_neutral_operand(op: graph.Binary) -> Value | None:
    """x * 1 = x / 1 = x - 0 = x + -0.0 = max(x, -inf) = x, and so on"""
    number = splat_of(op.rhs)
    return _like(op, op.lhs) if number is not None and _is_neutral(op, number) else None


@rule
def absorb_into_zero(op: graph.Mul | graph.And) -> Value | None:
    """x * 0 = 0, but not for floats, where it may be NaN or -0.0"""
    return _filled(op, 0) if splat_of(op.rhs) == 0 and not is_float(op.lhs) else None


@rule
def same_operands(op: graph.Binary) -> Value | None:
    """max(x, x) = x & x = x; and unless x may be NaN, x - x = 0 and (x == x) = true"""
    if op.lhs != op.rhs:
        return None
    if isinstance(op, graph.Max | graph.Min | graph.And | graph.Or):
        return op.lhs
    if is_float(op.lhs):
        return None
    if isinstance(op, graph.Sub | graph.Xor | graph.Less):
        return _filled(op, 0)
    return _filled(op, 1) if isinstance(op, graph.Equal | graph.LessEqual) else None


@rule
def cancel_involution(op: graph.Neg | graph.Not) -> Value | None:
    """-(-x) = x"""
    inner = producer(op.input, type(op))
    return inner.input if inner else None


@rule
def drop_repetition(op: graph.Abs | graph.Relu | graph.Floor | graph.Ceil | graph.Round) -> Any:
    """relu(relu(x)) = relu(x)"""
    return op.input if producer(op.input, type(op)) else None


@rule
def absorb_negation(op: graph.Add | graph.Sub) -> Value | None:
    """x + -y = x - y, and x - -y = x + y"""
    if inner := sole_producer(op.rhs, graph.Neg):
        return (graph.sub if isinstance(op, graph.Add) else graph.add)(op.lhs, inner.input)
    return None


@rule
def max_to_relu(op: graph.Max) -> Value | None:
    """max(x, 0) = relu(x)"""
    number = splat_of(op.rhs)
    return _like(op, graph.relu(op.lhs)) if number == 0 and not np.signbit(number) else None


@rule
def divide_by_multiplying(op: graph.Div) -> Value | None:
    """x / c = x * (1 / c), if c is a power of two, so that neither rounds"""
    number = splat_of(op.rhs)
    if number is None or not is_float(op.rhs) or abs(np.frexp(number)[0]) != 0.5:
        return None
    tiny = float(np.finfo(number.dtype).tiny)
    if not tiny <= abs(float(number)) <= 1 / tiny:
        return None
    return _like(op, graph.mul(op.lhs, graph.constant(np.asarray(1 / number))))


@rule
def expand_power(op: graph.Pow) -> Value | None:
    """x ** 2 = x * x, x ** 3 = x * x * x, x ** -1 = 1 / x. Not x ** 0.5: sqrt(-0.0) is -0.0"""
    x, exponent = op.lhs, splat_of(op.rhs)
    if exponent == -1:
        return _like(op, graph.div(graph.constant_like(x, 1), x))
    if exponent in (2, 3):
        square = graph.mul(x, x)
        return _like(op, square if exponent == 2 else graph.mul(square, x))
    return None


@rule
def decide_select(op: graph.Select) -> Value | None:
    """select(true, x, y) = select(c, x, x) = x, and select(not c, x, y) = select(c, y, x)"""
    known = True if op.on_true == op.on_false else splat_of(op.condition)
    if known is not None:
        return _like(op, op.on_true if known else op.on_false)
    if negation := producer(op.condition, graph.Not):
        return graph.select(negation.input, op.on_false, op.on_true)
    return None


def _loses_nothing(source: np.dtype[Any], target: np.dtype[Any]) -> bool:
    # NumPy calls int64 to float64 safe, though it rounds.
    wider = source.itemsize < target.itemsize or source.kind == "b"
    return wider and bool(np.can_cast(source, target))


@rule
def merge_casts(op: graph.Cast) -> Value | None:
    """cast(cast(x)) = cast(x), if the inner one loses nothing; a cast to the same type is none"""
    middle, target = dtype_of(op.input), dtype_of(op.result)
    if middle == target:
        return op.input
    inner = producer(op.input, graph.Cast)
    if inner and _loses_nothing(dtype_of(inner.input), middle):
        return graph.as_dtype(inner.input, target)
    return None


@rule
def drop_trivial_reduction(op: graph.Reduce | graph.Scan | graph.Pool) -> Value | None:
    """Combining one element gives that element."""
    if isinstance(op, graph.Scan):
        trivial = shape_of(op.input)[op.axis] == 1
    elif isinstance(op, graph.Pool):
        trivial = {*op.window, *op.strides} == {1} and not any((*op.low, *op.high))
    else:
        trivial = size_of(op.input) == size_of(op.result) > 0
    return op.input if trivial else None


class SimplifyAlgebra(RewritePass, name="graph-simplify-algebra", anchor="func.func"):
    """Applies identities of element-wise ops, and delays broadcasts past them.

    It keeps NaN, infinities and the sign of zero: `x * 0.0` and `x + 0.0` stay.
    """

    def rules(self) -> list[Rule]:
        return [
            constants_last,
            drop_neutral_operand,
            absorb_into_zero,
            same_operands,
            cancel_involution,
            drop_repetition,
            absorb_negation,
            max_to_relu,
            divide_by_multiplying,
            expand_power,
            decide_select,
            merge_casts,
            drop_trivial_reduction,
            broadcast_late,
        ]
