"""A chain of element-wise primitives as one node."""

from collections.abc import Sequence

import numpy as np

from optpy import Value, builder
from optpy.arrays import dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects.graph.base import Array, Primitive, broadcast_shapes, result_type
from optpy.dialects.graph.expressions import Expression

__all__ = ["Fused", "fused"]


class Fused(Primitive, name="fused"):
    """Computes the element-wise `expression` of its operands `x0`, `x1`, ... in one sweep.

    For example `"t0 = add(x0, x1); mul(t0, sigmoid(t0))"`. The operands broadcast. A number with no
    type is an f32; others read `2:i64`. A conversion reads `cast:f16(x0)`.
    """

    inputs: Sequence[Value]
    expression: Expression

    def infer(self) -> ir.Type:
        inputs = self.inputs
        dtype = self.expression.result_dtype([dtype_of(input) for input in inputs])
        return result_type(broadcast_shapes((), *map(shape_of, inputs)), dtype)

    def evaluate(self, inputs: Sequence[Array]) -> Array:
        shape = np.broadcast_shapes(*(input.shape for input in inputs))
        return np.broadcast_to(self.expression.evaluate(inputs), shape)


fused = builder(Fused)
