"""Moves transposes and reshapes towards the outputs, where they may meet others and cancel.

Each moves only if the old one dies, so their number never grows. The op that it passes keeps its
layer name, and it keeps its own.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from optpy import RewritePass, Rule, Value, producer, rule
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.dialects.graph import Shape
from optpy.locations import fuse
from optpy.passes.optimize.axes import (
    axis_groups,
    inverse,
    keeps_order,
    picked,
    reshaped,
    transposed,
)
from optpy.passes.optimize.folding import SMALL
from optpy.passes.optimize.layout import LAYOUT_RULES
from optpy.passes.optimize.matching import (
    own_weights,
    rank_of,
    rebuilt_on,
    size_of,
    sole_producer,
    sole_user,
    with_rank,
)

# How many users or following ops a rule looks at, which keeps each match quick.
LOOKAHEAD = 8


def _users(value: Value) -> list[Any] | None:
    """The users of `value`, if they are few."""
    users = [use.owner for use in islice(value.uses, LOOKAHEAD + 1)]
    return users if len(users) <= LOOKAHEAD else None


def _ends_at(value: Value, op: graph.Node) -> bool:
    """Whether `op` and the element-wise chain after it hold all uses, as in `x * sigmoid(x)`."""
    users = _users(value)
    if users is None:
        return False
    # A user of the same kind as the producer will merge with it.
    waiting = {user for user in users if type(user) is not type(value.owner)} - {op}
    for _ in range(LOOKAHEAD):
        last = op.results[0]
        if not waiting or not isinstance(op := sole_user(last), graph.Elementwise):
            break
        if any(operand not in (value, last) and size_of(operand) != 1 for operand in op.operands):
            break
        waiting.discard(op)
    return not waiting


def _mover(op: graph.Node, kind: type[graph.Transpose | graph.Reshape]) -> Any:
    """A producer of `op`'s operands that has the shape of its result and can give way."""
    for operand in op.operands:
        source = producer(operand, kind)
        if source and shape_of(operand) == shape_of(op.results[0]) and _ends_at(operand, op):
            return source
    return None


def _before_transpose(operands: Iterable[Value], perm: Sequence[int]) -> list[Value] | None:
    """What `perm` would turn into each operand, if all can be had without a new transpose."""
    operands, back = list(operands), inverse(perm)
    shapes = [with_rank(shape_of(operand), len(perm)) for operand in operands]
    for operand, shape in zip(operands, shapes, strict=True):
        source = operand.owner
        if isinstance(source, graph.Constant):
            free = size_of(operand) <= SMALL or own_weights(operand) is not None
        else:
            free = isinstance(source, graph.Transpose) and source.perm == tuple(perm)
        if not free and not keeps_order(shape, back):
            return None

    def undo(operand: Value, shape: Shape) -> Value:
        if not shape_of(operand):
            return operand
        if (array := graph.constant_of(operand)) is not None:
            return graph.constant(array.reshape(shape).transpose(back))
        return transposed(graph.as_shape(operand, shape), back)

    return list(map(undo, operands, shapes))


def _transposed_by(mover: graph.Transpose, op: graph.Node) -> Value:
    with mover.location:
        return transposed(op.results[0], mover.perm)


def _reshaped_by(mover: graph.Reshape, op: graph.Node, shape: Shape) -> Value:
    with mover.location:
        return reshaped(op.results[0], shape)


@rule(fuse_locations=False)
def transpose_past_elementwise(op: graph.Elementwise) -> Value | None:
    """f(transpose(x, p), transpose(y, p)) = transpose(f(x, y), p)"""
    mover = _mover(op, graph.Transpose)
    operands = mover and _before_transpose(op.operands, mover.perm)
    return _transposed_by(mover, rebuilt_on(op, operands)) if operands else None


@rule(fuse_locations=False)
def transpose_past_concat(op: graph.Concat) -> Value | None:
    """concat(transpose(x, p), transpose(y, p), a) = transpose(concat(x, y, p[a]), p)"""
    mover = sole_producer(op.inputs[0], graph.Transpose)
    inputs = mover and _before_transpose(op.inputs, mover.perm)
    if not mover or not inputs:
        return None
    return _transposed_by(mover, op.rebuild(inputs=inputs, axis=mover.perm[op.axis]))


@rule(fuse_locations=False)
def transpose_past_axis_op(op: graph.Reduce | graph.ArgReduce | graph.Pad) -> Value | None:
    """f(transpose(x, p), axes) = transpose(f(x, p[axes]), p)"""
    mover = sole_producer(op.input, graph.Transpose)
    if not mover:
        return None
    perm, back = mover.perm, inverse(mover.perm)
    changes: dict[str, Any]
    if isinstance(op, graph.Pad):
        changes = {"low": picked(op.low, back), "high": picked(op.high, back)}
    elif isinstance(op, graph.Reduce):
        changes = {"axes": sorted(picked(perm, op.axes))}
    else:
        changes = {"axis": perm[op.axis]}
    return _transposed_by(mover, op.rebuild(input=mover.input, **changes))


@rule(fuse_locations=False)
def transpose_past_slice(op: graph.Slice) -> Value | None:
    """slice(transpose(x, p), r) = transpose(slice(x, r[inverse(p)]), p)

    With several slices, each gets a transpose, as long as together they take no more than x.
    """
    mover = producer(op.input, graph.Transpose)
    users = mover and _users(op.input)
    if not mover or not users or not all(isinstance(user, graph.Slice) for user in users):
        return None
    if sum(size_of(user.result) for user in users) > size_of(op.input):
        return None
    back = inverse(mover.perm)
    ranges = (picked(entries, back) for entries in (op.starts, op.sizes, op.steps))
    return _transposed_by(mover, graph.Slice(mover.input, *ranges))


def _is_free_to_sink(mover: graph.Reshape) -> bool:
    # Behind a transpose it stays. Otherwise every op of a long chain would climb past each pair.
    return size_of(mover.input) > 0 and not producer(mover.input, graph.Transpose)


def _shape_before(operand: Value, mover: graph.Reshape) -> list[int] | None:
    """The shape in which `operand` broadcasts against the input of `mover` in the same way."""
    old, new = shape_of(mover.input), tuple(mover.shape)
    shape, before = with_rank(shape_of(operand), len(new)), list(old)
    for old_axes, new_axes in axis_groups(old, new):
        repeated = {shape[axis] == 1 for axis in new_axes}
        if len(repeated) > 1:
            return None
        for axis in old_axes if True in repeated else ():
            before[axis] = 1
    while before[:1] == [1]:
        del before[0]
    return before


@rule(fuse_locations=False)
def reshape_past_elementwise(op: graph.Elementwise) -> Value | None:
    """f(reshape(x, s), reshape(y, s)) = reshape(f(x, y), s)"""
    mover = _mover(op, graph.Reshape)
    if not mover or not _is_free_to_sink(mover):
        return None
    sources = [operand.owner for operand in op.operands]
    shapes = [_shape_before(operand, mover) for operand in op.operands]
    for source, shape in zip(sources, shapes, strict=True):
        if shape is None or not (isinstance(source, graph.Constant) or _is_alike(source, mover)):
            return None
    operands = [
        source.input if _is_alike(source, mover) else graph.constant(source.value.reshape(shape))
        for source, shape in zip(sources, shapes, strict=True)
    ]
    return _reshaped_by(mover, rebuilt_on(op, operands), shape_of(op.results[0]))


def _is_alike(op: Any, mover: graph.Reshape) -> bool:
    is_same_shape = isinstance(op, graph.Reshape) and op.shape == mover.shape
    return is_same_shape and shape_of(op.input) == shape_of(mover.input)


def _keeps_rows(op: graph.Reshape) -> bool:
    """Whether it only regroups the rows of a matrix or a stack of them."""
    old, new = shape_of(op.input), op.shape
    return min(len(old), len(new)) >= 2 and old[-1] == new[-1] != 0


@rule(fuse_locations=False)
def reshape_past_matmul(op: graph.MatMul) -> Value | None:
    """reshape(x) @ w = reshape(x @ w), if the rows stay whole and w is one matrix"""
    mover = sole_producer(op.lhs, graph.Reshape)
    if not mover or rank_of(op.rhs) != 2 or not _keeps_rows(mover) or not _is_free_to_sink(mover):
        return None
    return _reshaped_by(mover, op.rebuild(lhs=mover.input), shape_of(op.result))


@rule(fuse_locations=False)
def merge_reshapes_around_matmul(op: graph.Reshape) -> Value | None:
    """reshape(reshape(x) @ w + b) = reshape(x) @ w + b, if the outer one keeps the rows whole"""
    add = sole_producer(op.input, graph.Add)
    product = sole_producer(add.lhs if add else op.input, graph.MatMul)
    inner = product and sole_producer(product.lhs, graph.Reshape)
    if not product or not inner or rank_of(product.rhs) != 2 or not _keeps_rows(op):
        return None
    if add and (rank_of(add.rhs) > 1 or add.lhs.type != add.result.type):
        return None
    with fuse([inner.location, op.location]):
        rows = reshaped(inner.input, [*op.shape[:-1], inner.shape[-1]])
    with product.location:
        result = graph.matmul(rows, product.rhs)
    if not add:
        return result
    with add.location:
        return graph.add(result, add.rhs)


class SinkLayout(RewritePass, name="graph-sink-layout", anchor="func.func"):
    """Moves transposes and reshapes past ops that do not need them, merging any that meet."""

    def rules(self) -> list[Rule]:
        return [
            *LAYOUT_RULES,
            transpose_past_elementwise,
            transpose_past_concat,
            transpose_past_axis_op,
            transpose_past_slice,
            reshape_past_elementwise,
            reshape_past_matmul,
            merge_reshapes_around_matmul,
        ]
