"""ONNX's message classes, without running the `onnx` package's `__init__`.

That takes most of a second, to register number types with NumPy: longer than compiling a small
model. Protobuf makes one class for each message, so these are the very classes that `onnx` has.
"""

import runpy
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

__all__ = [
    "AttributeProto",
    "FunctionProto",
    "GraphProto",
    "ModelProto",
    "NodeProto",
    "OperatorSetIdProto",
    "SparseTensorProto",
    "TensorProto",
    "TensorShapeProto",
    "ValueInfoProto",
]

if TYPE_CHECKING:
    from onnx import (
        AttributeProto,
        FunctionProto,
        GraphProto,
        ModelProto,
        NodeProto,
        OperatorSetIdProto,
        SparseTensorProto,
        TensorProto,
        TensorShapeProto,
        ValueInfoProto,
    )
else:
    _messages = runpy.run_path(Path(find_spec("onnx").origin).with_name("onnx_ml_pb2.py"))
    globals().update({name: _messages[name] for name in __all__})
