"""The `onnx` format."""

from collections.abc import Mapping

from optpy import Context, Format, Module, Printing
from optpy.bindings import ir
from optpy.output import Output
from optpy.source import Source
from optpy.translate.onnx.model import Model


class Onnx(Format, name="onnx", binary=True):
    """An ONNX model.

    It is written from the function `entry`, by default `main`. Its weights go to NAME.onnx.data
    with `external_data`, and always when the model would be over 2 GB.
    """

    entry: str | None = None
    external_data: bool = False

    def write(self, module: Module, output: Output, printing: Printing) -> None:
        from optpy.translate.onnx.export import write_model  # reading needs none of the passes

        write_model(module, output, self.entry, self.external_data)

    def read(self, source: Source, context: Context, dims: Mapping[str, int]) -> ir.Operation:
        return Model.read(source).build(dims, context=context).module.operation
