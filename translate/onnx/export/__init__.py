"""Writes a graph as an ONNX model."""

from optpy.translate.onnx.export.model import write_model

__all__ = ["write_model"]
