"""Formats that need the compiler: ONNX, C, LLVM IR, assembly and bundles."""
