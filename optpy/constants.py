"""Arrays as attributes: `dense<...>` when small or splat, else a key into the context's store."""

import math

import numpy as np
from numpy.typing import ArrayLike

from optpy.arrays import Array, compact, dtype_of, shape_of, tensor_type
from optpy.bindings import ir
from optpy.constant_store import as_bytes
from optpy.context import Context, current_context
from optpy.define.dialect import Dialect
from optpy.define.parametric import Attribute
from optpy.errors import require

MOST_INLINE_ELEMENTS = 16

OPTPY = Dialect("optpy", "What the toolkit itself keeps in IR.")


class Stored(Attribute, dialect=OPTPY, name="stored"):
    """A large constant: the key of its data, and its tensor type."""

    key: str
    tensor: ir.Type


def to_attribute(value: ArrayLike) -> ir.Attribute:
    array = np.asarray(value)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    tensor = tensor_type(array.shape, array.dtype)
    if array.size <= MOST_INLINE_ELEMENTS:
        return ir.DenseElementsAttr.get(np.array(array, order="C"), type=tensor)
    if is_splat(array):
        return ir.DenseElementsAttr.get(np.array(array.flat[:1]), type=tensor)
    return Stored(current_context().constants.add(array), tensor)


def to_array(attribute: ir.Attribute) -> Array:
    """The read-only array that an attribute stands for. A splat comes back broadcast."""
    if isinstance(attribute, Stored):
        tensor = attribute.tensor
        shape, dtype = shape_of(tensor), dtype_of(tensor)
        store = Context.of(attribute.context).constants
        if store.lenient and attribute.key not in store.arrays:
            return np.broadcast_to(dtype.type(0), shape)
        data = as_bytes(store[attribute.key])
        size = math.prod(shape) * dtype.itemsize
        require(data.size == size, f"has {data.size} bytes of data for a {tensor}")
        return data.view(dtype).reshape(shape)
    require(isinstance(attribute, ir.DenseElementsAttr), "must be dense elements")
    array = np.asarray(memoryview(attribute)).view(dtype_of(attribute.type))
    array.flags.writeable = False
    return array


def is_splat(array: Array) -> bool:
    """Whether all elements have the same bits, so that -0.0 differs from 0.0."""
    bits = compact(array).view(f"u{array.itemsize}")
    head = bits.flat[:64]
    return head.size > 0 and bool((head == head[0]).all() and (bits == head[0]).all())
