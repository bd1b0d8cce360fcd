"""Puts weights in the order that the register tiles read them."""

from math import gcd

import numpy as np

from optpy import Op, Value
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.dialects.graph.base import Array
from optpy.dialects.graph.bilinear import Filtering
from optpy.dialects.graph.expressions import Expression, parse_expression
from optpy.passes.arithmetic import ceil_div


def tunable(op: Op) -> bool:
    """The kernels are for f32, and have no case for empty tensors."""
    values = [*op.operands, *op.results]
    return all(dtype_of(value) == np.float32 and 0 not in shape_of(value) for value in values)


def bias_epilogue(bias: Value | None) -> tuple[list[Value], Expression]:
    return (
        ([], parse_expression("x0")) if bias is None else ([bias], parse_expression("add(x0, x1)"))
    )


def in_panels(weights: Array, columns: int) -> Array:
    """(groups, outputs, inputs, *window) as (groups, panels, *window, inputs, columns)."""
    groups, outputs, depth, *window = weights.shape
    packed = np.zeros((groups, ceil_div(outputs, columns), *window, depth, columns), np.float32)
    # The inverse of the wanted order, so that one assignment fills all the whole panels.
    source_order = np.moveaxis(packed, (-1, -2), (2, 3))
    whole, rest = divmod(outputs, columns)
    filled = source_order[:, :whole]
    filled[...] = weights[:, : whole * columns].reshape(filled.shape)
    source_order[:, whole:, :rest] = weights[:, None, whole * columns :]
    return packed


def pack(weights: Value, groups: int, columns: int) -> Value:
    """`in_panels` of (outputs, inputs, *window), done now if they are constant."""
    outputs, *rest = shape_of(weights)
    grouped = (groups, outputs // groups, *rest)
    if (known := graph.constant_of(weights)) is not None:
        return frozen(in_panels(known.reshape(grouped), columns))
    none = [0] * len(grouped)
    filled = graph.padded(
        graph.as_shape(weights, grouped), none, [0, -grouped[1] % columns, *none[2:]]
    )
    panels = graph.as_shape(filled, (groups, ceil_div(grouped[1], columns), columns, *rest))
    return graph.transpose(panels, [0, 1, *range(4, len(grouped) + 1), 3, 2])


def transformed(panels: Array, down: Filtering, across: Filtering) -> Array:
    """Winograd's form of weights of shape (panels, *window, inputs, columns). NaN counts as 0."""
    if (absent := np.isnan(panels)).any():
        panels = np.where(absent, np.float32(0), panels)
    count, _, _, depth, columns = panels.shape
    result = np.empty((count, down.products, across.products, depth, columns), np.float32)

    def in_pieces(array: Array) -> Array:
        # Small products, for which BLAS starts no threads: on a busy machine those take seconds.
        piece = gcd(depth * columns, 256)
        return array.reshape(count, -1, depth * columns // piece, piece).swapaxes(1, 2)

    transform = np.kron(down.filter, across.filter).astype(np.float32)
    np.matmul(transform, in_pieces(panels), out=in_pieces(result))
    return result


def frozen(array: Array) -> Value:
    """A constant that takes over `array`, which saves the store a copy."""
    array.flags.writeable = False
    return graph.constant(array)
