"""Products with a matrix of weights, and the activation that usually follows them."""

from collections.abc import Iterable
from math import pi, prod, sqrt

from optpy import RewritePass, Rule, Value, rule
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.passes.lower import LOWERINGS
from optpy.passes.target import Target
from optpy.passes.tune.costs import Product, plan_product
from optpy.passes.tune.packing import bias_epilogue, frozen, in_panels, tunable
from optpy.passes.tune.targeted import TargetedPass


class PackMatmuls(TargetedPass, name="graph-pack-matmuls"):
    """Turns a product with a constant matrix into `packed_conv`, in the cost model's tile."""

    roots = (graph.MatMul,)

    def rewrite(self, op: graph.MatMul, target: Target) -> Value | None:
        weights = graph.constant_of(op.rhs)
        if weights is None or prod(weights.shape[:-2]) != 1 or not tunable(op):
            return None
        *outer, channels = shape = shape_of(op.result)
        depth = weights.shape[-2]
        tile = plan_product(Product(1, prod(outer), depth, channels), target).tile
        packed = frozen(in_panels(weights.reshape(1, depth, channels).mT, tile.columns))
        result = graph.packed_conv(
            op.lhs, *bias_epilogue(None), tile.lanes, packed, channels, [], [], tile.rows
        )
        return graph.as_shape(result, shape)


@rule
def gelu_in_few_steps(op: graph.Gelu) -> Value | None:
    """(1 + tanh(u)) / 2 = sigmoid(2 u)"""
    x = op.input
    if not tunable(op):
        lowered: Value = LOWERINGS[op.name](op)
        return lowered
    if op.approximate == "none":
        return graph.erf_gelu(x)
    linear = 2 * sqrt(2 / pi)
    cubic = graph.mul(graph.mul(x, x), graph.constant_like(x, linear * graph.GELU_CUBIC))
    return graph.mul(
        x, graph.sigmoid(graph.mul(x, graph.add(cubic, graph.constant_like(x, linear))))
    )


class FastGelu(RewritePass, name="graph-fast-gelu", anchor="func.func"):
    """Writes GELU as element-wise primitives that take few instructions and can be fused."""

    def rules(self) -> Iterable[Rule]:
        return [gelu_in_few_steps]
