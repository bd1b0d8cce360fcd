"""Recognises attention: a matmul, scaling and masking in any order, softmax, and a matmul."""

from typing import Any

from optpy import RewritePass, Rule, Value, has_one_use, producer, rule
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.dialects.graph import Shape
from optpy.passes.optimize.axes import reshaped, transposed
from optpy.passes.optimize.matching import rank_of, size_of, sole_producer, splat_of
from optpy.passes.optimize.terms import DEEPEST, scaling_of, unscaled

# An op between the first matmul and the softmax, and its operand that holds the scores.
Step = tuple[Any, Value]
# A scale that is further from 1 stays where it is, as it may be what keeps a value in range.
_MOST_SCALING = 2**14


def _is_moderate(factor: float) -> bool:
    return 1 / _MOST_SCALING <= abs(factor) <= _MOST_SCALING


def _moderately_unscaled(value: Value) -> tuple[Value, float]:
    x, factor = unscaled(value)
    return (x, factor) if _is_moderate(factor) else (value, 1.0)


def _score_operands(op: Any) -> list[Value]:
    """The operands through which `op` may be scaling, masking or regrouping scores."""
    match op:
        case graph.Reshape():
            return [op.input] if shape_of(op.input)[-2:] == op.shape[-2:] else []
        case graph.Add():
            candidates = [op.lhs, op.rhs]
        case graph.Sub():
            candidates = [op.lhs]
        case graph.Select():
            pairs = ((op.on_true, op.on_false), (op.on_false, op.on_true))
            candidates = [scores for scores, fill in pairs if splat_of(fill) is not None]
        case _:
            factor = scaling_of(op) or 0
            candidates = [op.lhs] if factor > 0 and _is_moderate(factor) else []
    return [operand for operand in candidates if operand.type == op.result.type]


def _trace(scores: Value, depth: int = DEEPEST) -> tuple[graph.MatMul, list[Step]] | None:
    """The matmul that `scores` come from and the steps since, if nothing else uses any of them."""
    op = scores.owner
    if not has_one_use(scores):
        return None
    if isinstance(op, graph.MatMul):
        return op, []
    for operand in _score_operands(op) if depth else ():
        if found := _trace(operand, depth - 1):
            return found[0], [*found[1], (op, operand)]
    return None


def _regrouped(mask: Value | None, old: Shape, new: Shape) -> Value | None:
    """A mask for scores of the shape `old` as one for the same scores in the shape `new`."""
    if mask is None or old == new or rank_of(mask) <= 2:
        return mask
    matrix = shape_of(mask)[-2:]
    return reshaped(graph.broadcast_to(mask, old[:-2] + matrix), new[:-2] + matrix)


def _replay(product: graph.MatMul, steps: list[Step]) -> tuple[float, Value | None, Value | None]:
    """The three for which the steps give `select(visible, product * scale, 0) + mask`."""
    scale = 1.0
    mask: Value | None = None
    visible: Value | None = None
    held = shape_of(product.result)  # the shape of the scores that `mask` and `visible` fit
    for op, scores in steps:
        with op.location:
            if factor := scaling_of(op):
                scale *= factor
                mask = mask and graph.mul(mask, graph.constant_like(mask, factor))
            elif not isinstance(op, graph.Reshape):
                mask, visible = (_regrouped(x, held, shape_of(scores)) for x in (mask, visible))
                mask, held = _masked(op, scores, mask), shape_of(scores)
                if isinstance(op, graph.Select):
                    kept = op.condition if op.on_true == scores else graph.not_(op.condition)
                    visible = kept if visible is None else graph.and_(visible, kept)
    mask, visible = (_regrouped(x, held, shape_of(product.result)) for x in (mask, visible))
    return scale, mask, visible


def _masked(op: Any, scores: Value, mask: Value | None) -> Value | None:
    """`mask`, with what `op` does to the scores."""
    if isinstance(op, graph.Select):
        kept = graph.constant_like(scores, 0) if mask is None else mask
        return graph.select(*(kept if operand == scores else operand for operand in op.operands))
    term = op.rhs if op.lhs == scores else op.lhs
    if splat_of(term) == 0:
        return mask
    term = graph.neg(term) if isinstance(op, graph.Sub) else term
    return term if mask is None else graph.add(mask, term)


def _softmax_of(weights: Value) -> tuple[graph.Softmax | None, bool]:
    """The softmax behind `weights`, and whether they are `select(p == p, p, 0)` of it."""
    guard = sole_producer(weights, graph.Select)
    if not guard:
        return sole_producer(weights, graph.Softmax), False
    shares, test = guard.on_true, sole_producer(guard.condition, graph.Equal)
    if not test or not test.lhs == test.rhs == shares or splat_of(guard.on_false) != 0:
        return None, False
    alone = shares.type == weights.type and all(use.owner in (guard, test) for use in shares.uses)
    return producer(shares, graph.Softmax) if alone else None, True


@rule
def recognize_attention(op: graph.MatMul) -> Value | None:
    """softmax(q @ transpose(k) * scale + mask) @ v = attention(q, k, v, mask, scale)"""
    softmax, guarded = _softmax_of(op.lhs)
    rank = rank_of(op.lhs)
    if not softmax or softmax.axis != rank - 1 or not size_of(op.lhs):
        return None
    found = _trace(softmax.input)
    if not found or found[0].result.type != op.lhs.type:
        return None
    product, steps = found
    scale, mask, visible = _replay(product, steps)
    query, query_scale = _moderately_unscaled(product.lhs)
    columns, columns_scale = _moderately_unscaled(product.rhs)
    last = rank_of(columns) - 1
    with columns.owner.location if producer(columns, graph.Transpose) else product.location:
        rows = transposed(columns, [*range(last - 1), last, last - 1])
    key, key_scale = _moderately_unscaled(rows)
    scale *= query_scale * columns_scale * key_scale
    return graph.attention(query, key, op.rhs, mask, scale, visible, zero_nan=guarded)


class RecognizeAttention(RewritePass, name="graph-recognize-attention", anchor="func.func"):
    """Turns spelt-out attention into one node, unless something else uses its scores or weights.

    Results change by rounding.
    """

    def rules(self) -> list[Rule]:
        return [recognize_attention]
