"""The questions that rules ask about values."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

from optpy import Value, has_one_use, producer
from optpy.arrays import Array, compact, dtype_of, shape_of
from optpy.constants import is_splat
from optpy.dialects import graph

T = TypeVar("T")


def sole_producer(value: Value, kind: type[T]) -> T | None:
    """The op of `kind` that defines `value`, if one use is all that keeps it alive."""
    op = producer(value, kind)
    return op if op is not None and has_one_use(value) else None


def sole_user(value: Value) -> Any:
    """The op that holds the only use of `value`, or `None`."""
    return next(value.uses).owner if has_one_use(value) else None


def splat_of(value: Value) -> Any:
    """The one number that fills `value`, if it is such a constant, else `None`."""
    array = graph.constant_of(value)
    return array.flat[0] if array is not None and is_splat(array) else None


def own_weights(value: Value) -> Array | None:
    """The elements of a constant that can be changed without keeping two copies of it."""
    array = graph.constant_of(value)
    if array is not None and (has_one_use(value) or compact(array).size == 1):
        return array
    return None


def is_float(value: Value) -> bool:
    return dtype_of(value).kind == "f"


def rank_of(value: Value) -> int:
    return len(shape_of(value))


def size_of(value: Value) -> int:
    return math.prod(shape_of(value))


def with_rank(shape: graph.Shape, rank: int) -> graph.Shape:
    """`shape` with the leading axes that broadcasting gives it."""
    return (1,) * (rank - len(shape)) + shape


def rebuilt_on(op: graph.Elementwise, operands: Sequence[Value]) -> graph.Elementwise:
    """A new op like `op`, with these operands."""
    names = (field.name for field in op.schema.operands)
    return op.rebuild(**dict(zip(names, operands, strict=True)))
