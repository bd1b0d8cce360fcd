"""Gives convolutions and pools their direct, channels-last forms."""

from math import prod

from optpy import Value
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.dialects.graph.expressions import parse_expression
from optpy.passes.target import Target
from optpy.passes.tune.costs import plan_direct
from optpy.passes.tune.layout import (
    as_image,
    channels_first,
    channels_last,
    from_image,
    planar,
    rearranged,
)
from optpy.passes.tune.packing import bias_epilogue, pack, tunable
from optpy.passes.tune.targeted import TargetedPass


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
            window, (extras, epilogue) = planar(sizes, 1), bias_epilogue(op.bias)
            taps = rearranged(op.weight, [*range(1, len(sizes) + 2), 0], (*window, outputs))
        else:
            window = planar(op.window, 1)
            if op.kind == "mean":
                epilogue = parse_expression(f"mul(x0, {1 / prod(window)})")
        image = graph.depthwise(
            as_image(op.input),
            extras,
            epilogue,
            target.lanes,
            taps,
            "max" if isinstance(op, graph.Pool) and op.kind == "max" else "sum",
            window,
            planar(op.strides, 1),
            planar(op.dilations, 1),
            planar(op.low, 0),
            planar(op.high, 0),
        )
        return from_image(image, op.result)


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
