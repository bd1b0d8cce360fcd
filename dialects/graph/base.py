"""The kinds of graph node, constants, and the checks that shape rules share.

Shape rules read their operands only through `shape_of` and `dtype_of`, so that the low dialect
can apply them to buffers.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from optpy import ConstantLike, Dialect, Error, Op, Pure, Value, builder, producer, require
from optpy.arrays import Array as Array, dtype_of, tensor_type
from optpy.bindings import ir

Shape = tuple[int, ...]

MAX_TENSOR_BYTES = 64 << 30
MAX_RANK = 32

# Sets of element types, as NumPy's `dtype.kind` letters.
FLOATS, INTEGERS, NUMBERS, BITS, ANY = "f", "iu", "fiu", "biu", "bfiu"
_KIND_NAMES = {
    FLOATS: "floating-point",
    INTEGERS: "integer",
    NUMBERS: "numeric",
    BITS: "boolean or integer",
    ANY: "boolean or numeric",
}

GRAPH = Dialect("graph", "Pure nodes on tensors of static shape.")


class Node(Op, dialect=GRAPH, traits=[Pure]):
    """Any graph op."""

    def check(self) -> None:
        for operand in self.operands:
            if not isinstance(operand.type, ir.RankedTensorType):
                raise Error(f"needs tensors as operands, not {operand.type}")


class Primitive(Node):
    """A node that every back end implements."""


class HighLevel(Node):
    """A node that `graph-lower` rewrites into primitives."""


class Constant(Node, name="constant", traits=[ConstantLike]):
    """A tensor whose elements are known."""

    value: np.ndarray

    def infer(self) -> ir.Type:
        value = self.value
        return result_type(value.shape, value.dtype)

    def evaluate(self) -> Array:
        return self.value


constant = builder(Constant)


def constant_of(value: Value) -> Array | None:
    """The elements of `value`, if a `graph.constant` defines it."""
    op = producer(value, Constant)
    return None if op is None else op.value


def result_type(shape: Sequence[int], dtype: DTypeLike) -> ir.Type:
    """A tensor type, refused if it is past the limits on rank and size."""
    dtype = np.dtype(dtype)
    require(len(shape) <= MAX_RANK, f"has rank {len(shape)}; the limit is {MAX_RANK}")
    if min(shape, default=0) < 0:
        raise Error(f"needs a static shape with no negative size, not {list(shape)}")
    # An empty tensor's other sizes count too: strides are still computed from them.
    if math.prod(size or 1 for size in shape) * dtype.itemsize > MAX_TENSOR_BYTES:
        limit = f"the limit for one tensor is {MAX_TENSOR_BYTES >> 30} GiB"
        raise Error(f"asks for {'x'.join(map(str, shape))} elements of {dtype}; {limit}")
    return tensor_type(shape, dtype)


def common_dtype(kinds: str, *operands: Value | None) -> np.dtype[Any]:
    """The element type that the operands must share, which must be one of `kinds`."""
    first, *others = [dtype_of(operand) for operand in operands if operand is not None]
    for other in others:
        if other != first:
            raise Error(f"needs operands of one element type, not {first} and {other}")
    if first.kind not in kinds:
        raise Error(f"needs {_KIND_NAMES[kinds]} elements, not {first}")
    return first


def broadcast_shapes(*shapes: Shape) -> Shape:
    """The shape that NumPy's broadcasting gives."""
    if all(shape == shapes[0] for shape in shapes):
        return shapes[0]
    rank = max(map(len, shapes))
    columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
    sizes = [set(column) - {1} or {1} for column in columns]
    if any(len(choices) > 1 for choices in sizes):
        raise Error(f"cannot broadcast {' with '.join(str(list(shape)) for shape in shapes)}")
    return tuple(size for (size,) in sizes)


def require_broadcastable(what: str, shape: Shape, target: Shape) -> None:
    """Checks that `shape` broadcasts to `target` without enlarging it."""
    pairs = zip(reversed(shape), reversed(target), strict=False)
    fits = len(shape) <= len(target) and all(size in (1, wanted) for size, wanted in pairs)
    require(fits, f"cannot broadcast {what} of shape {list(shape)} to {list(target)}")


def require_axis(axis: int, shape: Shape) -> None:
    require(0 <= axis < len(shape), f"axis {axis} is out of range for rank {len(shape)}")


def require_lengths(count: int, **lists: Sequence[int]) -> None:
    for name, entries in lists.items():
        require(len(entries) == count, f"needs {count} entries in {name}, not {len(entries)}")


def replaced(shape: Shape, axis: int, *sizes: int) -> Shape:
    """`shape` with `sizes` in place of one axis."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def widened(array: Array) -> Array:
    """Half-precision elements as single precision, in which their sums are formed."""
    return array.astype(np.float32) if array.dtype == np.float16 else array


def lowest(dtype: np.dtype[Any]) -> Any:
    """The identity of `maximum`."""
    return dtype.type(-np.inf if dtype.kind == "f" else dtype.kind != "b" and np.iinfo(dtype).min)


def highest(dtype: np.dtype[Any]) -> Any:
    """The identity of `minimum`."""
    return dtype.type(np.inf if dtype.kind == "f" else dtype.kind == "b" or np.iinfo(dtype).max)
