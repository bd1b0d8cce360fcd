"""mlir-opt for Python."""
