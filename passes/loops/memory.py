"""Loads and stores on memrefs, and strided views of them that cost no ops."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from math import prod
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from optpy.arrays import dtype_of
from optpy.bindings import ir
from optpy.passes.loops.control import when
from optpy.passes.loops.emit import at_entry, create, integer_attribute, pure
from optpy.passes.loops.index import Int, index_value, inside
from optpy.passes.loops.values import Expr, Operand, constant, value_type

Position: TypeAlias = "Int | Sequence[Int]"

CACHE_LINE = 64


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Buffer:
    """A row-major memref of static shape: `buffer[i, j]` loads, and assigning to it stores.

    `dtype` says that a memref of signless integers holds unsigned ones.
    """

    def __init__(self, memref: ir.Value, dtype: DTypeLike | None = None) -> None:
        self.memref = memref
        self.dtype = dtype_of(memref.type) if dtype is None else np.dtype(dtype)
        self.shape: tuple[int, ...] = tuple(memref.type.shape)
        self.strides = row_major_strides(self.shape)
        self.offset: Int = 0

    @property
    def size(self) -> int:
        return prod(self.shape)

    def view(
        self, shape: Sequence[int], strides: Sequence[int] | None = None, offset: Int = 0
    ) -> Buffer:
        """The memory from `offset` elements on, seen with another shape. Strides may be 0."""
        view = copy(self)
        view.memref = _flattened(self.memref)
        view.shape = tuple(shape)
        view.strides = row_major_strides(shape) if strides is None else tuple(strides)
        view.offset = self.offset + offset
        return view

    def flat(self) -> Buffer:
        return self.view([self.size])

    def at(self, *leading: Int) -> Buffer:
        """What remains once the leading axes are fixed, like NumPy's `array[i]`."""
        rank = len(leading)
        offset = sum(i * stride for i, stride in zip(leading, self.strides, strict=False))
        return self.view(self.shape[rank:], self.strides[rank:], offset)

    def __getitem__(self, position: Position) -> Expr:
        stored = self.memref.type.element_type
        value = create("memref.load", [stored], self._address(position)).result
        return Expr(_with_type(value, value_type(self.dtype)), self.dtype)

    def __setitem__(self, position: Position, value: Operand) -> None:
        """Stores a scalar, or a vector in consecutive elements."""
        if not isinstance(value, Expr):
            value = constant(value, self.dtype)
        stored = _with_type(value.value, self._stored_type(value.lanes))
        name = "vector.store" if value.lanes else "memref.store"
        create(name, [], [stored, *self._address(position)])

    def load(
        self, position: Position, lanes: int, count: Int | None = None, fill: float = 0
    ) -> Expr:
        """Consecutive elements as a vector. Lanes from `count` on hold `fill`, and are not read."""
        operands, name = self._address(position), "vector.load"
        stored = self._stored_type(lanes)
        if (mask := _mask(count, lanes)) is not None:
            filler = _with_type(constant(fill, self.dtype, lanes).value, stored)
            operands, name = [*operands, mask, filler], "vector.maskedload"
        value = create(name, [stored], operands).result
        return Expr(_with_type(value, value_type(self.dtype, lanes)), self.dtype, lanes)

    def store(self, position: Position, value: Expr, count: Int | None = None) -> None:
        """Stores the first `count` lanes of a vector."""
        if value.lanes and (mask := _mask(count, value.lanes)) is not None:
            stored = _with_type(value.value, self._stored_type(value.lanes))
            create("vector.maskedstore", [], [*self._address(position), mask, stored])
        else:
            self[position] = value

    def store_clipped(self, position: Sequence[Int], value: Expr) -> None:
        """Stores the lanes that lie within the last axis, which `position` cuts into whole vectors.

        It masks only the vector that needs it, because masked stores are slow on some CPUs.
        """
        lanes, width = value.lanes or 1, self.shape[-1]
        for _ in when(position[-1] + lanes <= width):
            self[position] = value
        if rest := width % lanes:
            for _ in when(inside(position[-1] - (width - rest), 1)):
                self.store(position, value, rest)

    def prefetch(self, position: Position, level: int = 1) -> None:
        """Asks for a line to be brought into cache `level`. It may lie outside the buffer."""
        create(
            "memref.prefetch",
            [],
            self._address(position),
            isWrite=ir.BoolAttr.get(False),
            localityHint=integer_attribute(4 - level, 32),
            isDataCache=ir.BoolAttr.get(True),
        )

    def _stored_type(self, lanes: int | None) -> ir.Type:
        element = self.memref.type.element_type
        if lanes and self.dtype.kind == "b":
            raise TypeError("a vector of bool is packed in bits, unlike a buffer of them")
        return ir.VectorType.get([lanes], element) if lanes else element

    def _address(self, position: Position) -> list[ir.Value]:
        indices = list(position) if isinstance(position, Sequence) else [position]
        if self.memref.type.rank == 1:
            steps = zip(indices, self.strides, strict=True)
            indices = [sum((i * stride for i, stride in steps), self.offset)]
        return [self.memref, *map(index_value, indices)]


def stack_buffer(shape: Sequence[int], dtype: DTypeLike) -> Buffer:
    """Uninitialised memory that lasts until the function returns. Keep it small."""
    memref = ir.MemRefType.get([prod(shape)], value_type(dtype))
    with at_entry():
        op = create(
            "memref.alloca",
            [memref],
            [],
            alignment=integer_attribute(CACHE_LINE),
            operandSegmentSizes=ir.DenseI32ArrayAttr.get([0, 0]),
        )
    return Buffer(op.result, dtype).view(shape)


def _flattened(memref: ir.Value) -> ir.Value:
    if memref.type.rank == 1:
        return memref
    size = prod(memref.type.shape)
    return pure(
        "memref.reinterpret_cast",
        ir.MemRefType.get([size], memref.type.element_type),
        memref,
        static_offsets=ir.DenseI64ArrayAttr.get([0]),
        static_sizes=ir.DenseI64ArrayAttr.get([size]),
        static_strides=ir.DenseI64ArrayAttr.get([1]),
        operandSegmentSizes=ir.DenseI32ArrayAttr.get([1, 0, 0, 0]),
    )


def _with_type(value: ir.Value, wanted: ir.Type) -> ir.Value:
    """Adds or drops an integer's sign. The cast vanishes in LLVM, whose integers have none."""
    if value.type == wanted:
        return value
    if "ui" not in f"{value.type}{wanted}":
        raise TypeError(f"expected {wanted}, not {value.type}")
    return pure("builtin.unrealized_conversion_cast", wanted, value)


def _mask(count: Int | None, lanes: int) -> ir.Value | None:
    if count is None or (isinstance(count, int) and count >= lanes):
        return None
    return pure("vector.create_mask", value_type(np.bool_, lanes), index_value(count))
