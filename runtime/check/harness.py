"""Compiles code of upstream dialects so that all that a run does can be seen."""

import ctypes
import io
import mmap
import os
from contextlib import redirect_stdout, suppress
from tempfile import TemporaryFile

import numpy as np

from optpy import Error, Module, before, replace, walk
from optpy.arrays import Array, dtype_of
from optpy.bindings import ir
from optpy.constants import to_array
from optpy.passes.codegen.interface import PlainInterface
from optpy.passes.entry import find_entry
from optpy.passes.pipelines import lower
from optpy.runtime.check.adapter import ADAPTER, adapted, add_adapter
from optpy.runtime.check.bounds import assert_bounds
from optpy.runtime.check.callbacks import pointer_at
from optpy.runtime.check.guards import Guarding, Guards
from optpy.runtime.check.samples import Sample
from optpy.runtime.engine import avoid_library_names
from optpy.runtime.program import compile
from optpy.upstream import llvm


class Harness:
    """Takes over `module`, and the standard output of its process, which must be a child."""

    def __init__(self, module: Module, entry: str, guarding: Guarding) -> None:
        function = find_entry(module, entry)
        avoid_library_names(module)
        entry, interface = function.attributes["sym_name"].value, PlainInterface.of(function)
        if guarding is not Guarding.ASSERTIONS:
            assert_bounds(module, strictly=guarding is Guarding.EVERYTHING)
        lower(module)
        with module.building():
            self._guards, self._globals = Guards(module, guarding), _take_globals(module)
            if adapted(interface) != interface:
                add_adapter(module, entry, interface)
                entry = ADAPTER
        self._program = compile(module, threads=1, entry=entry)
        self._stdout = _Stdout()

    def run(self, inputs: Sample) -> tuple[dict[str, Array], dict[str, Array], str]:
        """The outputs, the globals afterwards, and what was printed. Each run starts afresh."""
        for memory, initial in self._globals.values():
            memory[...] = initial
        with redirect_stdout(self._stdout):
            outputs = self._program.run(inputs)
        printed = self._stdout.take()
        self._guards.raise_error()
        return outputs, {name: x.copy() for name, (x, _) in self._globals.items()}, printed


class _Stdout(io.StringIO):
    """Collects, in order, what C prints and what `vector.print` does through Python."""

    def __init__(self) -> None:
        super().__init__()
        self._flush_c = ctypes.CDLL(None).fflush
        self._file = TemporaryFile(buffering=0)  # noqa: SIM115  (it ends with the process)
        self._flush_c(None)
        os.dup2(self._file.fileno(), 1)

    def write(self, text: str) -> int:
        self._flush_c(None)
        self._file.write(text.encode())
        return len(text)

    def take(self) -> str:
        self._flush_c(None)
        self._file.seek(0)
        printed = self._file.readall()
        self._file.truncate(self._file.seek(0))
        return printed.decode(errors="replace")


def _take_globals(module: Module) -> dict[str, tuple[Array, Array]]:
    """Moves the variables into arrays. Gives each, by name, with its first value."""
    taken = {}
    for op in walk(module.operation, "llvm.mlir.global"):
        with suppress(Error):  # NumPy lacks its type
            if "constant" not in op.attributes and (initial := _initial_value(op)) is not None:
                pages = mmap.mmap(-1, initial.nbytes + 1)  # aligned enough for any
                memory = np.ndarray(initial.shape, initial.dtype, pages)
                taken[op.attributes["sym_name"].value] = memory, initial
    for op in walk(module.operation, "llvm.mlir.addressof"):
        if (name := op.global_name.value) in taken:
            with before(op):
                replace(op, pointer_at(taken[name][0].ctypes.data))
    return taken


def _initial_value(variable: ir.OpView) -> Array | None:
    kind = variable.attributes["global_type"].value
    shape: list[int] = []
    while isinstance(kind, llvm.ArrayType):
        kind, shape = kind.element_type, [*shape, kind.num_elements]
    value, initializer = variable.attributes.get("value"), walk(variable)[1:]
    if isinstance(kind, ir.VectorType):
        return None
    if isinstance(value, ir.DenseElementsAttr):
        return to_array(value).astype(dtype_of(kind)).reshape(shape)
    if isinstance(value, ir.IntegerAttr | ir.FloatAttr):
        return np.array(value.value).astype(dtype_of(kind))
    is_blank = len(initializer) == 2 and initializer[0].name.endswith((".undef", ".zero"))
    return np.zeros(shape, dtype_of(kind)) if is_blank else None
