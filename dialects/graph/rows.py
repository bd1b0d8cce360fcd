"""The nodes that `graph-tune` makes of normalisations along the last axis of an f32 tensor."""

import numpy as np

from optpy import Value, builder, require
from optpy.bindings import ir
from optpy.dialects.graph.base import Array, Primitive, result_type
from optpy.dialects.graph.layers import normalized, softmax_along
from optpy.dialects.graph.tuned import single_precision

__all__ = ["RowNorm", "RowSoftmax", "row_norm", "row_softmax"]


class RowSoftmax(Primitive, name="row_softmax"):
    """`softmax` along the last axis."""

    overwrites = ("input",)

    input: Value

    def infer(self) -> ir.Type:
        shape = single_precision("input", self.input)
        require(shape, "needs at least one axis")
        return result_type(shape, np.float32)

    def evaluate(self, input: Array) -> Array:
        return softmax_along(input, -1)


class RowNorm(Primitive, name="row_norm"):
    """`layer_norm` along the last axis."""

    overwrites = ("input",)

    input: Value
    scale: Value
    bias: Value
    epsilon: float

    def infer(self) -> ir.Type:
        shape = single_precision("input", self.input)
        for name, value in (("scale", self.scale), ("bias", self.bias)):
            fits = single_precision(name, value, 1) == shape[-1:]
            require(fits, f"needs a {name} as long as the last axis of {list(shape)}")
        return result_type(shape, np.float32)

    def evaluate(self, input: Array, scale: Array, bias: Array) -> Array:
        return normalized(input, scale, bias, self.epsilon)


row_softmax = builder(RowSoftmax)
row_norm = builder(RowNorm)
