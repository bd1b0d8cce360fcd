"""Merges and cancels transposes, reshapes and broadcasts."""

from optpy import RewritePass, Rule, Value, producer, rule
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.passes.optimize.axes import axis_groups, keeps_order, reshaped, transposed
from optpy.passes.optimize.matching import size_of, sole_producer, sole_user


@rule
def merge_transposes(op: graph.Transpose) -> Value | None:
    """transpose(transpose(x, p), q) = transpose(x, p[q]); moving axes of size 1 is a reshape"""
    if producer(op.input, graph.Transpose) or keeps_order(shape_of(op.input), op.perm):
        return transposed(op.input, op.perm)
    return None


@rule
def merge_reshapes(op: graph.Reshape) -> Value | None:
    """reshape(reshape(x), s) = reshape(x, s), which is x if s is its shape"""
    if producer(op.input, graph.Reshape) or op.input.type == op.result.type:
        return reshaped(op.input, op.shape)
    return None


@rule
def merge_broadcasts(op: graph.Broadcast) -> Value | None:
    """broadcast(broadcast(x), s) = broadcast(x, s); one that repeats nothing is a reshape"""
    if inner := producer(op.input, graph.Broadcast):
        return graph.broadcast_to(inner.input, op.shape)
    return reshaped(op.input, op.shape) if size_of(op.input) == size_of(op.result) > 0 else None


@rule
def transpose_before_reshape(op: graph.Transpose) -> Value | None:
    """transpose(reshape(x)) = reshape(transpose(x)), if what the reshape mixes moves as one

    It is done only where one of the two then merges with its new neighbour.
    """
    inner = sole_producer(op.input, graph.Reshape)
    if not inner or not size_of(op.input):
        return None
    x = inner.input
    if not producer(x, graph.Transpose) and not isinstance(sole_user(op.result), graph.Reshape):
        return None
    old, new = shape_of(x), shape_of(op.input)
    order = [axis for axis in op.perm if new[axis] != 1]
    groups = sorted(axis_groups(old, new), key=lambda group: order.index(group[1][0]))
    if [axis for _, axes in groups for axis in axes] != order:
        return None
    moved = (axis for axes, _ in groups for axis in axes)
    perm = [axis if size == 1 else next(moved) for axis, size in enumerate(old)]
    return reshaped(transposed(x, perm), shape_of(op.result))


LAYOUT_RULES = [merge_transposes, merge_reshapes, merge_broadcasts, transpose_before_reshape]


class SimplifyLayout(RewritePass, name="graph-simplify-layout", anchor="func.func"):
    """Merges neighbouring transposes, reshapes and broadcasts, and drops those that do nothing."""

    def rules(self) -> list[Rule]:
        return LAYOUT_RULES
