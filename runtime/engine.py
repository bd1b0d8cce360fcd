"""Machine code for a module of the `llvm` dialect."""

import ctypes
from collections.abc import Callable
from typing import Any

from optpy.errors import Error
from optpy.module import Module
from optpy.passes.codegen.interface import recorded_cpu
from optpy.passes.codegen.jit import execution_engine, external_functions
from optpy.passes.target import find_target

# MLIR wraps each function in one that takes an array of pointers to the arguments. Calling it
# through this type releases the GIL.
_PACKED = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def check_target(module: Module) -> None:
    """Refuses code that was generated for instructions that this machine lacks."""
    cpu = recorded_cpu(module.operation)
    if missing := find_target(cpu).missing_features():
        raise Error(
            f"the code is for the CPU '{cpu}', but this one lacks {', '.join(missing)}",
            at=module.source and module.source.name,
            notes=["compile the model again on this machine, or name its CPU as the target"],
        )


class Engine:
    """LLVM's JIT on a copy of a module. `native` is the bindings' `ExecutionEngine`."""

    def __init__(self, module: Module) -> None:
        self._at = module.source and module.source.name
        self._external = external_functions(module)
        self.native = execution_engine(module)

    def function(self, name: str) -> Callable[[Any], None]:
        """Compiles, if it has not yet. The function is valid for as long as the engine lives."""
        process = ctypes.CDLL(None)
        if missing := [symbol for symbol in self._external if not hasattr(process, symbol)]:
            raise Error(f"the code calls '{missing[0]}', which is defined nowhere", at=self._at)
        address = self.native.raw_lookup(name)
        if not address:
            raise Error(f"LLVM cannot link the function '{name}'", at=self._at)
        self.native.initialize()
        return _PACKED(address)
