"""The one place that names the build of MLIR's Python bindings."""

import ctypes
from importlib import import_module
from typing import Any

from torch_mlir import ir, rewrite
from torch_mlir._mlir_libs import _mlir as extension
from torch_mlir.passmanager import PassManager

__all__ = [
    "DISTRIBUTION",
    "PassManager",
    "address_of",
    "c_function",
    "extension",
    "ir",
    "parent_of",
    "rewrite",
    "submodule",
]

DISTRIBUTION = "torch-mlir"

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def submodule(name: str) -> Any:
    """A module of the bindings, such as `execution_engine` or `dialects.scf`."""
    return import_module(f"torch_mlir.{name}")


def parent_of(op: ir.Operation) -> ir.Operation | None:
    """`op.parent`, which raises for an op that Python owns, such as a clone."""
    return op.parent if op.attached else None


def c_function(name: str, result: Any, *parameters: Any) -> Any:
    """A function of MLIR's or LLVM's library, with these ctypes. Calling it releases the GIL."""
    return ctypes.CFUNCTYPE(result, *parameters)((name, ctypes.CDLL(extension.__file__)))


def address_of(handle: Any) -> int:
    """The pointer by which MLIR's C API knows an object of the bindings."""
    capsule = handle._CAPIPtr
    address: int = _capsule_pointer(capsule, _capsule_name(capsule))
    return address
