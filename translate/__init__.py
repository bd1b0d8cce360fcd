"""Formats that need the compiler: ONNX, C, LLVM IR, assembly and bundles."""

from optpy.registry import FORMATS

FORMATS.defer("optpy.translate.onnx.format", "onnx")
FORMATS.defer("optpy.translate.c.format", "c")
FORMATS.defer("optpy.translate.llvm.formats", "llvm", "asm", "bundle")
