"""Matrix products."""

import numpy as np

from optpy import Value, builder, require
from optpy.arrays import shape_of
from optpy.bindings import ir
from optpy.dialects.graph.base import (
    FLOATS,
    NUMBERS,
    Array,
    HighLevel,
    Primitive,
    Shape,
    broadcast_shapes,
    common_dtype,
    require_broadcastable,
    result_type,
    widened,
)


def product_shape(lhs: Shape, rhs: Shape) -> Shape:
    """The shape of a batched matrix product."""
    fits = min(len(lhs), len(rhs)) >= 2 and lhs[-1] == rhs[-2]
    require(fits, f"cannot multiply matrices of shapes {list(lhs)} and {list(rhs)}")
    return (*broadcast_shapes(lhs[:-2], rhs[:-2]), lhs[-2], rhs[-1])


class MatMul(Primitive, name="matmul"):
    """Multiplies the matrices in the last two axes. The axes before them broadcast."""

    lhs: Value
    rhs: Value

    def infer(self) -> ir.Type:
        shape = product_shape(shape_of(self.lhs), shape_of(self.rhs))
        return result_type(shape, common_dtype(NUMBERS, self.lhs, self.rhs))

    def evaluate(self, lhs: Array, rhs: Array) -> Array:
        return np.asarray(widened(lhs) @ widened(rhs), lhs.dtype)


class Gemm(HighLevel, name="gemm"):
    """`alpha * lhs @ rhs + beta * bias`, for matrices that may each be transposed first."""

    lhs: Value
    rhs: Value
    bias: Value | None = None
    alpha: float = 1.0
    beta: float = 1.0
    transpose_lhs: bool = False
    transpose_rhs: bool = False

    def infer(self) -> ir.Type:
        lhs, rhs = shape_of(self.lhs), shape_of(self.rhs)
        require(len(lhs) == len(rhs) == 2, f"needs matrices, not {list(lhs)} and {list(rhs)}")
        shape = product_shape(
            lhs[::-1] if self.transpose_lhs else lhs, rhs[::-1] if self.transpose_rhs else rhs
        )
        if self.bias is not None:
            require_broadcastable("a bias", shape_of(self.bias), shape)
        return result_type(shape, common_dtype(FLOATS, self.lhs, self.rhs, self.bias))

    def evaluate(self, lhs: Array, rhs: Array, bias: Array | None) -> Array:
        left = widened(lhs.T if self.transpose_lhs else lhs)
        right = widened(rhs.T if self.transpose_rhs else rhs)
        product = self.alpha * (left @ right)
        return np.asarray(product if bias is None else product + self.beta * bias, lhs.dtype)


matmul = builder(MatMul)
gemm = builder(Gemm)
