"""opt-py as an ONNX backend. Both this module and its `Backend` class have the interface."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from onnx.backend import base

import optpy
from optpy.arrays import Array
from optpy.errors import Error, require
from optpy.translate.onnx import Model, NeedsInputs
from optpy.translate.onnx.functions import NEWEST_OPSET


class PreparedModel(base.BackendRep):
    """A model that is compiled when first run, and again for other shapes."""

    def __init__(self, model: Model, **options: Any) -> None:
        self._model = model
        self._program = optpy.compile(model, **options)

    def run(self, inputs: Any, **options: Any) -> tuple[Any, ...]:
        """Takes arrays by name or in order, or one array. Outputs go by position or by name."""
        if not isinstance(inputs, Mapping):
            names = [input.name for input in self._model.inputs]
            given = inputs if isinstance(inputs, list | tuple) else [inputs]
            require(
                len(given) == len(names), f"the model has {len(names)} inputs, not {len(given)}"
            )
            inputs = dict(zip(names, given, strict=True))
        results = self._program.run({name: _as_array(input) for name, input in inputs.items()})
        outputs = self._model.outputs
        return base.namedtupledict("Outputs", outputs)(*(results[name] for name in outputs))


class Backend(base.Backend):
    """Options such as `threads=` and `backend=` go to `optpy.compile`."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: ModelProto, device: str = "CPU", **options: Any) -> bool:
        try:
            Model(model).build()
        except NeedsInputs:
            pass
        except Error:
            return False
        return cls.supports_device(device)

    @classmethod
    def prepare(cls, model: ModelProto, device: str = "CPU", **options: Any) -> PreparedModel:
        require(cls.supports_device(device), f"device '{device}' is not supported; use 'CPU'")
        known = {name: options[name] for name in ("threads", "backend") if name in options}
        return PreparedModel(Model(model), **known)

    @classmethod
    def run_node(
        cls,
        node: NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[Any, tuple[int, ...]]] | None = None,
        **options: Any,
    ) -> tuple[Any, ...]:
        if not isinstance(inputs, Mapping):
            inputs = dict(zip(filter(None, node.input), inputs, strict=True))
        infos = [_info(name, _as_array(input)) for name, input in inputs.items()]
        outputs = [ValueInfoProto(name=name) for name in node.output if name]
        opset = helper.make_opsetid(node.domain, options.get("opset_version", NEWEST_OPSET))
        graph = helper.make_graph([node], node.op_type, infos, outputs)
        model = helper.make_model(graph, opset_imports=[opset])
        return cls.prepare(model, device, **options).run(inputs)


def _as_array(input: Any) -> Array:
    return numpy_helper.to_array(input) if isinstance(input, TensorProto) else np.asarray(input)


def _info(name: str, array: Array) -> ValueInfoProto:
    code = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, code, array.shape)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
