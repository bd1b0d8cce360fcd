"""Weights, views and deallocation, and what all instructions have in common."""

from collections.abc import Sequence
from math import prod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from optpy import (
    ConstantLike,
    Context,
    Dialect,
    Error,
    Op,
    Pure,
    Result,
    Value,
    producer,
    require,
    result,
)
from optpy.access import Access
from optpy.arrays import Array, dtype_of, memref_type, shape_of
from optpy.bindings import ir
from optpy.dialects import graph
from optpy.dialects.graph.stand_in import stand_in

ARGUMENT_ACCESS = "low.access"


class _LowDialect(Dialect):
    def load(self, context: Context) -> None:
        """Text may hold the instruction of any graph op, also of one that a plugin has added."""
        from optpy.dialects.low.instructions import derive_all

        derive_all()
        self.load_derived(context)

    def load_derived(self, context: Context) -> None:
        """Defines only the instructions that have been asked for, which is much quicker."""
        super().load(context)


LOW = _LowDialect("low", "Instructions on buffers, whose operands are marked in, out or inout.")


class LowOp(Op, dialect=LOW):
    """Any low op."""


def require_buffer(value: Value) -> None:
    kind = value.type
    plain = isinstance(kind, ir.MemRefType) and kind == memref_type(shape_of(kind), dtype_of(kind))
    if not plain:
        raise Error(f"needs a contiguous memref, not {kind}")


def byte_size(buffer: Value | ir.Type) -> int:
    return prod(shape_of(buffer)) * dtype_of(buffer).itemsize


class Weight(LowOp, name="weight", traits=[ConstantLike]):
    """A constant buffer. No instruction may write to it."""

    value: np.ndarray

    def infer(self) -> ir.Type:
        value = self.value
        return memref_type(value.shape, value.dtype)

    def evaluate(self) -> Array:
        return self.value


class View(LowOp, name="view", traits=[Pure]):
    """The elements of `source` from number `offset` on, in the result's shape, with no copy."""

    source: Value
    offset: int = 0
    result: Result = result()

    def check(self) -> None:
        source, view, offset = self.source, self.result, self.offset
        with self.context, self.location:
            require_buffer(source)
            require_buffer(view)
        require(dtype_of(source) == dtype_of(view), "cannot change the element type")
        end, size = offset + prod(shape_of(view)), prod(shape_of(source))
        require(offset >= 0 and end <= size, f"takes elements {offset} to {end} of only {size}")


class Dealloc(LowOp, name="dealloc"):
    """Ends the life of an activation, and of its views."""

    buffer: Value

    def check(self) -> None:
        require(producer(self.buffer, "low.alloc"), "needs the result of a 'low.alloc'")


class Place(NamedTuple):
    """Where a buffer lies: these bytes of an activation, a weight or an argument."""

    root: Value
    span: range

    def overlaps(self, other: "Place") -> bool:
        start, stop = max(self.span.start, other.span.start), min(self.span.stop, other.span.stop)
        return start < stop and self.root == other.root


def place_of(buffer: Value) -> Place:
    root, start = buffer, 0
    while view := producer(root, View):
        root, start = view.source, start + view.offset * dtype_of(root).itemsize
    return Place(root, range(start, start + byte_size(buffer)))


def argument_access(argument: Value) -> Access:
    """Whether a function's argument is an input, as it is unless marked, or an output."""
    marks = argument.owner.owner.attributes.get("arg_attrs")
    mark = None if marks is None else marks[argument.arg_number]
    if mark is None or ARGUMENT_ACCESS not in mark:
        return Access.IN
    text = getattr(mark[ARGUMENT_ACCESS], "value", None)
    if text not in ("in", "out"):
        raise Error(f'\'{ARGUMENT_ACCESS}\' must be "in" or "out"', at=argument.owner.owner)
    return Access(text)


def is_low(function: ir.OpView) -> bool:
    """Whether `function` is made of low instructions."""
    if function.operation.name != "func.func" or not function.regions[0].blocks:
        return False
    marks = function.attributes.get("arg_attrs") or []
    if any(ARGUMENT_ACCESS in mark for mark in marks):
        return True
    return any(isinstance(op, LowOp) for op in function.regions[0].blocks[0])


class Instruction(LowOp):
    """Computes a graph node into buffers. Its operands are the results' buffers, then the node's.

    `access` marks each operand. A result is `inout` if it overwrites one of the inputs.
    """

    node_class: ClassVar[type[graph.Node]]
    output_count: ClassVar[int]

    access: Sequence[Access]

    def output_buffers(self) -> list[Value]:
        return list(self.operands)[: self.output_count]

    def input_buffers(self) -> list[Value]:
        return list(self.operands)[self.output_count :]

    def by_field(self, buffers: Sequence[Any]) -> list[Any]:
        """Shares out one item for each operand: the node's operand fields, then its results."""
        items = self.schema.operand_group.split(self, buffers)
        return items[self.output_count :] + items[: self.output_count]

    def as_node(self) -> Any:
        """The graph node that this computes, with buffers for operands."""
        fields = {f.name: getattr(self, f.name) for f in self.node_class.schema.parameters}
        return stand_in(self.node_class, fields | {"location": self.location})

    def overwritable(self) -> list[Value]:
        """The inputs that the result may overwrite: each element is read before it is written."""
        kind = self.node_class
        if issubclass(kind, graph.Elementwise | graph.Fused):
            names = {field.name for field in kind.schema.operands}
        else:
            names = {"input"} if kind is graph.Scatter else set(getattr(kind, "overwrites", ()))
        willing: list[Value] = []
        needed: list[Value] = []
        for field in kind.schema.operands:
            held = getattr(self, field.name)
            values = held if isinstance(held, list) else [] if held is None else [held]
            (willing if field.name in names else needed).extend(values)
        wanted = self.operands[0].type
        return [value for value in willing if value.type == wanted and value not in needed]

    def expected_access(self) -> list[Access]:
        inputs = self.input_buffers()
        marks = [Access.INOUT if out in inputs else Access.OUT for out in self.output_buffers()]
        return marks + [Access.IN] * len(inputs)
