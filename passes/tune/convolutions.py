"""Chooses a channels-last form for each convolution and pool."""

from collections.abc import Sequence
from math import prod

import numpy as np

from optpy import Value
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.dialects.graph.bilinear import filtering
from optpy.dialects.graph.fused import parse_expression
from optpy.passes.arithmetic import ceil_div
from optpy.passes.target import Target
from optpy.passes.tune.costs import (
    copy_cycles,
    plan_direct,
    plan_winograd,
)
from optpy.passes.tune.layout import channels_first, channels_last, rearranged
from optpy.passes.tune.packing import bias_epilogue, frozen, in_panels, pack, transformed, tunable
from optpy.passes.tune.targeted import TargetedPass


def _planar(entries: Sequence[int], neutral: int) -> tuple[int, ...]:
    """One spatial axis as two, of which the first has size 1."""
    return (neutral, *entries)[-2:]


def _image_shape(value: Value) -> tuple[int, ...]:
    batch, channels, *spatial = shape_of(value)
    return (batch, *_planar(spatial, 1), channels)


def _as_image(input: Value) -> Value:
    return graph.as_shape(channels_last(input), _image_shape(input))


def _from_image(image: Value, like: Value) -> Value:
    batch, channels, *spatial = shape_of(like)
    return channels_first(graph.as_shape(image, (batch, *spatial, channels)))


class ChooseDepthwise(TargetedPass, name="graph-depthwise"):
    """Turns pools, and convolutions with one channel in each group, into `depthwise`."""

    roots = (graph.Conv, graph.Pool)

    def rewrite(self, op: graph.Conv | graph.Pool, target: Target) -> Value | None:
        if len(op.strides) > 2 or not tunable(op):
            return None
        taps, (extras, epilogue) = None, bias_epilogue(None)
        if isinstance(op, graph.Conv):
            outputs, depth, *sizes = shape_of(op.weight)
            if outputs != op.groups or depth != 1:
                return None
            window, (extras, epilogue) = _planar(sizes, 1), bias_epilogue(op.bias)
            taps = rearranged(op.weight, [*range(1, len(sizes) + 2), 0], (*window, outputs))
        else:
            window = _planar(op.window, 1)
            if op.kind == "mean":
                epilogue = parse_expression(f"mul(x0, {1 / prod(window)})")
        image = graph.depthwise(
            _as_image(op.input),
            extras,
            epilogue,
            target.lanes,
            taps,
            "max" if isinstance(op, graph.Pool) and op.kind == "max" else "sum",
            window,
            _planar(op.strides, 1),
            _planar(op.dilations, 1),
            _planar(op.low, 0),
            _planar(op.high, 0),
        )
        return _from_image(image, op.result)


def _winograd_weights(op: graph.Conv) -> graph.Array | None:
    """The weights as (outputs, inputs, height, width), if Winograd's method can apply."""
    weights = graph.constant_of(op.weight)
    plain = len(op.strides) <= 2 and op.groups == 1 and max(op.dilations) == 1
    if weights is None or not plain or not tunable(op) or prod(weights.shape[2:]) == 1:
        return None
    return weights.reshape(*weights.shape[:2], *_planar(weights.shape[2:], 1))


def _direct_cycles(op: graph.Conv, target: Target) -> float:
    _, depth, *window = shape_of(op.weight)
    padding = copy_cycles(prod(shape_of(op.input))) if any((*op.low, *op.high)) else 0
    return plan_direct(_image_shape(op.result), window, depth, target).cycles + padding


class SpaceToDepth(TargetedPass, name="graph-space-to-depth"):
    """Folds a convolution's strides into its channels, where it has too few to fill a vector.

    This is done only if Winograd's method then pays, as it does on a network's first layer.
    """

    roots = (graph.Conv,)

    def rewrite(self, op: graph.Conv, target: Target) -> Value | None:
        weights = _winograd_weights(op)
        if weights is None or len(op.strides) != 2 or max(op.strides) == 1:
            return None
        (outputs, depth, *window), (down, across) = weights.shape, op.strides
        folded, deeper = list(map(ceil_div, window, op.strides)), depth * down * across
        plan = plan_winograd(_image_shape(op.result), folded, (1, 1), deeper, target)
        # Both forms pad and transpose their input, but the fold is a slower transpose.
        if depth >= 8 or not plan or plan.cycles > 0.8 * _direct_cycles(op, target):
            return None

        batch, _, *sizes = shape_of(op.input)
        cells = [n + taps - 1 for n, taps in zip(shape_of(op.result)[2:], folded, strict=True)]
        axes = zip(cells, op.strides, op.low, sizes, strict=True)
        high = [count * stride - low - size for count, stride, low, size in axes]
        input = graph.padded(op.input, [0, 0, *op.low], [0, 0, *high])
        input = graph.reshape(input, (batch, depth, cells[0], down, cells[1], across))
        input = graph.reshape(graph.transpose(input, (0, 2, 4, 1, 3, 5)), (batch, *cells, deeper))

        weights = np.pad(
            weights, [(0, 0), (0, 0), (0, -window[0] % down), (0, -window[1] % across)]
        )
        weights = weights.reshape(outputs, depth, folded[0], down, folded[1], across)
        weight = graph.constant(
            weights.transpose(0, 1, 3, 5, 2, 4).reshape(outputs, deeper, *folded)
        )
        return graph.conv(channels_first(input), weight, op.bias, (1, 1), (1, 1), (0, 0), (0, 0))


class ChooseWinograd(TargetedPass, name="graph-winograd"):
    """Turns a convolution into `winograd_conv`, if the cost model finds a patch size that pays."""

    roots = (graph.Conv,)

    def rewrite(self, op: graph.Conv, target: Target) -> Value | None:
        if (weights := _winograd_weights(op)) is None:
            return None
        (outputs, depth, *window), strides = weights.shape, _planar(op.strides, 1)
        plan = plan_winograd(_image_shape(op.result), window, strides, depth, target)
        # A close call goes to the direct form, which has smaller weights and rounds less.
        if not plan or plan.cycles > 0.9 * _direct_cycles(op, target):
            return None
        if not np.isfinite(weights).all():
            return None
        down, across = map(filtering, plan.patch, window, strides)
        image = graph.winograd_conv(
            _as_image(op.input),
            *bias_epilogue(op.bias),
            plan.tile.lanes,
            frozen(transformed(in_panels(weights[None], plan.tile.columns)[0], down, across)),
            outputs,
            window,
            strides,
            _planar(op.low, 0),
            _planar(op.high, 0),
            plan.patch,
            plan.tile.rows,
        )
        return _from_image(image, op.result)


class PackConvs(TargetedPass, name="graph-pack-convs"):
    """Turns a convolution into `packed_conv`, in the cost model's tile."""

    roots = (graph.Conv,)

    def rewrite(self, op: graph.Conv, target: Target) -> Value | None:
        if not tunable(op):
            return None
        (outputs, depth, *window), strides = shape_of(op.weight), op.strides
        batch, _, *positions = shape_of(op.result)
        input = graph.padded(channels_last(op.input), [0, *op.low, 0], [0, *op.high, 0])
        if prod(window) == 1:
            # Without its strides this is one long matrix product, and the copy is small beside it.
            taken = enumerate(zip(shape_of(input)[1:-1], strides, strict=True), start=1)
            input = graph.sliced(input, {axis: range(0, n, step) for axis, (n, step) in taken})
            positions, strides = [batch * prod(positions)], [1] * len(strides)
            batch = 1
        tile = plan_direct((batch, *positions, outputs // op.groups), window, depth, target).tile
        result = graph.packed_conv(
            input,
            *bias_epilogue(op.bias),
            tile.lanes,
            pack(op.weight, op.groups, tile.columns),
            outputs,
            strides,
            op.dilations,
            tile.rows,
        )
        return channels_first(result)
