"""MLIR's types as NumPy sees them. Signed integers are signless, and `bool` is `i1`."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from optpy.bindings import ir
from optpy.errors import Error

Array: TypeAlias = NDArray[Any]

_FLOATS = {"float16": ir.F16Type, "float32": ir.F32Type, "float64": ir.F64Type}
_DTYPES: dict[type, np.dtype[Any]] = {kind: np.dtype(name) for name, kind in _FLOATS.items()}
_DTYPES[ir.IndexType] = np.dtype(np.int64)
_INTEGERS: dict[tuple[int, bool], np.dtype[Any]] = {
    (width, unsigned): np.dtype(f"{'u' if unsigned else 'i'}{width // 8}")
    for width in (8, 16, 32, 64)
    for unsigned in (False, True)
} | {(1, False): np.dtype(bool)}


def element_type(dtype: DTypeLike) -> ir.Type:
    dtype = np.dtype(dtype)
    match dtype.kind:
        case "f" if kind := _FLOATS.get(f"float{8 * dtype.itemsize}"):
            return kind.get()
        case "i":
            return ir.IntegerType.get_signless(8 * dtype.itemsize)
        case "u":
            return ir.IntegerType.get_unsigned(8 * dtype.itemsize)
        case "b":
            return ir.IntegerType.get_signless(1)
    raise Error(f"element type {dtype} is not supported")


def tensor_type(shape: Sequence[int], dtype: DTypeLike) -> ir.Type:
    return ir.RankedTensorType.get(_extents(shape), element_type(dtype))


def memref_type(shape: Sequence[int], dtype: DTypeLike) -> ir.Type:
    return ir.MemRefType.get(_extents(shape), element_type(dtype))


def dtype_of(typed: ir.Type | ir.Value) -> np.dtype[Any]:
    """The element type of a scalar or shaped type, or of a value of such a type."""
    type_ = typed.type if isinstance(typed, ir.Value) else typed
    if isinstance(type_, ir.ShapedType):
        type_ = type_.element_type
    if isinstance(type_, ir.IntegerType):
        dtype = _INTEGERS.get((type_.width, type_.is_unsigned))
    else:
        dtype = _DTYPES.get(type(type_))
    if dtype is None:
        raise Error(f"element type {type_} is not supported")
    return dtype


def shape_of(typed: ir.Type | ir.Value) -> tuple[int, ...]:
    """The static shape of a type or value. A scalar's is `()`."""
    type_ = typed.type if isinstance(typed, ir.Value) else typed
    if not isinstance(type_, ir.ShapedType):
        return ()
    if not type_.has_static_shape:
        raise Error(f"needs a static shape, but got {type_}")
    return tuple(type_.shape)


def _extents(shape: Sequence[int]) -> list[int]:
    extents = [int(extent) for extent in shape]
    if not all(0 <= extent < 2**63 for extent in extents):
        raise Error(f"shape {extents} has an extent that is negative or too large")
    return extents


def compact(array: Array) -> Array:
    """`array` with size 1 on the axes along which it is broadcast."""
    return np.asarray(array[tuple(slice(None) if step else slice(1) for step in array.strides)])
