"""Calls from compiled code back into Python, so that the JIT can run ops by their `evaluate`."""

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np

from optpy import Error, Module, Op, Value, before, replace, walk
from optpy.arrays import Array, dtype_of, shape_of
from optpy.bindings import ir
from optpy.errors import blame
from optpy.passes.loops.emit import integer_attribute
from optpy.upstream import arith, bufferization, llvm, memref


class Callbacks:
    """Must outlive the code. An exception cannot cross it, so the first waits for `raise_error`."""

    def __init__(self) -> None:
        self._alive: list[Any] = []
        self._error: Error | None = None

    def call(self, function: Callable[[list[Array]], None], buffers: Sequence[Value]) -> None:
        """Builds a call of `function` on arrays that share memory with contiguous memrefs."""
        kinds = [(shape_of(buffer), dtype_of(buffer)) for buffer in buffers]

        def receive(*addresses: int) -> None:
            try:
                function([_array_at(at, *kind) for at, kind in zip(addresses, kinds, strict=True)])
            except Exception as exception:
                self._error = self._error or blame(exception, "a call from compiled code")

        word = ir.IntegerType.get_signless(64)
        pointer = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(buffers))(receive)
        self._alive.append(pointer)
        starts = [
            arith.index_cast(word, memref.extract_aligned_pointer_as_index(b)) for b in buffers
        ]
        llvm.call(
            None, [pointer_at(ctypes.cast(pointer, ctypes.c_void_p).value or 0), *starts], [], []
        )

    def raise_error(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error

    def without_python_ops(self, module: Module) -> Module:
        """A copy in which a call of its `evaluate` stands for each op of a Python dialect."""
        copy = module.clone()
        self._alive.append(module)
        pairs = zip(walk(module.operation, Op), walk(copy.operation, Op), strict=True)
        for original, op in reversed(list(pairs)):
            if not hasattr(op, "evaluate"):
                raise Error(f"'{op.name}' has no 'evaluate' method", at=op)
            with before(op):
                inputs, outputs = map(_new_buffers, (op.operands, op.results))
                for value, buffer in zip(op.operands, inputs, strict=True):
                    _store(value, buffer)
                self.call(partial(_evaluate, original), inputs + outputs)
                results = list(map(_load, outputs, op.results.types))
            replace(op, results)
        return copy


def integer(number: int, bits: int = 64) -> Value:
    return llvm.mlir_constant(integer_attribute(number, bits))


def pointer_at(address: int) -> Value:
    """Builds an `!llvm.ptr` to memory of this process."""
    return llvm.inttoptr(llvm.PointerType.get(), integer(address))


def _array_at(address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    memory = (ctypes.c_char * (prod(shape) * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)


def _evaluate(op: Op, arrays: list[Array]) -> None:
    count = len(op.operands)
    for output, result in zip(arrays[count:], op.compute(arrays[:count]), strict=True):
        output[...] = result


def _new_buffers(values: Sequence[Value]) -> list[Value]:
    buffers = []
    for kind in (value.type for value in values):
        is_tensor = isinstance(kind, ir.RankedTensorType)
        if not (is_tensor or isinstance(kind, ir.IntegerType | ir.FloatType | ir.IndexType)):
            raise Error(f"a value of type {kind} cannot pass between NumPy and compiled code")
        element = kind.element_type if is_tensor else kind
        buffers.append(memref.alloc(ir.MemRefType.get(shape_of(kind), element), [], []))
    return buffers


def _store(value: Value, buffer: Value) -> None:
    if isinstance(value.type, ir.RankedTensorType):
        bufferization.materialize_in_destination(None, value, buffer, writable=True)
    else:
        memref.store(value, buffer, [])


def _load(buffer: Value, kind: ir.Type) -> Value:
    if isinstance(kind, ir.RankedTensorType):
        return bufferization.to_tensor(kind, buffer, restrict=True, writable=True)
    return memref.load(buffer, [])
