"""Writes cnn.onnx, a small residual network with seeded random weights, and an input for it.

Usage: python examples/make_cnn.py [FOLDER]
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

IMAGE_SHAPE = (1, 3, 32, 32)
CLASSES = 10


class Network:
    """Collects nodes and weights. Each layer's output has the layer's name."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []

    def weight(self, name: str, values: NDArray[Any]) -> str:
        self.weights.append(numpy_helper.from_array(values.astype(np.float32), name))
        return name

    def layer(self, operator: str, name: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def conv_norm(self, name: str, x: str, inputs: int, outputs: int, stride: int = 1) -> str:
        """A 3x3 convolution and a batch norm."""
        filters = self.random.normal(0, (2 / (9 * inputs)) ** 0.5, (outputs, inputs, 3, 3))
        weight = self.weight(f"{name}.conv.weight", filters)
        x = self.layer("Conv", f"{name}.conv", x, weight, pads=[1] * 4, strides=[stride] * 2)
        centres = {"scale": 1.0, "bias": 0.0, "mean": 0.0, "variance": 1.0}
        vectors = [
            self.weight(f"{name}.norm.{part}", centre + self.random.uniform(-0.3, 0.3, outputs))
            for part, centre in centres.items()
        ]
        return self.layer("BatchNormalization", f"{name}.norm", x, *vectors)

    def linear(self, name: str, x: str, inputs: int, outputs: int) -> str:
        weight = self.weight(
            f"{name}.weight", self.random.normal(0, inputs**-0.5, (outputs, inputs))
        )
        bias = self.weight(f"{name}.bias", self.random.normal(0, 0.1, outputs))
        return self.layer("Gemm", name, x, weight, bias, transB=1)


def make_model(random: np.random.Generator) -> onnx.ModelProto:
    net = Network(random)
    x = net.layer("Relu", "stem.relu", net.conv_norm("stem", "image", 3, 32))
    skip = net.layer("MaxPool", "stem.pool", x, kernel_shape=[2, 2], strides=[2, 2])
    x = net.layer("Relu", "block1.relu", net.conv_norm("block1", skip, 32, 32))
    x = net.layer("Add", "block2.add", net.conv_norm("block2", x, 32, 32), skip)
    x = net.layer("Relu", "block2.relu", x)
    x = net.layer("Relu", "down.relu", net.conv_norm("down", x, 32, 64, stride=2))
    x = net.layer("Flatten", "head.flatten", net.layer("GlobalAveragePool", "head.pool", x))
    x = net.layer("Softmax", "probabilities", net.linear("head.linear", x, 64, CLASSES))
    graph = helper.make_graph(
        net.nodes,
        "cnn",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, IMAGE_SHAPE)],
        [helper.make_tensor_value_info(x, TensorProto.FLOAT, (1, CLASSES))],
        net.weights,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    model = make_model(random)
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, folder / "cnn.onnx")
    np.savez(folder / "cnn-input.npz", image=random.standard_normal(IMAGE_SHAPE, np.float32))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
