"""Activation functions. Recurrent layers use them too, and take their defaults from here."""

from typing import Literal

from optpy import Value
from optpy.arrays import dtype_of
from optpy.dialects import graph
from optpy.dialects.graph import constant_like, scaled, shifted
from optpy.translate.onnx.importers import importer
from optpy.translate.onnx.operators.arithmetic import expm1
from optpy.translate.onnx.operators.common import as_float, clamped, is_negative, rounded_once


@importer("LeakyRelu")
def leaky_relu(x: Value, *, alpha: float = 0.01) -> Value:
    return prelu(x, constant_like(x, alpha))


@importer("PRelu")
def prelu(x: Value, slope: Value) -> Value:
    return graph.select(is_negative(x), graph.mul(slope, x), x)


@importer("ThresholdedRelu")
def thresholded_relu(x: Value, *, alpha: float = 1.0) -> Value:
    return graph.select(graph.less(constant_like(x, alpha), x), x, constant_like(x, 0))


@importer("Shrink")
def shrink(input: Value, *, lambd: float = 0.5, bias: float = 0.0) -> Value:
    x = as_float(input)
    above = graph.select(
        graph.less(constant_like(x, lambd), x), shifted(x, -bias), constant_like(x, 0)
    )
    y = graph.select(graph.less(x, constant_like(x, -lambd)), shifted(x, bias), above)
    return graph.as_dtype(y, dtype_of(input))


@importer("Elu")
@rounded_once
def elu(x: Value, *, alpha: float = 1.0) -> Value:
    return graph.select(is_negative(x), scaled(expm1(x), alpha), x)


@importer("Selu")
@rounded_once
def selu(
    x: Value, *, alpha: float = 1.6732631921768188, gamma: float = 1.0507010221481323
) -> Value:
    return scaled(elu(x, alpha=alpha), gamma)


@importer("Celu")
@rounded_once
def celu(x: Value, *, alpha: float = 1.0) -> Value:
    bent = scaled(expm1(graph.div(x, constant_like(x, alpha))), alpha)
    return graph.select(is_negative(x), bent, x)


@importer("HardSigmoid")
@rounded_once
def hard_sigmoid(x: Value, *, alpha: float = 0.2, beta: float = 0.5) -> Value:
    return clamped(shifted(scaled(x, alpha), beta), 0, 1)


@importer("HardSwish")
@rounded_once
def hard_swish(x: Value) -> Value:
    return graph.mul(x, hard_sigmoid(x, alpha=1 / 6))


@importer("Swish")
@rounded_once
def swish(x: Value, *, alpha: float = 1.0) -> Value:
    return graph.mul(x, graph.sigmoid(scaled(x, alpha)))


@importer("Softsign")
@rounded_once
def softsign(x: Value) -> Value:
    return graph.div(x, shifted(graph.absolute(x), 1))


@importer("Softplus")
@rounded_once
def softplus(x: Value) -> Value:
    """log(1 + exp(x)) = max(x, 0) + log1p(exp(-|x|)), which cannot overflow."""
    return graph.add(graph.relu(x), graph.log1p(graph.exp(graph.neg(graph.absolute(x)))))


@importer("Mish")
@rounded_once
def mish(x: Value) -> Value:
    """tanh(softplus(x)) = n / (n + 2) for n = exp(x) * (exp(x) + 2). From 20 on, that is 1."""
    power = graph.exp(graph.minimum(x, constant_like(x, 20)))
    n = graph.mul(power, shifted(power, 2))
    return graph.mul(x, graph.div(n, shifted(n, 2)))


@importer("Gelu")
def gelu(x: Value, *, approximate: Literal["none", "tanh"] = "none") -> Value:
    return graph.gelu(x, approximate)
