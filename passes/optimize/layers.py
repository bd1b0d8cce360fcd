"""Recognises layer norm, GELU and softmax that a model spells out in primitives."""

import math

import numpy as np

from optpy import RewritePass, Rule, Value, producer, rule
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.passes.optimize.axes import reshaped
from optpy.passes.optimize.matching import (
    is_float,
    rank_of,
    size_of,
    sole_producer,
    splat_of,
    with_rank,
)
from optpy.passes.optimize.terms import agrees, factors_of, number_of, polynomial, unscaled

_TANH_SLOPE = math.sqrt(2 / math.pi)
# For each gate: GELU's name for it, and its argument as a polynomial.
_GATES = {
    graph.Erf: ("none", [0, math.sqrt(0.5)]),
    graph.Tanh: ("tanh", [0, _TANH_SLOPE, 0, _TANH_SLOPE * graph.GELU_CUBIC]),
}


@rule
def recognize_gelu(op: graph.Mul | graph.Div) -> Value | None:
    """x * (1 + erf(x / sqrt(2))) / 2 = gelu(x), in any order, and likewise with tanh"""
    factors, coefficient = factors_of(op)
    if len(factors) != 2:
        return None
    for x, weight in (factors, factors[::-1]):
        add = sole_producer(weight, graph.Add)
        gate = add and sole_producer(unscaled(add.lhs)[0], graph.Unary)
        if not gate or type(gate) not in _GATES or x.type != op.result.type or not coefficient:
            continue
        name, argument = _GATES[type(gate)]
        halved = agrees(polynomial(weight, gate.result), [0.5 / coefficient] * 2, x)
        if halved and agrees(polynomial(gate.input, x), argument, x):
            return graph.gelu(x, name)
    return None


def _reduction(value: Value, kind: str) -> graph.Reduce | None:
    """The reduction of this kind that gives `value`, where a scaled sum may be a mean."""
    total, factor = unscaled(value) if kind == "mean" else (value, 1)
    op = producer(total, graph.Reduce)
    if op and op.kind == "sum" and kind == "mean" and is_float(value) and size_of(op.input):
        share = size_of(total) / size_of(op.input)
        return op if agrees(np.array([factor]), [share], value) else None
    return op if op and op.kind == kind and factor == 1 else None


def _centring(value: Value, kind: str) -> graph.Reduce | None:
    """The reduction in `x - reduce(x)`."""
    difference = producer(value, graph.Sub)
    centre = difference and _reduction(difference.rhs, kind)
    return centre if difference and centre and centre.input == difference.lhs else None


def _divisions(op: graph.Mul | graph.Div) -> list[tuple[Value, Value]]:
    """The ways to read `op` as a numerator and a denominator."""
    if isinstance(op, graph.Div):
        return [(op.lhs, op.rhs)]
    pairs = ((a, producer(b, graph.Div)) for a, b in ((op.lhs, op.rhs), (op.rhs, op.lhs)))
    return [(a, inverse.rhs) for a, inverse in pairs if inverse and splat_of(inverse.lhs) == 1]


@rule
def recognize_softmax(op: graph.Mul | graph.Div) -> Value | None:
    """e / sum(e) = softmax(x), for e = exp(x - max(x))

    Without the maximum it is not the same, as that gives NaN where exp overflows.
    """
    for powers, denominator in _divisions(op):
        exp, total = producer(powers, graph.Exp), _reduction(denominator, "sum")
        if not exp or not total or total.input != powers or powers.type != op.result.type:
            continue
        largest = _centring(exp.input, "max")
        alone = all(use.owner in (op, total) for use in powers.uses)
        if largest and alone and largest.axes == total.axes and len(total.axes) == 1:
            return graph.softmax(largest.input, total.axes[0])
    return None


def _standardizing(deviation: Value) -> tuple[Value, graph.Reduce, float] | None:
    """c, mean(x) and e in sqrt(mean(c * c) + e), where c = x - mean(x) on the last axes."""
    root = producer(deviation, graph.Sqrt)
    add = root and producer(root.input, graph.Add)
    if not add or (epsilon := number_of(add.rhs)) is None:
        return None
    variance = _reduction(add.lhs, "mean")
    square = variance and producer(variance.input, graph.Mul)
    if not variance or not square or square.lhs != square.rhs:
        return None
    mean, rank = _centring(square.lhs, "mean"), rank_of(square.lhs)
    last = tuple(range(rank - len(variance.axes), rank))
    return (
        (square.lhs, mean, epsilon) if mean and mean.axes == variance.axes == last != () else None
    )


def _standardized(mean: graph.Reduce, epsilon: float) -> Value:
    x, axis = mean.input, mean.axes[0]
    scale, bias = (
        graph.constant(np.broadcast_to(dtype_of(x).type(number), shape_of(x)[axis:]))
        for number in (1, 0)
    )
    return graph.layer_norm(x, scale, bias, axis, epsilon)


@rule
def recognize_layer_norm(op: graph.Mul | graph.Div) -> Value | None:
    """c / sqrt(mean(c * c) + e) = layer_norm(x, 1, 0), for c = x - mean(x)"""
    for centred, deviation in _divisions(op):
        found = _standardizing(deviation)
        if found and found[0] == centred and centred.type == op.result.type:
            return _standardized(*found[1:])
    return None


def _other(op: graph.Mul | None, known: Value) -> Value | None:
    """The operand of `op` beside `known`."""
    if op is None or known not in op.operands:
        return None
    return op.rhs if op.lhs == known else op.lhs


@rule
def recognize_expanded_layer_norm(op: graph.Add) -> Value | None:
    """x * f + (b - mean(x) * f) = layer_norm(x, 1, 0) * g + b, for f = g / deviation(x)

    This is how TensorFlow writes it.
    """
    for scaled, offset in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        product, shift = sole_producer(scaled, graph.Mul), sole_producer(offset, graph.Sub)
        for factor in product.operands if product and shift else ():
            ratio = producer(factor, graph.Mul | graph.Div)
            for gain, deviation in _divisions(ratio) if ratio else ():
                if not (found := _standardizing(deviation)) or not shift:
                    continue
                centred, mean, epsilon = found
                centre = _other(producer(shift.rhs, graph.Mul), factor)
                if _other(product, factor) == mean.input and centre == centred.owner.rhs:
                    result = graph.add(graph.mul(_standardized(mean, epsilon), gain), shift.lhs)
                    return graph.broadcast_to(result, shape_of(op.result))
    return None


@rule
def absorb_scale_and_bias(op: graph.Mul | graph.Add) -> graph.Node | None:
    """layer_norm(x, 1, 0) * g + b = layer_norm(x, g, b), one step at a time"""
    scaling = isinstance(op, graph.Mul)
    for normalized, other in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        norm = sole_producer(normalized, graph.LayerNorm)
        if not norm or normalized.type != op.result.type or splat_of(norm.bias) != 0:
            continue
        shape = with_rank(shape_of(other), rank_of(normalized))
        if set(shape[: norm.axis]) - {1} or (scaling and splat_of(norm.scale) != 1):
            continue
        vector = graph.broadcast_to(reshaped(other, shape[norm.axis :]), shape_of(norm.bias))
        return norm.rebuild(scale=vector) if scaling else norm.rebuild(bias=vector)
    return None


class RecognizeLayers(RewritePass, name="graph-recognize-layers", anchor="func.func"):
    """Turns spelt-out layer norm, GELU and softmax into single nodes.

    It expects what `graph-simplify-algebra` and `cse` leave. Results change by rounding.
    """

    def rules(self) -> list[Rule]:
        return [
            recognize_gelu,
            recognize_softmax,
            recognize_layer_norm,
            recognize_expanded_layer_norm,
            absorb_scale_and_bias,
        ]
