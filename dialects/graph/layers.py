"""High-level nodes: normalisations, activations and attention.

They compute f16 in f32, except `softmax`, which rounds after each step as ONNX's definition does.
"""

import math
from typing import Literal

import numpy as np

from optpy import Value, builder, require
from optpy.arrays import dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects.graph.base import (
    FLOATS,
    Array,
    HighLevel,
    common_dtype,
    require_axis,
    require_broadcastable,
    result_type,
    widened,
)
from optpy.dialects.graph.contractions import product_shape
from optpy.dialects.graph.functions import error_function

GELU_CUBIC = 0.044715


def _require_shapes(wanted: tuple[int, ...], **operands: Value) -> None:
    for name, operand in operands.items():
        shape = shape_of(operand)
        require(shape == wanted, f"needs a {name} of shape {list(wanted)}, not {list(shape)}")


def softmax_along(scores: Array, axis: int) -> Array:
    powers = np.exp(scores - scores.max(axis, keepdims=True, initial=-np.inf))
    return np.asarray(powers / widened(powers).sum(axis, keepdims=True).astype(powers.dtype))


def attended(
    scores: Array, value: Array, mask: Array | None, visible: Array | None, zero_nan: bool
) -> Array:
    """The rest of attention, once the scores are scaled."""
    scores = scores if visible is None else np.where(visible, scores, 0)
    weights = softmax_along(scores if mask is None else scores + mask, -1)
    return np.asarray((np.where(np.isnan(weights), 0, weights) if zero_nan else weights) @ value)


def normalized(input: Array, scale: Array, bias: Array, epsilon: float) -> Array:
    axes, wide = tuple(range(input.ndim - scale.ndim, input.ndim)), widened(input)
    centred = wide - wide.sum(axes, keepdims=True) / scale.size
    variance = (centred * centred).sum(axes, keepdims=True) / scale.size
    return np.asarray(centred / np.sqrt(variance + epsilon) * scale + bias, input.dtype)


class BatchNorm(HighLevel, name="batch_norm"):
    """`(input - mean) / sqrt(variance + epsilon) * scale + bias`, for each channel on axis 1."""

    input: Value
    scale: Value
    bias: Value
    mean: Value
    variance: Value
    epsilon: float = 1e-5

    def infer(self) -> ir.Type:
        shape = shape_of(self.input)
        require_axis(1, shape)
        vectors = {name: getattr(self, name) for name in ("scale", "bias", "mean", "variance")}
        _require_shapes(shape[1:2], **vectors)
        return result_type(shape, common_dtype(FLOATS, self.input, *vectors.values()))

    def evaluate(
        self, input: Array, scale: Array, bias: Array, mean: Array, variance: Array
    ) -> Array:
        factor = scale / np.sqrt(widened(variance) + self.epsilon)
        channels = (-1, *[1] * (input.ndim - 2))
        centred = widened(input) - mean.reshape(channels)
        return np.asarray(centred * factor.reshape(channels) + bias.reshape(channels), input.dtype)


class LayerNorm(HighLevel, name="layer_norm"):
    """Gives the axes from `axis` on a mean of 0 and a variance of 1, then scales and shifts them.

    `scale` and `bias` have the shape of those axes.
    """

    input: Value
    scale: Value
    bias: Value
    axis: int
    epsilon: float = 1e-5

    def infer(self) -> ir.Type:
        shape = shape_of(self.input)
        require_axis(self.axis, shape)
        _require_shapes(shape[self.axis :], scale=self.scale, bias=self.bias)
        return result_type(shape, common_dtype(FLOATS, self.input, self.scale, self.bias))

    def evaluate(self, input: Array, scale: Array, bias: Array) -> Array:
        return normalized(input, scale, bias, self.epsilon)


class Softmax(HighLevel, name="softmax"):
    """`exp(input)`, scaled so that it sums to 1 along `axis`."""

    input: Value
    axis: int

    def infer(self) -> ir.Type:
        shape = shape_of(self.input)
        require_axis(self.axis, shape)
        return result_type(shape, common_dtype(FLOATS, self.input))

    def evaluate(self, input: Array) -> Array:
        return softmax_along(input, self.axis)


class Gelu(HighLevel, name="gelu"):
    """`input * (1 + erf(input / sqrt(2))) / 2`, or the usual approximation of it by `tanh`."""

    input: Value
    approximate: Literal["none", "tanh"] = "none"

    def infer(self) -> ir.Type:
        return result_type(shape_of(self.input), common_dtype(FLOATS, self.input))

    def evaluate(self, input: Array) -> Array:
        x = widened(input)
        if self.approximate == "tanh":
            gate = np.tanh(math.sqrt(2 / math.pi) * (x + GELU_CUBIC * x * x * x))
        else:
            gate = error_function(x * math.sqrt(0.5))
        return np.asarray(0.5 * x * (1 + gate), input.dtype)


class Attention(HighLevel, name="attention"):
    """`softmax(scale * query @ transpose(key) + mask) @ value`.

    The shapes are (..., queries, depth), (..., keys, depth) and (..., keys, width). The leading
    axes broadcast, and `mask` and `visible` broadcast to (..., queries, keys). Where `visible` is
    false the mask stands alone, even if the score is NaN. `zero_nan` turns the softmax's NaNs into
    zeros, as PyTorch does for a query that may see no key.
    """

    query: Value
    key: Value
    value: Value
    mask: Value | None = None
    scale: float = 1.0
    visible: Value | None = None
    zero_nan: bool = False

    def infer(self) -> ir.Type:
        key = shape_of(self.key)
        scores = product_shape(shape_of(self.query), key[:-2] + key[-2:][::-1])
        if self.mask is not None:
            require_broadcastable("a mask", shape_of(self.mask), scores)
        if self.visible is not None:
            require_broadcastable("a 'visible'", shape_of(self.visible), scores)
            require(dtype_of(self.visible) == np.bool_, "needs booleans as its 'visible'")
        dtype = common_dtype(FLOATS, self.query, self.key, self.value, self.mask)
        return result_type(product_shape(scores, shape_of(self.value)), dtype)

    def evaluate(
        self, query: Array, key: Array, value: Array, mask: Array | None, visible: Array | None
    ) -> Array:
        scores = widened(query) @ widened(key).mT * self.scale
        return attended(scores, widened(value), mask, visible, self.zero_nan).astype(query.dtype)


batch_norm = builder(BatchNorm)
layer_norm = builder(LayerNorm)
softmax = builder(Softmax)
gelu = builder(Gelu)
attention = builder(Attention)
