"""Normalisations that a kernel does row by row, while the row is in the first-level cache."""

from collections.abc import Iterable
from math import prod

from optpy import RewritePass, Rule, Value, rule
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.passes.lower import LOWERINGS
from optpy.passes.tune.packing import tunable


@rule
def normalize_rows(op: graph.LayerNorm) -> Value:
    """layer_norm(x) = row_norm(x), with the normalised axes as one"""
    if not tunable(op):
        return LOWERINGS[op.name](op)
    shape = shape_of(op.input)
    width = prod(shape[op.axis :])
    scale, bias = (graph.as_shape(value, [width]) for value in (op.scale, op.bias))
    rows = graph.as_shape(op.input, [*shape[: op.axis], width])
    return graph.as_shape(graph.row_norm(rows, scale, bias, op.epsilon), shape)


@rule
def softmax_of_rows(op: graph.Softmax) -> Value:
    """softmax(x) = row_softmax(x), if no axis longer than 1 follows its own"""
    shape = shape_of(op.input)
    if not tunable(op) or prod(shape[op.axis + 1 :]) > 1:
        return LOWERINGS[op.name](op)
    return graph.as_shape(graph.row_softmax(graph.as_shape(op.input, shape[: op.axis + 1])), shape)


class FuseRows(RewritePass, name="graph-fuse-rows", anchor="func.func"):
    """Gives each f32 layer norm, and each softmax along the last axis, one kernel."""

    def rules(self) -> Iterable[Rule]:
        return [normalize_rows, softmax_of_rows]
