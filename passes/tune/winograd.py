"""Chooses the convolutions that Winograd's algorithm makes faster, and their patch sizes."""

from collections.abc import Sequence
from math import prod

import numpy as np

from optpy import Value
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.dialects.graph.bilinear import filtering
from optpy.passes.arithmetic import ceil_div
from optpy.passes.target import Target
from optpy.passes.tune.costs import (
    Plan,
    copy_cycles,
    plan_direct,
    plan_winograd,
)
from optpy.passes.tune.layout import (
    as_image,
    from_image,
    image_shape,
    planar,
)
from optpy.passes.tune.packing import bias_epilogue, frozen, in_panels, transformed, tunable
from optpy.passes.tune.targeted import TargetedPass


def _winograd_weights(op: graph.Conv) -> graph.Array | None:
    """The weights as (outputs, inputs, height, width), if Winograd's method can apply."""
    weights = graph.constant_of(op.weight)
    plain = len(op.strides) <= 2 and op.groups == 1 and max(op.dilations) == 1
    if weights is None or not plain or not tunable(op) or prod(weights.shape[2:]) == 1:
        return None
    if not np.isfinite(weights).all():
        return None
    return weights.reshape(*weights.shape[:2], *planar(weights.shape[2:], 1))


def _direct_cycles(op: graph.Conv, target: Target) -> float:
    _, depth, *window = shape_of(op.weight)
    padding = copy_cycles(prod(shape_of(op.input))) if any((*op.low, *op.high)) else 0
    return plan_direct(image_shape(op.result), window, depth, target).cycles + padding


def _winograd(
    op: graph.Conv,
    image: Value,
    weights: graph.Array,
    strides: Sequence[int],
    pads: tuple[Sequence[int], Sequence[int]],
    plan: Plan,
) -> Value:
    """Gives the result of `op`. `weights` holds NaN where their window was only filled up."""
    outputs, _, *window = weights.shape
    taps = in_panels(weights[None], plan.tile.columns)[0]
    down, across = map(filtering, plan.patch, window, strides)
    result = graph.guarded_winograd_conv(
        image,
        *bias_epilogue(op.bias),
        plan.tile.lanes,
        frozen(transformed(taps, down, across)),
        outputs,
        window,
        strides,
        *pads,
        plan.patch,
        plan.tile.rows,
        frozen(taps),
    )
    return from_image(result, op.result)


class SpaceToDepth(TargetedPass, name="graph-space-to-depth"):
    """Folds a convolution's strides into its channels, to make it a `guarded_winograd_conv`.

    This pays where there are too few channels to fill a vector, as in a network's first layer.
    """

    roots = (graph.Conv,)

    def rewrite(self, op: graph.Conv, target: Target) -> Value | None:
        if len(op.strides) != 2 or max(op.strides) == 1 or shape_of(op.weight)[1] >= 8:
            return None
        if (weights := _winograd_weights(op)) is None:
            return None
        (outputs, depth, *window), (down, across) = weights.shape, op.strides
        folded, deeper = list(map(ceil_div, window, op.strides)), depth * down * across
        plan = plan_winograd(image_shape(op.result), folded, (1, 1), deeper, target)
        # Both forms pad and transpose their input, but the fold is a slower transpose.
        if not plan or plan.cycles > 0.8 * _direct_cycles(op, target):
            return None

        batch, _, *sizes = shape_of(op.input)
        cells = [n + taps - 1 for n, taps in zip(shape_of(op.result)[2:], folded, strict=True)]
        axes = zip(cells, op.strides, op.low, sizes, strict=True)
        high = [count * stride - low - size for count, stride, low, size in axes]
        input = graph.padded(op.input, [0, 0, *op.low], [0, 0, *high])
        input = graph.reshape(input, (batch, depth, cells[0], down, cells[1], across))
        input = graph.reshape(graph.transpose(input, (0, 2, 4, 1, 3, 5)), (batch, *cells, deeper))

        filling = [(0, 0), (0, 0), (0, -window[0] % down), (0, -window[1] % across)]
        weights = np.pad(weights, filling, constant_values=np.nan)
        weights = weights.reshape(outputs, depth, folded[0], down, folded[1], across)
        weights = weights.transpose(0, 1, 3, 5, 2, 4).reshape(outputs, deeper, *folded)
        return _winograd(op, input, weights, (1, 1), ((0, 0), (0, 0)), plan)


class ChooseWinograd(TargetedPass, name="graph-winograd"):
    """Turns a convolution into `guarded_winograd_conv`, if some size of patch pays."""

    roots = (graph.Conv,)

    def rewrite(self, op: graph.Conv, target: Target) -> Value | None:
        if (weights := _winograd_weights(op)) is None:
            return None
        (_, depth, *window), strides = weights.shape, planar(op.strides, 1)
        plan = plan_winograd(image_shape(op.result), window, strides, depth, target)
        # A close call goes to the direct form, which has smaller weights and rounds less.
        if not plan or plan.cycles > 0.9 * _direct_cycles(op, target):
            return None
        pads = planar(op.low, 0), planar(op.high, 0)
        return _winograd(op, as_image(op.input), weights, strides, pads, plan)
