"""Turns the ops of one function into ONNX nodes, under their layer names."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from optpy import Error, Value
from optpy.arrays import Array, dtype_of
from optpy.constants import MOST_INLINE_ELEMENTS, is_splat
from optpy.dialects import graph
from optpy.locations import layer_names
from optpy.translate.onnx.export.element_types import DType, data_inputs, type_to_compute_in
from optpy.translate.onnx.export.names import Names
from optpy.translate.onnx.export.operators import Call, Operand, call, call_for, cast, integers


class NodeWriter:
    """Collects `nodes`, and in `weights` the arrays of the initializers that they use."""

    def __init__(self, ops: Sequence[graph.Node], interface: Iterable[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.weights: dict[str, Array] = {}
        self.names: dict[Value, str] = {}
        layers = (layer for op in ops for layer in layer_names(op.location))
        self._node_names, self._tensor_names = Names(layers), Names()
        for name in interface:
            self._tensor_names.claim(name)
        self._equal_weights: dict[Any, str] = {}
        self._layer = ""

    def add(self, op: graph.Node, output: str | None = None) -> None:
        """Writes `op`, which is not a constant: those are written for their first user."""
        first, *others = layer_names(op.location) or [op.name.partition(".")[2]]
        self._layer = first
        try:
            node = self._in_a_known_type(call_for(op), dtype_of(op.results[0]), output)
        except Error as error:
            raise Error(f"cannot write '{op.name}': {error.message}", at=op) from None
        if others:
            node.doc_string = f"Also stands for {', '.join(others)}."
        self.names[op.results[0]] = self.nodes[-1].output[0]

    def copy(self, value: Value, output: str) -> None:
        self._layer = output
        self._helper(call("Identity", value), output)

    def _in_a_known_type(self, main: Call, result: DType, output: str | None) -> NodeProto:
        """Writes the layer's own node, between casts if its operator needs those."""
        data = data_inputs(main.operator, len(main.inputs))
        dtype = next(dtype_of(x) for n in data if not isinstance(x := main.inputs[n], Call))
        wide = type_to_compute_in(main.operator, dtype)
        inputs = [
            cast(x, wide) if n in data and wide != dtype else x for n, x in enumerate(main.inputs)
        ]
        narrowing = wide != dtype and result == dtype
        name = self._node_names.claim(self._layer)
        node = self._node(main._replace(inputs=inputs), name, None if narrowing else output)
        if narrowing:
            self._helper(cast(node.output[0], dtype), output)
        return node

    def _helper(self, helping: Call, output: str | None = None) -> str:
        name = self._node_names.claim(f"{self._layer}/{helping.operator}", made_up=True)
        return str(self._node(helping, name, output).output[0])

    def _node(self, called: Call, name: str, output: str | None) -> NodeProto:
        inputs = [self._tensor(input) for input in called.inputs]
        outputs = [output or self._tensor_names.claim(f"{name}_output")]
        self.nodes.append(
            helper.make_node(called.operator, inputs, outputs, name, **called.attributes)
        )
        return self.nodes[-1]

    def _tensor(self, input: Operand) -> str:
        if isinstance(input, str):
            return input
        if isinstance(input, Call):
            return self._helper(input)
        if isinstance(input, np.ndarray):
            return self._constant(input, (input.dtype, input.shape, input.tobytes()))
        if input not in self.names:
            self.names[input] = self._constant(input.owner.value, input.owner.attributes["value"])
        return self.names[input]

    def _constant(self, array: Array, key: Any) -> str:
        if key not in self._equal_weights:
            if array.size > MOST_INLINE_ELEMENTS and is_splat(array):
                fill = numpy_helper.from_array(array.flat[:1])
                name = self._helper(call("ConstantOfShape", integers(array.shape), value=fill))
            else:
                name = self._tensor_names.claim(f"{self._layer}_constant")
                self.weights[name] = array
            self._equal_weights[key] = name
        return self._equal_weights[key]
