"""The one place that names the build of MLIR's Python bindings."""

from importlib import import_module
from typing import Any

from torch_mlir import ir, rewrite
from torch_mlir._mlir_libs import _mlir as extension
from torch_mlir.passmanager import PassManager

__all__ = ["DISTRIBUTION", "PassManager", "extension", "ir", "rewrite", "submodule"]

DISTRIBUTION = "torch-mlir"


def submodule(name: str) -> Any:
    """A module of the bindings, such as `execution_engine` or `dialects.scf`."""
    return import_module(f"torch_mlir.{name}")
