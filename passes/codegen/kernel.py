"""How an op gets its code: `@kernel` registers a definition, which builds loops in a `Kernel`.

    @kernel
    def relu(op: graph.Relu, k: Kernel, input: Buffer, out: Buffer) -> None:
        for position in k.parallel_nest(out.shape):
            out[position] = clamp(input[position], low=0)

A definition gets one buffer for each operand field, as `evaluate` gets arrays, and then one for
each result. It reads only attributes from `op`. A result that overwrites an operand is the very
same `Buffer` object.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, TypeVar, get_args

import numpy as np
from numpy.typing import DTypeLike

from optpy.bindings import ir
from optpy.passes.arithmetic import ceil_div
from optpy.passes.loops import (
    Buffer,
    Expr,
    Index,
    Int,
    Operand,
    loop,
    loop_nest,
    smallest,
    unravel,
    when,
)
from optpy.passes.loops.emit import create, inside_block
from optpy.passes.loops.index import index_value
from optpy.passes.loops.memory import Position
from optpy.passes.loops.values import value_type
from optpy.passes.target import Target

Definition = Callable[..., Any]
D = TypeVar("D", bound=Definition)

CLAIM_TASK = "optpy_claim_task"
THREAD_WORDS = 16
STATUS_WORDS = 2
# A task of this many simple operations takes microseconds, against nanoseconds to claim it.
_TASK_COST = 16384

_DEFINITIONS: dict[type, list[Definition]] = {}


def kernel(definition: D) -> D:
    """Registers a definition for the op class, or union of classes, of its first parameter.

    The latest for the nearest class is tried first. It may return `NotImplemented`, before it
    builds anything, to pass the op on.
    """
    first = next(iter(inspect.signature(definition, eval_str=True).parameters.values()))
    for op in get_args(first.annotation) or [first.annotation]:
        _DEFINITIONS.setdefault(op, []).insert(0, definition)
    return definition


def definitions(op: type) -> list[Definition]:
    return [definition for base in op.__mro__ for definition in _DEFINITIONS.get(base, [])]


class _Booleans(Buffer):
    """Booleans are stored as bytes, which LLVM can vectorise and `i1` cannot."""

    def __getitem__(self, position: Position) -> Expr:
        return (
            Buffer(self.memref, np.uint8)
            .view(self.shape, self.strides, self.offset)[position]
            .cast(np.bool_)
        )

    def __setitem__(self, position: Position, value: Operand) -> None:
        byte = value.cast(np.uint8) if isinstance(value, Expr) else value
        Buffer(self.memref, np.uint8).view(self.shape, self.strides, self.offset)[position] = byte


def storage_type(size: int, dtype: DTypeLike) -> ir.Type:
    """The flat memref in which kernels see `size` elements."""
    stored = np.uint8 if np.dtype(dtype).kind == "b" else dtype
    return ir.MemRefType.get([size], value_type(stored))


@dataclass(frozen=True)
class Scratch:
    """A parameter: uninitialised memory, shared by the threads or one for each."""

    bytes: int
    per_thread: bool


@dataclass(frozen=True)
class Status:
    """A parameter: where the first failed check leaves its number and the offending value."""


@dataclass(frozen=True)
class CheckNumber:
    """A parameter: the number, from 1, that stands for `message` at this call of the kernel."""

    message: str


@dataclass(frozen=True)
class Thread:
    """A parameter: the calling thread's state."""


Extra = Scratch | Status | CheckNumber | Thread


class Kernel:
    """The function that a definition is building, for one thread.

    Every load and store must be inside a `parallel` loop. Those do not nest, and each ends only
    when all its tasks are done.
    """

    def __init__(self, body: ir.Block, target: Target) -> None:
        self.target = target
        self.extras: list[Extra] = []  # the parameters that follow the buffers
        self.work = 0  # multiply-adds, from which the runtime decides whether to wake threads
        self._body = body

    def buffer(self, shape: Sequence[int], dtype: DTypeLike) -> Buffer:
        """Adds a parameter that holds an array."""
        memref = self._parameter(storage_type(prod(shape), dtype))
        return (_Booleans if np.dtype(dtype).kind == "b" else Buffer)(memref, dtype).view(shape)

    def lanes(self, *buffers: Buffer) -> int | None:
        """The width of vector to use along the last axis of these views. `None` is for scalars."""
        return None

    def scratch(self, shape: Sequence[int], dtype: DTypeLike, per_thread: bool = False) -> Buffer:
        """Aligned memory at the end of the arena, which every kernel reuses."""
        self.extras.append(Scratch(prod(shape) * np.dtype(dtype).itemsize, per_thread))
        return self.buffer(shape, dtype)

    def parallel(self, tasks: int) -> Iterator[Int]:
        """A loop whose iterations may run in any order, on any thread."""
        return loop(0, tasks)

    def parallel_grid(self, *shape: int) -> Iterator[list[Int]]:
        """One task for each position in `shape`."""
        for task in self.parallel(prod(shape)):
            yield unravel(task, shape)

    def parallel_nest(self, shape: Sequence[int], cost: int = 1) -> Iterator[tuple[Int, ...]]:
        """A loop nest, cut into tasks. `cost` counts the simple operations at each position."""
        return loop_nest(shape)

    def checked(self, holds: Expr, message: str, value: Expr) -> Iterator[None]:
        """Runs the body if `holds`. If not, the run fails with `value` in place of `{}`."""
        self.extras += [Status(), CheckNumber(message)]
        status = self.buffer([STATUS_WORDS], np.int64)
        number = Expr(self._parameter(value_type(np.int64)), np.dtype(np.int64))
        yield from when(holds)
        for _ in when(~holds):
            for _ in when(status[0].equals(0)):
                status[0], status[1] = number, value.cast(np.int64)

    def _parameter(self, type: ir.Type) -> ir.Value:
        return self._body.add_argument(type, ir.Location.unknown())


class ThreadedKernel(Kernel):
    """A kernel that all threads enter, to claim tasks until none are left."""

    _thread: ir.Value | None = None

    def lanes(self, *buffers: Buffer) -> int | None:
        # LLVM could vectorise these too, but a large model then needs its slow optimiser.
        lanes = self.target.lanes
        fit = all(
            x.dtype == np.float32 and x.shape and x.shape[-1] >= lanes and x.strides[-1] in (0, 1)
            for x in buffers
        )
        if not fit:
            return None
        return lanes if buffers[0].shape[-1] % (2 * lanes) else 2 * lanes  # as if unrolled

    def parallel(self, tasks: int) -> Iterator[Int]:
        if not tasks:
            return
        if self._thread is None:
            self.extras.append(Thread())
            self._thread = self._parameter(storage_type(THREAD_WORDS, np.int64))
        index, callee = ir.IndexType.get(), ir.FlatSymbolRefAttr.get(CLAIM_TASK)
        claim, work = ir.Operation.create("scf.while", [index], regions=2).regions
        with inside_block(claim.blocks.append()):
            task = create("func.call", [index], [self._thread, index_value(tasks)], callee=callee)
            create("scf.condition", [], [(Index.of(task.result) >= 0).value, task.result])
        with inside_block(body := work.blocks.append(index)):
            yield Index.of(body.arguments[0]) if tasks > 1 else 0
            create("scf.yield", [], [])

    def parallel_nest(self, shape: Sequence[int], cost: int = 1) -> Iterator[tuple[Int, ...]]:
        if 0 in shape:
            return
        self.work += prod(shape) * cost
        # A task takes `block` steps of one axis, and the whole of the axes after it.
        axis, inner = len(shape) - 1, max(cost, 1)
        while axis >= 0 and inner * shape[axis] <= _TASK_COST:
            axis, inner = axis - 1, inner * shape[axis]
        if axis < 0:
            for _ in self.parallel(1):
                yield from loop_nest(shape)
            return
        size, block = shape[axis], max(_TASK_COST // inner, 1)
        for *outer, part in self.parallel_grid(*shape[:axis], ceil_div(size, block)):
            start = part * block
            for step in loop(
                start, smallest(start + block, size) if size % block else start + block
            ):
                for rest in loop_nest(shape[axis + 1 :]):
                    yield *outer, step, *rest
