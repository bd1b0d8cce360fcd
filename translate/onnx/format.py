"""The `onnx` format."""

from collections.abc import Mapping

from optpy import Context, Format
from optpy.bindings import ir
from optpy.source import Source
from optpy.translate.onnx.model import Model


class Onnx(Format, name="onnx", binary=True):
    """An ONNX model."""

    def read(self, source: Source, context: Context, dims: Mapping[str, int]) -> ir.Operation:
        return Model.read(source).build(dims, context=context).module.operation
