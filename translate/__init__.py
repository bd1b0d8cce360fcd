"""Formats that need the compiler: ONNX, C, LLVM IR, assembly and bundles."""

from optpy.registry import FORMATS

FORMATS.defer("optpy.translate.onnx.format", "onnx")
