"""Calls a compiled function of upstream dialects, whose arguments are scalars and memrefs."""

import ctypes
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from optpy.arrays import Array
from optpy.bindings import ir
from optpy.errors import Error, blame
from optpy.module import Module
from optpy.passes.codegen.interface import PlainInterface, Port
from optpy.passes.loops.memory import row_major_strides
from optpy.ports import accept
from optpy.runtime.bfloat import supply_bfloat
from optpy.runtime.engine import Engine

_GLOBAL = 0xDEADBEEF  # what MLIR gives as the allocation of a global


class _Layout(NamedTuple):
    """A memref's strides and offset, in elements. `None` leaves one to the caller."""

    strides: list[int | None]
    offset: int


def _layout(kind: ir.Type) -> _Layout | None:
    """`None` for a scalar."""
    if isinstance(kind, ir.MemRefType) and isinstance(kind.layout, ir.StridedLayoutAttr):
        strides, offset = kind.get_strides_and_offset()
        free = ir.ShapedType.get_dynamic_stride_or_offset()
        return _Layout([None if n == free else n for n in strides], 0 if offset == free else offset)
    return _Layout([None] * kind.rank, 0) if isinstance(kind, ir.ShapedType) else None


@cache
def _descriptor(rank: int) -> np.dtype[Any]:
    """MLIR's description of a memref."""
    words = [(name, np.int64) for name in ("allocated", "aligned", "offset")]
    return np.dtype([*words, ("sizes", np.int64, (rank,)), ("strides", np.int64, (rank,))])


def _laid_out(array: Array, layout: _Layout) -> tuple[Array, list[int]]:
    """A copy of `array` in that layout, and the words of its descriptor."""
    fixed = [(abs(s), n) for s, n in zip(layout.strides, array.shape, strict=True) if s is not None]
    reach = 1 + sum(stride * max(size - 1, 0) for stride, size in fixed)
    free = [axis for axis, stride in enumerate(layout.strides) if stride is None]
    spread = dict(zip(free, row_major_strides([array.shape[a] for a in free]), strict=True))
    strides = [spread[a] * reach if s is None else s for a, s in enumerate(layout.strides)]
    last = sum(max(s, 0) * max(n - 1, 0) for s, n in zip(strides, array.shape, strict=True))
    memory = np.zeros(layout.offset + last + 1, array.dtype)
    copy = as_strided(memory[layout.offset :], array.shape, [s * array.itemsize for s in strides])
    copy[...] = array
    address = memory.ctypes.data
    return copy, [address, address, layout.offset, *array.shape, *strides]


def _read(descriptor: Any, dtype: np.dtype[Any]) -> Array:
    shape = tuple(descriptor["sizes"])
    if 0 in shape:
        return np.empty(shape, dtype)
    address = int(descriptor["aligned"] + descriptor["offset"] * dtype.itemsize)
    first = np.ctypeslib.as_array((ctypes.c_uint8 * dtype.itemsize).from_address(address)).view(
        dtype
    )
    return np.array(as_strided(first, shape, descriptor["strides"] * dtype.itemsize), order="C")


class CompiledFunction:
    """Any function that did not come from low instructions. It works on copies of its inputs."""

    def __init__(self, module: Module, function: ir.OpView) -> None:
        interface = PlainInterface.of(function)
        try:
            self.inputs, self._results = interface.inputs(), interface.results()
        except Error as error:
            raise blame(error, "the JIT", function) from None
        self._written = interface.written
        self._layouts = [_layout(kind) for kind in interface.type.inputs]
        self._is_memref = [_layout(kind) is not None for kind in interface.type.results]
        fields = [
            (f"r{number}", _descriptor(len(port.shape)) if is_memref else port.dtype)
            for number, (port, is_memref) in enumerate(self._typed_results())
        ]
        self._returned = np.dtype(fields, align=True)
        passed = sum(
            1 if layout is None else 3 + 2 * len(layout.strides) for layout in self._layouts
        )
        if passed != len(function.regions[0].blocks[0].arguments):
            raise Error("cannot call a function that takes memrefs as bare pointers", at=function)
        supply_bfloat(module)
        self._engine = Engine(module)
        self._entry = self._engine.function(function.attributes["sym_name"].value)

    def _typed_results(self) -> list[tuple[Port, bool]]:
        return list(zip(self._results, self._is_memref, strict=True))

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Array]:
        copies, cells, borrowed = [], [], {_GLOBAL, 0}
        for array, layout in zip(accept(self.inputs, inputs), self._layouts, strict=True):
            if layout is None:
                copies.append(array)
                cells.append(array)
            else:
                copy, words = _laid_out(array, layout)
                copies.append(copy)
                cells += [np.array(word, np.int64) for word in words]
                borrowed.add(words[0])
        returned = np.zeros((), self._returned)
        addresses = [cell.ctypes.data for cell in (*cells, returned)]
        self._entry((ctypes.c_void_p * len(addresses))(*addresses))
        outputs, owned = {}, set()
        for number, (port, is_memref) in enumerate(self._typed_results()):
            field = returned[f"r{number}"]
            value = _read(field, port.dtype) if is_memref else np.array(field)
            # LLVM defines only the lowest bit of a stored i1.
            is_bool = port.dtype.kind == "b"
            outputs[port.name] = np.asarray(value.view(np.uint8) & 1, bool) if is_bool else value
            owned |= {int(field["allocated"])} if is_memref else set()
        for allocation in owned - borrowed:
            ctypes.CDLL(None).free(ctypes.c_void_p(allocation))
        return outputs | {
            self.inputs[n].name: np.array(copies[n], order="C") for n in self._written
        }
