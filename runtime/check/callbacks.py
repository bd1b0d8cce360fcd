"""Calls from compiled code back into Python."""

import ctypes
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from optpy import Error, Value
from optpy.arrays import Array, dtype_of, shape_of
from optpy.bindings import ir
from optpy.errors import blame
from optpy.passes.loops.emit import integer_attribute
from optpy.upstream import arith, llvm, memref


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


def integer(number: int, bits: int = 64) -> Value:
    return llvm.mlir_constant(integer_attribute(number, bits))


def pointer_at(address: int) -> Value:
    """Builds an `!llvm.ptr` to memory of this process."""
    return llvm.inttoptr(llvm.PointerType.get(), integer(address))


def _array_at(address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    memory = (ctypes.c_char * (prod(shape) * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)
