"""Turns a low function into an entry function: one call of a kernel for each instruction."""

from collections.abc import Sequence

import numpy as np

from optpy import Error, Value
from optpy.access import Access
from optpy.bindings import ir
from optpy.dialects import low
from optpy.locations import first_layer, fuse, layer_names
from optpy.passes.codegen.interface import (
    MODEL_INTERFACE,
    SLACK_BYTES,
    ModelInterface,
    Port,
    names_of,
)
from optpy.passes.codegen.kernel import (
    STATUS_WORDS,
    THREAD_WORDS,
    CheckNumber,
    Extra,
    Scratch,
    Status,
    storage_type,
)
from optpy.passes.codegen.library import (
    KernelFunction,
    KernelLibrary,
    buffers_of,
    finish_function,
    private_function,
)
from optpy.passes.loops import Buffer, Index, Int, constant, index_value, scope
from optpy.passes.loops.emit import create, pure
from optpy.passes.low.buffers import Buffers, Storage
from optpy.passes.low.plan import aligned, checked_offsets

# LLVM's time grows faster than a function's length, so a long entry function is cut up.
_MOST_CALLS = 512

Call = tuple[low.Instruction, KernelFunction]

# LLVM optimises this many in about a fifth of a second.
_FEW_OPS = 5000
# Loops that only LLVM would vectorise matter from this share of a model's estimated time.
_LEAST_PLAIN_SHARE = 0.03


def ports_of(function: ir.OpView) -> tuple[dict[Value, Port], dict[Value, Port]]:
    """The inputs and the outputs of a low function, by argument."""
    arguments = list(function.regions[0].blocks[0].arguments)
    written = [low.argument_access(argument) is Access.OUT for argument in arguments]
    counters = {False: iter(range(len(arguments))), True: iter(range(len(arguments)))}
    defaults = [f"{'result' if out else 'arg'}{next(counters[out])}" for out in written]
    sides: tuple[dict[Value, Port], dict[Value, Port]] = ({}, {})
    names = names_of(function, "arg_attrs", defaults)
    for argument, out, name in zip(arguments, written, names, strict=True):
        sides[out][argument] = Port.of(name, argument.type)
        if out and not low.check_history(argument).covers(range(low.byte_size(argument))):
            raise Error(f"output '{name}' is not written in full", at=function)
    return sides


def _scratch_bytes(calls: Sequence[Call], per_thread: bool) -> int:
    def need(extras: list[Extra]) -> int:
        mine = [x for x in extras if isinstance(x, Scratch) and x.per_thread == per_thread]
        return sum(aligned(scratch.bytes) for scratch in mine)

    return max((need(kernel.extras) for _, kernel in calls), default=0)


class EntryBuilder:
    """Lays out a low function's memory, and builds the function that replaces it.

    The arena holds the activations, then the shared scratch memory, then each thread's.
    """

    def __init__(self, function: ir.OpView, library: KernelLibrary) -> None:
        self._function, self._library = function, library
        self._buffers = buffers = Buffers(function)
        self._calls: list[Call] = [
            (instruction, library.kernel_for(instruction))
            for _, instruction in buffers.instructions
            if any(map(low.byte_size, instruction.output_buffers()))
        ]
        self._named = {name for op, _ in self._calls for name in layer_names(op.location)}
        self._seen: set[Storage] = set()
        inputs, outputs = ports_of(function)
        ports = [*inputs, *outputs]
        # For each storage: the number of the parameter that holds it, and its offset there.
        self._homes = {buffers[x].storage: (number, 0) for number, x in enumerate(ports)}
        weights, weights_bytes = self._place_weights(len(ports))
        self._scratch_start = self._place_activations(len(ports) + 1)
        self._thread_start = self._scratch_start + _scratch_bytes(self._calls, per_thread=False)
        thread_bytes = _scratch_bytes(self._calls, per_thread=True)
        self._interface = interface = ModelInterface(
            list(inputs.values()),
            list(outputs.values()),
            weights,
            weights_bytes + SLACK_BYTES,
            self._thread_start + thread_bytes + SLACK_BYTES,
            thread_bytes,
            sum(map(_work, self._calls)),
            checks=[],
        )
        sizes = [*map(low.byte_size, ports), interface.weights_bytes, interface.arena_bytes]
        self._parameters = [storage_type(size, np.uint8) for size in sizes]
        self._parameters += [storage_type(n, np.int64) for n in (STATUS_WORDS, THREAD_WORDS)]

    def _place_weights(self, parameter: int) -> tuple[list[tuple[int, ir.Attribute]], int]:
        """In the order of their use, so that the hardware's prefetcher runs on into the next."""
        offsets: dict[ir.Attribute, int] = {}
        size = 0
        for storage in sorted(self._buffers.storages, key=lambda storage: storage.first_use):
            if isinstance(weight := storage.root.owner, low.Weight) and storage.last_use >= 0:
                value = weight.attributes["value"]
                if value not in offsets:
                    offsets[value], size = size, size + aligned(storage.size)
                self._homes[storage] = (parameter, offsets[value])
        return [(offset, value) for value, offset in offsets.items()], size

    def _place_activations(self, parameter: int) -> int:
        activations: list[Storage] = list(self._buffers.activations())
        placed = list(zip(activations, checked_offsets(self._buffers), strict=True))
        self._homes |= {storage: (parameter, offset) for storage, offset in placed}
        return max((offset + aligned(storage.size) for storage, offset in placed), default=0)

    def repays_optimizer(self, lanes: int) -> bool:
        """Whether LLVM's optimiser is cheap here, or has plain loops to vectorise that matter."""
        kernels = {kernel.name: kernel for _, kernel in self._calls}
        if sum(kernel.text.count(b"\n") for kernel in kernels.values()) < _FEW_OPS:
            return True
        plain = {name for name, kernel in kernels.items() if b"vector<" not in kernel.text}
        steps = sum(max(c[1].work, _work(c) // 4) for c in self._calls if c[1].name in plain)
        return steps > _LEAST_PLAIN_SHARE * (steps + self._interface.work / (2 * lanes))

    def build(self) -> ModelInterface:
        old, calls = self._function, self._calls
        name, point = old.attributes["sym_name"].value, ir.InsertionPoint(old)
        with old.location:
            entry, body = self._new_function(name, point)
            for private in ("sym_visibility", "llvm.linkage", "llvm.no_inline"):
                del entry.attributes[private]
            for key, value in old.attributes.items():
                if key not in ("function_type", "arg_attrs"):
                    entry.attributes[key] = value
            if len(calls) <= _MOST_CALLS:
                self._build_calls(body, calls)
            else:
                for start in range(0, len(calls), _MOST_CALLS):
                    part_name = self._library.unique_name(f"{name}__part")
                    part, part_body = self._new_function(part_name, point)
                    self._build_calls(part_body, calls[start : start + _MOST_CALLS])
                    finish_function(part)
                    with ir.InsertionPoint(body):
                        _call(part_name, list(body.arguments))
            finish_function(entry)
            entry.attributes[MODEL_INTERFACE] = self._interface.to_attribute()
        old.erase()
        return self._interface

    def _new_function(self, name: str, point: ir.InsertionPoint) -> tuple[ir.OpView, ir.Block]:
        function, body = private_function(name, point)
        ports = [port.name for port in self._interface.inputs + self._interface.outputs]
        for kind, port in zip(self._parameters, [*ports, *[""] * 4], strict=True):
            body.add_argument(kind, ir.Location.name(port) if port else ir.Location.unknown())
        return function, body

    def _build_calls(self, body: ir.Block, calls: Sequence[Call]) -> None:
        parameters = list(body.arguments)
        *_, arena, status, thread = parameters
        with ir.InsertionPoint(body), scope():
            index = Index.of(Buffer(thread)[0]) if self._interface.thread_bytes else 0
            for instruction, kernel in calls:
                kinds = iter(kernel.function.attributes["function_type"].value.inputs)
                scratch: dict[bool, Int] = {
                    False: self._scratch_start,
                    True: self._thread_start + index * self._interface.thread_bytes,
                }
                with instruction.location:
                    arguments = []
                    for buffer in buffers_of(instruction):
                        storage, span = self._buffers[buffer]
                        number, offset = self._homes[storage]
                        arguments.append(
                            _view(parameters[number], offset + span.start, next(kinds))
                        )
                    for extra, kind in zip(kernel.extras, kinds, strict=True):
                        if isinstance(extra, Scratch):
                            arguments.append(_view(arena, scratch[extra.per_thread], kind))
                            scratch[extra.per_thread] += aligned(extra.bytes)
                        elif isinstance(extra, CheckNumber):
                            checks = self._interface.checks
                            checks.append((first_layer(instruction.location), extra.message))
                            arguments.append(constant(len(checks), np.int64).value)
                        else:
                            arguments.append(status if isinstance(extra, Status) else thread)
                with self._location_of_call(instruction):
                    _call(kernel.name, arguments)

    def _location_of_call(self, instruction: low.Instruction) -> ir.Location:
        """A layer that became a view has no code, so a call that uses its buffer takes its name."""
        names = []
        for buffer in instruction.operands:
            if (storage := self._buffers[buffer].storage) not in self._seen:
                self._seen.add(storage)
                names += [x for x in layer_names(storage.root.location) if x not in self._named]
        self._named.update(names)
        return fuse([instruction.location, *map(ir.Location.name, names)])


def _work(call: Call) -> int:
    instruction, kernel = call
    # A gather reads only as much of its table as it writes.
    read = instruction.output_buffers() if Status() in kernel.extras else instruction.operands
    return max(kernel.work, sum(map(low.byte_size, read)))


def _view(memory: Value, offset: Int, kind: ir.Type) -> Value:
    return pure("memref.view", kind, memory, index_value(offset))


def _call(name: str, arguments: Sequence[Value]) -> None:
    create("func.call", [], arguments, callee=ir.FlatSymbolRefAttr.get(name))
