"""Times each kernel of a model, under its layer's name."""

from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from optpy import Module, after, before, upstream, walk
from optpy.bindings import ir
from optpy.locations import first_layer
from optpy.passes.codegen.interface import KERNEL
from optpy.runtime.interpreter import Interpreter

# C11's clock. Unlike a callback into Python, it takes tens of nanoseconds.
_CLOCK, _TIME_UTC = "timespec_get", 1


class Timing(NamedTuple):
    layer: str
    kernel: str
    seconds: float


class Stopwatch:
    """Makes an `llvm` module note the time around each call of a kernel, in each thread."""

    def __init__(self, module: Module, entry: ir.OpView, threads: int) -> None:
        calls = _kernel_calls(module, entry)
        self._names = [(first_layer(c.location), c.attributes["callee"].value) for c in calls]
        # Seconds and nanoseconds, before and after each call.
        self._times = np.zeros((threads, len(calls), 2, 2), np.int64)
        with module.building():
            kind = ir.Type.parse("!llvm.func<i32 (ptr, i32)>")
            upstream.llvm.LLVMFuncOp(_CLOCK, ir.TypeAttr.get(kind))
            for number, call in enumerate(calls):
                for side, place in enumerate((before, after)):
                    with place(call):
                        self._note_time(call.operation.block.arguments[-1], number, side)

    def _note_time(self, thread: ir.Value, number: int, side: int) -> None:
        llvm = upstream.llvm  # slow to import, and only needed here
        word, short = ir.IntegerType.get_signless(64), ir.IntegerType.get_signless(32)

        def constant(value: int, kind: ir.Type = word) -> ir.Value:
            return llvm.mlir_constant(ir.IntegerAttr.get(kind, value))

        none = llvm.IntegerOverflowFlags.none
        row = llvm.mul(llvm.load(word, thread), constant(self._times.strides[0]), none)
        address = llvm.add(row, constant(self._times[0, number, side].ctypes.data), none)
        arguments = [llvm.inttoptr(thread.type, address), constant(_TIME_UTC, short)]
        llvm.CallOp(short, arguments, [], [], callee=_CLOCK)

    def timings(self) -> list[Timing]:
        """Of the latest run. The calling thread leaves a kernel only when all of it is done."""
        seconds = np.diff(self._times[0], axis=1)[:, 0] @ np.array([1, 1e-9])
        return [Timing(*name, time) for name, time in zip(self._names, seconds, strict=True)]


def _kernel_calls(module: Module, function: ir.OpView) -> list[ir.OpView]:
    symbols = ir.SymbolTable(module.operation)
    calls: list[ir.OpView] = []
    for call in walk(function, "llvm.call"):
        callee = symbols[call.attributes["callee"].value]
        calls += [call] if KERNEL in callee.attributes else _kernel_calls(module, callee)
    return calls


def interpreted_timings(interpreter: Interpreter, inputs: Mapping[str, Any]) -> list[Timing]:
    timings: list[Timing] = []
    start = perf_counter()

    def observe(op: ir.OpView, results: object) -> None:
        nonlocal start
        if len(op.operands):
            timings.append(Timing(first_layer(op.location), op.name, perf_counter() - start))
        start = perf_counter()

    interpreter.run(inputs, observe)
    return timings


def latencies(call: Callable[[], object], seconds: float = 1.0, least: int = 5) -> list[float]:
    """The times of repeated calls, for about `seconds` in all."""
    times: list[float] = []
    end = perf_counter() + seconds
    while (start := perf_counter()) < end or len(times) < least:
        call()
        times.append(perf_counter() - start)
    return times


def format_timings(timings: Sequence[Timing]) -> str:
    """A table, in the order that the kernels run."""
    total = sum(timing.seconds for timing in timings)
    width = max((len(timing.layer) for timing in timings), default=0)
    rows = [f"{'ms':>10} {'share':>6}  {'layer':<{width}}  kernel"]
    for layer, kernel, seconds in [*timings, Timing("total", "", total)]:
        share = seconds / total if total else 0
        rows.append(f"{seconds * 1e3:>10.4f} {share:>6.1%}  {layer:<{width}}  {kernel}".rstrip())
    return "\n".join(rows)
