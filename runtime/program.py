"""`optpy.compile`, and the programs that it gives."""

import os
import sys
import threading
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from optpy.arrays import Array
from optpy.errors import Error
from optpy.module import Module, load
from optpy.passes.codegen.interface import MODEL_INTERFACE, Port
from optpy.passes.entry import find_entry
from optpy.passes.pipelines import lower
from optpy.pipeline import Instrument
from optpy.ports import as_array
from optpy.runtime.compiled_function import CompiledFunction
from optpy.runtime.compiled_model import CompiledModel
from optpy.runtime.engine import avoid_library_names, check_target
from optpy.runtime.interpreter import Interpreter
from optpy.runtime.profile import Timing, interpreted_timings
from optpy.runtime.threads import thread_count

if TYPE_CHECKING:
    from optpy.translate.onnx import Model

Backend: TypeAlias = Literal["jit", "interpreter"]
Runner: TypeAlias = CompiledModel | CompiledFunction | Interpreter

# How many compilations for different shapes and values a program keeps.
MOST_SPECIALIZATIONS = 64

# MLIR's contexts are not for two threads at once, and a module's clone shares its context.
_compiling = threading.RLock()
if sys.platform != "win32":
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )


@dataclass(frozen=True)
class _Settings:
    backend: Backend
    threads: int
    entry: str | None
    cpu: str | None
    instruments: list[Instrument]
    profile: bool


class Program:
    """Something to run, from any thread. Make one with `optpy.compile`."""

    def __init__(
        self, source: "Module | Model", dims: Mapping[str, int], settings: _Settings
    ) -> None:
        self._settings, self._dims = settings, dims
        self._specialized: dict[Hashable, Runner] = {}
        self._by_value: tuple[str, ...] = ()
        self._model = None if isinstance(source, Module) else source
        self._latest: CompiledModel | None = None
        with _compiling:
            module = source if isinstance(source, Module) else _build_if_static(source, dims)
            self._fixed = self._load(module) if module else None

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Array]:
        """The outputs by name, in the model's order. They are new arrays, which the caller owns."""
        if (latest := self._latest) and (outputs := latest.run_if_exact(inputs)) is not None:
            return outputs
        runner = self._runner_for(inputs)
        # It checks shapes by itself, but not the values that it may have built in.
        self._latest = runner if isinstance(runner, CompiledModel) and not self._by_value else None
        return runner.run(inputs)

    @property
    def inputs(self) -> list[Port]:
        """Each input's name, shape and element type. A size that each call chooses is negative."""
        if self._fixed:
            return self._fixed.inputs
        assert self._model

        def size(given: int | str) -> int:
            return self._dims.get(given, -1) if isinstance(given, str) else given

        return [
            Port(x.name, tuple(map(size, [""] if x.shape is None else x.shape)), x.dtype)
            for x in self._model.inputs
        ]

    def prepare(self, inputs: Mapping[str, Any]) -> None:
        """Does now any compiling that `run` would do for inputs like these."""
        self._runner_for(inputs)

    def profile(self, inputs: Mapping[str, Any], runs: int = 10) -> list[Timing]:
        """The median time of each kernel. The JIT needs `compile(..., profile=True)` for this."""
        runner = self._runner_for(inputs)

        def timings() -> list[Timing]:
            if isinstance(runner, Interpreter):
                return interpreted_timings(runner, inputs)
            if not isinstance(runner, CompiledModel) or not runner.stopwatch:
                raise Error("only a model that was compiled with profile=True has kernels to time")
            runner.run(inputs)
            return runner.stopwatch.timings()

        samples = zip(*(timings() for _ in range(runs)), strict=True)
        return [same[0]._replace(seconds=median(t.seconds for t in same)) for same in samples]

    def _runner_for(self, inputs: Mapping[str, Any]) -> Runner:
        """Compiles once for each set of shapes, and of the values that shapes depend on."""
        if self._fixed and not (self._model and len(inputs) > len(self._fixed.inputs)):
            return self._fixed  # further inputs may be weights that the caller replaces
        assert self._model
        if not isinstance(inputs, Mapping):
            raise Error(f"inputs must be a dict of arrays, not a {type(inputs).__name__}")
        arrays = dict(inputs)
        for name, value in arrays.items():
            if type(value) is not np.ndarray:
                wanted = (port.dtype for port in self._model.inputs if port.name == name)
                arrays[name] = as_array(name, value, next(wanted, np.dtype(np.float32)))
        if runner := self._specialized.get(self._key(arrays)):
            return runner
        with _compiling:
            if runner := self._specialized.get(self._key(arrays)):
                return runner
            module, by_value = self._model.build(self._dims, arrays)
            runner = self._load(module)
            self._by_value = tuple(dict.fromkeys(self._by_value + by_value))
            if len(self._specialized) >= MOST_SPECIALIZATIONS:
                del self._specialized[next(iter(self._specialized))]
            self._specialized[self._key(arrays)] = runner
            return runner

    def _key(self, arrays: Mapping[str, Array]) -> Hashable:
        values = self._by_value
        return frozenset(
            (name, array.shape, array.dtype, array.tobytes() if name in values else None)
            for name, array in arrays.items()
        )

    def _load(self, module: Module) -> Runner:
        """Takes over `module`, and lowers it if the back end needs that."""
        settings = self._settings
        entry = find_entry(module, settings.entry)
        if settings.backend == "interpreter":
            module.verify()
            return Interpreter(module, settings.entry)
        if "sym_visibility" in entry.attributes and "llvm.bareptr" not in entry.attributes:
            del entry.attributes["sym_visibility"]  # or it might be dropped as unused
        avoid_library_names(module)
        name = entry.attributes["sym_name"].value
        lower(module, cpu=settings.cpu, instruments=settings.instruments)
        check_target(module)
        function = find_entry(module, name)
        if MODEL_INTERFACE in function.attributes:
            return CompiledModel(module, function, settings.threads, settings.profile)
        return CompiledFunction(module, function)


def _build_if_static(model: "Model", dims: Mapping[str, int]) -> Module | None:
    from optpy.translate.onnx import NeedsInputs

    try:
        return model.build(dims).module
    except NeedsInputs:
        return None


def compile(
    source: "Module | Model | str | os.PathLike[str]",
    *,
    dims: Mapping[str, int] | None = None,
    threads: int | None = None,
    backend: Backend = "jit",
    entry: str | None = None,
    cpu: str | None = None,
    instruments: Iterable[Instrument] = (),
    profile: bool = False,
) -> Program:
    """Compiles a module at any level, which stays as it is, or a file, or an ONNX `Model`.

    Sizes that `dims` leaves open are taken from the arrays of each call, with one compilation for
    each shape. `threads` is by default, and at most, the number of cores that the process may use.
    `entry` is by default `main`, or the only public function. `instruments` watch the passes.
    """
    if backend not in ("jit", "interpreter"):
        raise Error(f"unknown backend '{backend}': choose 'jit' or 'interpreter'")
    settings = _Settings(backend, thread_count(threads), entry, cpu, list(instruments), profile)
    if isinstance(source, Module):
        with _compiling:
            program = Program(source.clone(), {}, settings)
            # The copy's packed weights would stay in the context that the two share.
            source.context.constants.collect(source.operation, always=True)
        return program
    if isinstance(source, str | os.PathLike):
        if Path(source).suffix.lower() == ".onnx":
            from optpy.translate.onnx import Model

            source = Model.load(source)
        else:
            source = load(source, dims)
    elif not hasattr(source, "build"):
        raise Error(f"cannot compile a {type(source).__name__}: give a Module, a Model or a path")
    return Program(source, dict(dims or {}), settings)
