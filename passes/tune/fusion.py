"""Merges what follows a tuned node into it, so that its result never leaves the cache."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np

from optpy import RewritePass, Rule, Value, has_one_use, producer, rule
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.dialects.graph.expressions import Apply, Expression, Input, Number, Step, can_be_step
from optpy.passes.target import Target
from optpy.passes.tune.costs import plan_direct
from optpy.passes.tune.packing import frozen, in_panels, tunable
from optpy.passes.tune.targeted import TargetedPass

# Past these, an epilogue's operands and code crowd out the kernel that they are in.
MOST_EXTRAS, MOST_STEPS = 6, 48
# Narrow panels keep the lines between two fused layers in cache, and make more tasks.
WIDEST_FUSED_PANEL = 48


def _tuned_source(value: Value, user: graph.Node) -> graph.Tuned | None:
    """The tuned node that gives `value` to `user` alone, maybe through a reshape of its rows."""
    if any(use.owner != user for use in value.uses):
        return None
    if view := producer(value, graph.Reshape):
        same_rows = shape_of(view.input)[-1:] == shape_of(value)[-1:]
        return producer(view.input, graph.Tuned) if same_rows and has_one_use(view.input) else None
    return producer(value, graph.Tuned)


def _scalar(value: Value) -> Number | None:
    known = graph.constant_of(value)
    return Number.of(known) if known is not None and known.size == 1 else None


def _extended(
    source: graph.Tuned, fed: Value, expression: Expression, inputs: Sequence[Value]
) -> tuple[list[Value], Expression]:
    """The extras and epilogue of `expression(inputs)`, where `source` gives the input `fed`."""
    positions: dict[Step, int] = {}
    extras: dict[Value, int] = {}

    def step(made: Step) -> int:
        return positions.setdefault(made, len(positions))

    def leaf(value: Value) -> int:
        return step(_scalar(value) or Input(extras.setdefault(value, len(extras) + 1)))

    def splice(part: Expression, leaves: Sequence[int]) -> int:
        return part.fold(
            leaves,
            lambda number: step(Number.of(number)),
            lambda applied, operands: step(Apply(applied.op, tuple(operands), applied.to)),
        )

    before = splice(source.epilogue, [step(Input(0)), *map(leaf, source.extras)])
    last = splice(expression, [before if input == fed else leaf(input) for input in inputs])
    return list(extras), Expression(tuple(positions)[: last + 1])


@rule
def absorb_elementwise(op: graph.Elementwise | graph.Fused) -> Value | None:
    """f(tuned(x, epilogue=e)) = tuned(x, epilogue=f . e)"""
    inputs, shape = list(op.operands), shape_of(op.result)
    if not tunable(op) or not shape:
        return None
    if isinstance(op, graph.Fused):
        expression = op.expression
    elif can_be_step(type(op)) and not isinstance(op, graph.Cast):
        operands = tuple(range(len(inputs)))
        expression = Expression((*map(Input, operands), Apply(type(op), operands)))
    else:
        return None

    def is_whole(input: Value) -> bool:
        return prod(shape_of(input)) == prod(shape) and shape_of(input)[-1:] == shape[-1:]

    def is_per_channel(input: Value) -> bool:
        return prod(shape_of(input)) == shape[-1] and shape_of(input)[-1:] == shape[-1:]

    if not all(is_whole(input) or is_per_channel(input) or _scalar(input) for input in inputs):
        return None
    for fed in filter(is_whole, inputs):
        if source := _tuned_source(fed, op):
            extras, epilogue = _extended(source, fed, expression, inputs)
            if len(extras) <= MOST_EXTRAS and len(epilogue.steps) <= MOST_STEPS:
                return graph.as_shape(
                    source.rebuild(extras=extras, epilogue=epilogue).result, shape
                )
    return None


class FuseEpilogues(RewritePass, name="graph-fuse-epilogues", anchor="func.func"):
    """Moves biases, residual sums and activations into the tuned node before them."""

    def rules(self) -> Iterable[Rule]:
        return [absorb_elementwise]


class FuseDepthwise(TargetedPass, name="graph-fuse-depthwise"):
    """Merges a convolution into the depthwise convolution or pool that alone reads it."""

    roots = (graph.Depthwise,)

    def rewrite(self, op: graph.Depthwise, target: Target) -> Value | None:
        conv = producer(op.input, graph.PackedConv)
        if isinstance(op, graph.ConvDepthwise) or not conv or not has_one_use(op.input):
            return None
        weights = graph.constant_of(conv.weights)
        if weights is None or len(weights) != 1 or len(conv.strides) != 2:
            return None
        # Its tiles can no longer run on from one row of the image to the next.
        *window, depth = weights.shape[2:-1]
        plan = plan_direct(shape_of(op.input), window, depth, target, WIDEST_FUSED_PANEL)
        unpacked = np.moveaxis(weights, (-1, -2), (2, 3)).reshape(1, -1, depth, *window)
        fields = op.fields()
        fields.update(input=conv.input, lanes=plan.tile.lanes)
        return graph.conv_depthwise(
            **fields,
            weights=frozen(in_panels(unpacked[:, : conv.channels], plan.tile.columns)),
            conv_extras=conv.extras,
            conv_epilogue=conv.epilogue,
            conv_strides=conv.strides,
            conv_dilations=conv.dilations,
            channels=conv.channels,
            rows=plan.tile.rows,
        )
