"""A plugin that adds a graph op, its ONNX import and its lowering."""

import numpy as np

from optpy import Dialect, Value, builder
from optpy.dialects import graph
from optpy.passes.lower import lowering
from optpy.translate.onnx import importer

ACME = Dialect("acme", "Our own layers.")


class SquaredRelu(graph.HighLevel, dialect=ACME, name="squared_relu"):
    """`gain * max(input, 0) ** 2`."""

    input: Value
    gain: float = 1.0

    def infer(self):
        return self.input.type

    def evaluate(self, input):
        return self.gain * np.maximum(input, 0) ** 2


@importer("SquaredRelu", domain="com.acme")
def import_squared_relu(x: Value, *, gain: float = 1.0) -> Value:
    return builder(SquaredRelu)(x, gain)


@lowering
def lower_squared_relu(op: SquaredRelu) -> Value:
    positive = graph.relu(op.input)
    return graph.mul(graph.mul(positive, positive), graph.constant_like(positive, op.gain))
