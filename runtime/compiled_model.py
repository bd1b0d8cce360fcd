"""Calls the entry function of a compiled model."""

import ctypes
from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from optpy.arrays import Array
from optpy.bindings import ir
from optpy.errors import Diagnostic, Error
from optpy.module import Module
from optpy.passes.codegen.interface import MODEL_INTERFACE, ModelInterface
from optpy.passes.codegen.kernel import STATUS_WORDS, THREAD_WORDS
from optpy.ports import accept
from optpy.runtime import threads
from optpy.runtime.engine import Engine
from optpy.runtime.profile import Stopwatch

# Below this much work, a call is over before a sleeping thread could be of use.
_LEAST_SHARED_WORK = 4_000_000
_ALIGNMENT = 128
# The words of a thread's state that the runtime sets, as team.mlir lists them.
_INDEX, _HELPERS, _COUNTERS, _YIELD, _FIRST_TASK, _PROGRESS_END = 0, 1, 2, 3, 4, 7
# NumPy's C interface promises that an array's data pointer comes right after the object header.
# The packed entry function wants the address of a pointer, so this saves microseconds a call.
_DATA_POINTER = object.__basicsize__

# Compilations of one model for several shapes mostly have the same weights.
_shared_weights: WeakValueDictionary[str, Array] = WeakValueDictionary()


def _aligned_zeros(size: int) -> Array:
    try:
        memory = np.zeros(size + _ALIGNMENT, np.uint8)
    except MemoryError:
        raise Error(f"there is not enough memory for a buffer of {size:,} bytes") from None
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size]


def _weights(module: Module, function: ir.OpView, interface: ModelInterface) -> Array:
    key = str(function.attributes[MODEL_INTERFACE]["weights"])
    if (weights := _shared_weights.get(key)) is None:
        weights = _aligned_zeros(interface.weights_bytes)
        interface.move_weights(module, weights)
        _shared_weights[key] = weights
    return weights


class _Workspace:
    """The memory that one call at a time works in."""

    def __init__(self, model: "CompiledModel") -> None:
        count = model.threads
        self.arena = _aligned_zeros(model.arena_bytes)
        self.status = (ctypes.c_int64 * STATUS_WORDS)()
        self.counters = _aligned_zeros((count + 1) * 8 * THREAD_WORDS)
        self.states = _aligned_zeros(count * 8 * THREAD_WORDS).view(np.int64).reshape(count, -1)
        self.states[:, _INDEX] = range(count)
        self.states[:, _HELPERS] = count - 1
        self.states[:, _COUNTERS] = self.counters.ctypes.data
        self.states[:, _YIELD] = threads.yield_address()
        memory = [model.weights.ctypes.data, self.arena.ctypes.data, ctypes.addressof(self.status)]
        memory += [state.ctypes.data for state in self.states]
        self._pointers = (ctypes.c_void_p * len(memory))(*memory)
        size = ctypes.sizeof(ctypes.c_void_p)
        slots = [ctypes.addressof(self._pointers) + size * index for index in range(len(memory))]
        self.state_slots = slots[-count:]
        ports = len(model.inputs) + len(model.outputs)
        self.arguments = (ctypes.c_void_p * (ports + 4))(*[0] * ports, *slots[:4])


class CompiledModel:
    """A function that came from low instructions, as machine code. Any thread may call `run`."""

    def __init__(
        self, module: Module, function: ir.OpView, thread_count: int, profile: bool = False
    ) -> None:
        interface = ModelInterface.of(function)
        self.inputs, self.outputs = interface.inputs, interface.outputs
        self.threads = thread_count if interface.work >= _LEAST_SHARED_WORK else 1
        self.arena_bytes = interface.arena_bytes + (self.threads - 1) * interface.thread_bytes
        self._checks = interface.checks
        self.stopwatch = Stopwatch(module, function, self.threads) if profile else None
        self._engine = Engine(module)
        name = function.attributes["sym_name"].value
        with self._engine.compiling(name):
            self.weights = _weights(module, function, interface)
        self._entry: Callable[[Any], None] = self._engine.function(name)
        self._idle: list[_Workspace] = []
        # Plain tuples, which unpack fastest.
        self._expected = [(port.name, port.shape, port.dtype) for port in self.inputs]
        self._produced = [(port.name, port.shape, port.dtype) for port in self.outputs]
        self._input_count = len({port.name for port in self.inputs})

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Array]:
        names = [port.name for port in self.inputs]
        outputs = self.run_if_exact(dict(zip(names, accept(self.inputs, inputs), strict=True)))
        assert outputs is not None
        return outputs

    def run_if_exact(self, inputs: Any) -> dict[str, Array] | None:
        """Runs if `inputs` can be used as they are. A small model notices every line here."""
        if type(inputs) is not dict or len(inputs) != self._input_count:
            return None
        arrays = []
        for name, shape, dtype in self._expected:
            array = inputs.get(name)
            if type(array) is not np.ndarray or array.shape != shape or array.dtype != dtype:
                return None
            if not ((flags := array.flags).c_contiguous and flags.aligned):
                return None
            arrays.append(array)
        outputs = {}
        for name, shape, dtype in self._produced:
            outputs[name] = array = np.empty(shape, dtype)
            arrays.append(array)
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = _Workspace(self)
        arguments = workspace.arguments
        for slot, array in enumerate(arrays):
            arguments[slot] = id(array) + _DATA_POINTER
        if self.threads > 1:
            self._wake_helpers(workspace, arrays)
        self._entry(arguments)
        if self._checks and workspace.status[0]:
            raise self._failure(*workspace.status)
        self._idle.append(workspace)
        return outputs

    def _wake_helpers(self, workspace: _Workspace, arrays: list[Array]) -> None:
        # A helper may come after the call is over, and even after the next has begun. So it gets
        # arguments of its own, and keeps alive all that they point to.
        first_task = int(workspace.states[0, _FIRST_TASK])
        kind, given = type(workspace.arguments), bytes(workspace.arguments)

        def job(number: int, alive: list[Array] = arrays) -> None:
            workspace.states[number, _FIRST_TASK:_PROGRESS_END] = first_task, 0, 0
            arguments = kind.from_buffer_copy(given)
            arguments[-1] = workspace.state_slots[number]
            self._entry(arguments)

        threads.wake(self.threads - 1, job)

    def _failure(self, number: int, value: int) -> Error:
        layer, message = self._checks[number - 1]
        layers = (layer,) if layer else ()
        return Error.of([Diagnostic("error", message.replace("{}", str(value)), layers=layers)])
