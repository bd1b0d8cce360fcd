"""Folds batch norm and constant arithmetic into the weights of the layer next to it.

A whole chain is folded at once, so the weights are copied once. They must have no other user, as
they would otherwise be kept twice, and must stay within the range of their type.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from optpy import MODIFIED, RewritePass, Rule, Value, has_one_use, producer, replace, rule
from optpy.arrays import Array, compact, dtype_of, shape_of
from optpy.dialects import graph
from optpy.locations import fuse
from optpy.passes.optimize.affine import Affine, affine_chain, as_affine
from optpy.passes.optimize.matching import own_weights, rank_of, with_rank

# For a vector with an entry for each channel, the array that lines it up with a layer's weights.
Spread: TypeAlias = Callable[[Array], Array]


def _scaled(weights: Value, scale: Array, spread: Spread) -> Value:
    """`weights` times `scale`. Raises `FloatingPointError` if that is out of range."""
    array = graph.constant_of(weights)
    if array is None or (scale == 1).all():
        return weights
    uniform = (scale == scale.flat[0]).all()
    factor = np.asarray(scale.flat[0]) if uniform else spread(scale)
    underflows = []
    with np.errstate(
        all="ignore", over="raise", under="call", call=lambda *_: underflows.append(1)
    ):
        product = np.broadcast_to(compact(array) * factor.astype(array.dtype), array.shape)
    if underflows and _drains_a_channel(array, factor, product):
        raise FloatingPointError
    with weights.owner.location:
        return graph.constant(product)


def _drains_a_channel(weights: Array, factor: Array, product: Array) -> bool:
    """Whether even its largest weight becomes subnormal. The others lose less than it rounds by."""
    within = tuple(a for a, size in enumerate(with_rank(factor.shape, weights.ndim)) if size == 1)
    was_normal, is_normal = (
        np.abs(x).max(within, keepdims=True) >= np.finfo(x.dtype).tiny for x in (weights, product)
    )
    return bool((was_normal & ~is_normal & (factor != 0)).any())


def _shifted(bias: Array, affine: Affine, like: Value, channels: int) -> Value:
    """`affine` of `bias`, with all the channels on its last axis."""
    with np.errstate(all="ignore", over="raise"):
        total = bias * affine.scale + affine.shift + np.zeros(channels)
        return graph.constant(total.astype(dtype_of(like)))


def _absorb(
    op: graph.Node,
    axis: int,
    weights: Value,
    bias: Value | None,
    build: Callable[[Affine, Array], Any],
    shortest: int = 1,
) -> Any:
    """Replaces `op` and the affine chain after it with `build(chain's effect, op's bias)`."""
    old_bias = np.zeros(()) if bias is None else graph.constant_of(bias)
    if old_bias is None:
        return None
    chain, affine = affine_chain(op.results[0], axis, scaling=own_weights(weights) is not None)
    if not chain or (len(chain) < shortest and not affine.scales):
        return None
    try:
        with fuse(member.location for member in (op, *chain)):
            replace(chain[-1], build(affine, old_bias))
    except FloatingPointError:
        return None
    return MODIFIED


def _along_first(op: graph.Conv | graph.ConvTranspose) -> Spread:
    """For the channels that axis 0 of the filters counts."""
    return lambda vector: vector.reshape(-1, *[1] * (rank_of(op.weight) - 1))


def _along_second(op: graph.Conv | graph.ConvTranspose) -> Spread:
    """For the channels that axis 1 of the filters counts within each group."""
    first, second, *window = shape_of(op.weight)
    return lambda vector: (
        vector.reshape(op.groups, second)
        .repeat(first // op.groups, axis=0)
        .reshape(first, second, *[1] * len(window))
    )


def _along_columns(vector: Array) -> Array:
    return vector


def _along_rows(vector: Array) -> Array:
    return vector[:, None]


@rule
def fold_into_conv(op: graph.Conv | graph.ConvTranspose) -> Any:
    """conv(x, w, b) * s + t = conv(x, w * s, b * s + t), for s and t per channel"""

    def build(affine: Affine, bias: Array) -> graph.Node:
        spread = _along_first(op) if isinstance(op, graph.Conv) else _along_second(op)
        new_bias = _shifted(bias, affine, op.weight, shape_of(op.results[0])[1])
        return op.rebuild(weight=_scaled(op.weight, affine.scale, spread), bias=new_bias)

    return _absorb(op, 1, op.weight, op.bias, build)


@rule
def fold_into_gemm(op: graph.Gemm) -> Any:
    """gemm(x, w, b) * s + t = gemm(x, w * s, b * s + t), for s and t per column"""

    def build(affine: Affine, bias: Array) -> graph.Node:
        bias_value = _shifted(op.beta * graph.widened(bias), affine, op.rhs, columns)
        rhs = _scaled(op.rhs, affine.scale, _along_rows if op.transpose_rhs else _along_columns)
        return op.rebuild(rhs=rhs, bias=bias_value, beta=1.0)

    columns = shape_of(op.results[0])[1]
    return _absorb(op, 1, op.rhs, op.bias, build)


@rule
def fold_into_matmul(op: graph.MatMul) -> Any:
    """(x @ w) * s + t = x @ (w * s) + t, for s and t per column"""

    def build(affine: Affine, bias: Array) -> Value:
        product = graph.matmul(op.lhs, _scaled(op.rhs, affine.scale, _along_columns))
        if not affine.shift.any():
            return product
        return graph.add(product, _shifted(bias, affine, product, shape_of(product)[-1]))

    # A matmul has no bias of its own, so one addition after it is the form to end in.
    return _absorb(op, rank_of(op.results[0]) - 1, op.rhs, None, build, shortest=2)


@rule
def fold_into_norm(op: graph.BatchNorm | graph.LayerNorm) -> Any:
    """norm(x, g, b) * s + t = norm(x, g * s, b * s + t), for s and t per channel"""

    def build(affine: Affine, bias: Array) -> graph.Node:
        new_bias = _shifted(bias, affine, op.scale, shape_of(op.scale)[-1])
        return op.rebuild(scale=_scaled(op.scale, affine.scale, _along_columns), bias=new_bias)

    axis = 1 if isinstance(op, graph.BatchNorm) else rank_of(op.input) - 1
    return _absorb(op, axis, op.scale, op.bias, build)


@rule
def fold_input_scale(op: graph.Conv | graph.MatMul) -> graph.Node | None:
    """layer(x * s, w) = layer(x, w * s), for s per input channel"""
    input, weights = op.operands[0], op.operands[1]
    scaling = producer(input, graph.Mul | graph.Div)
    if not scaling or not has_one_use(input) or own_weights(weights) is None:
        return None
    is_conv, x = isinstance(op, graph.Conv), scaling.lhs
    with np.errstate(all="ignore"):
        affine = as_affine(scaling, x, 1 if is_conv else rank_of(x) - 1)
    if affine is None or 0 in shape_of(x) or not affine.fits(dtype_of(x)):
        return None
    try:
        if isinstance(op, graph.Conv):
            return op.rebuild(input=x, weight=_scaled(weights, affine.scale, _along_second(op)))
        return op.rebuild(lhs=x, rhs=_scaled(weights, affine.scale, _along_rows))
    except FloatingPointError:
        return None


class FoldIntoWeights(RewritePass, name="graph-fold-batchnorm", anchor="func.func"):
    """Folds batch norm and per-channel constant arithmetic into convolutions and matmuls.

    Weights that something else uses stay as they are. Results change by rounding.
    """

    def rules(self) -> list[Rule]:
        return [fold_into_conv, fold_into_gemm, fold_into_matmul, fold_into_norm, fold_input_scale]
