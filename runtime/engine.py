"""Machine code for a module of the `llvm` dialect."""

import ctypes
import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from optpy.bindings import address_of, c_function, ir
from optpy.errors import Error
from optpy.module import Module
from optpy.passes.codegen.interface import recorded_cpu
from optpy.passes.codegen.jit import execution_engine, external_functions
from optpy.passes.entry import functions_of
from optpy.passes.target import find_target
from optpy.runtime.printing import PRINTERS

# MLIR wraps each function in one that takes an array of pointers to the arguments. Calling it
# through this type releases the GIL.
_PACKED = ctypes.CFUNCTYPE(None, ctypes.c_void_p)

RENAMED_FROM = "optpy.renamed_from"  # by which `CheckEach` finds its entry

# LLVM turns instructions into calls of these, and of their f32 forms.
_MATHS = {*vars(math), "fmax", "fmin", "rint", "round", "roundeven", "sincos"}
_C_LIBRARY = {*_MATHS, *(f"{name}f" for name in _MATHS), "memcpy", "memmove", "memset"}


class _StringRef(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("length", ctypes.c_size_t))


@cache
def _process() -> ctypes.CDLL:
    """Where the JIT looks for symbols."""
    if sys.platform == "win32":
        raise Error("the JIT does not work on Windows", notes=["use --backend=interpreter"])
    if sys.platform == "linux":
        ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)  # converts f16 for CPUs that cannot
    return ctypes.CDLL(None)


def avoid_library_names(module: Module) -> None:
    """Renames functions that would catch such calls: a `@sin` of `math.sin` would call itself."""
    functions = functions_of(module)
    for name in [x for x in functions if x in _C_LIBRARY and hasattr(_process(), x)]:
        fresh = f"{name}_"
        while fresh in functions:
            fresh += "_"
        ir.SymbolTable.replace_all_symbol_uses(name, fresh, module.operation)
        ir.SymbolTable.set_symbol_name(functions[name], fresh)
        functions[name].attributes[RENAMED_FROM] = ir.StringAttr.get(name, module.context)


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
        process = _process()
        external = [name for name in external_functions(module) if not hasattr(process, name)]
        if missing := [name for name in external if name not in PRINTERS]:
            raise Error(f"the code calls '{missing[0]}', which is defined nowhere", at=self._at)
        self.native = execution_engine(module)
        for name in external:
            self.native.raw_register_runtime(name, ctypes.cast(PRINTERS[name], ctypes.c_void_p))

    @contextmanager
    def compiling(self, name: str) -> Iterator[None]:
        """Generates machine code on another core while the block runs."""
        # Through the C API, since the bindings would hold the GIL.
        lookup = c_function("mlirExecutionEngineLookupPacked", None, ctypes.c_void_p, _StringRef)
        engine, text = address_of(self.native), name.encode()
        thread = threading.Thread(target=lookup, args=(engine, _StringRef(text, len(text))))
        thread.start()
        try:
            yield
        finally:
            thread.join()

    def function(self, name: str) -> Callable[[Any], None]:
        """Compiles, if it has not yet. The function is valid for as long as the engine lives."""
        address = self.native.raw_lookup(name)
        if not address:
            raise Error(f"LLVM cannot link the function '{name}'", at=self._at)
        self.native.initialize()
        return _PACKED(address)
