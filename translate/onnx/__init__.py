"""ONNX models as graph modules, and the means to teach the importer another operator."""

from optpy.translate.onnx.importers import OnnxNode, Operand, TensorSequence, importer
from optpy.translate.onnx.model import Model, Specialized
from optpy.translate.onnx.signature import NeedsInputs

__all__ = [
    "Model",
    "NeedsInputs",
    "OnnxNode",
    "Operand",
    "Specialized",
    "TensorSequence",
    "importer",
]
