"""Attention and products of computed matrices, which read slices and transposes in place."""

from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from optpy import Value, has_one_use, producer
from optpy.arrays import Array, dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects import graph
from optpy.locations import fuse
from optpy.passes.loops import row_major_strides
from optpy.passes.lower import LOWERINGS
from optpy.passes.target import Target
from optpy.passes.tune.costs import Product, plan_attention, plan_product
from optpy.passes.tune.packing import bias_epilogue, tunable
from optpy.passes.tune.targeted import TargetedPass

Movement = graph.Reshape | graph.Transpose | graph.Slice | graph.Broadcast
LONGEST_CHAIN = 8


def _phantom(value: Value) -> Array:
    """An array of one-byte elements with no memory behind it, on which NumPy works out strides."""
    shape = shape_of(value)
    return as_strided(np.zeros(1, np.uint8), shape, row_major_strides(shape))


def _moved(array: Array, op: Movement) -> Array:
    """Raises `ValueError` for a reshape that strides cannot express."""
    match op:
        case graph.Reshape():
            return np.reshape(array, op.shape, copy=False)
        case graph.Transpose():
            return array.transpose(op.perm)
        case graph.Broadcast():
            return np.broadcast_to(array, op.shape)
    where: tuple[Any, ...] = (..., *(slice(start, None) for start in op.starts))
    corner = array[where]
    return as_strided(corner, op.sizes, np.multiply(array.strides, op.steps))


def _movements_behind(value: Value) -> list[Movement]:
    chain: list[Movement] = []
    while len(chain) < LONGEST_CHAIN and (op := producer(value, Movement)):
        chain, value = [op, *chain], op.input
    return chain


def _own_names_first(op: graph.Node) -> ir.Location:
    """A kernel is named after its first layer, which should not be a slice that it absorbed."""
    absorbed = (moved for operand in op.operands for moved in _movements_behind(operand))
    return fuse([op.location, *(moved.location for moved in absorbed)])


def view_of(value: Value, shape: tuple[int, ...]) -> tuple[Value, graph.View]:
    """The earliest tensor that `value`, broadcast to `shape`, is a strided view of."""
    chain = _movements_behind(value)
    value = chain[0].input if chain else value
    while True:
        array = base = _phantom(value)
        try:
            for op in chain:
                array = _moved(array, op)
        except ValueError:
            value = chain.pop(0).result
            continue
        array = np.broadcast_to(array, shape)
        strides = tuple(step * (size > 1) for size, step in zip(shape, array.strides, strict=True))
        return value, graph.View(array.ctypes.data - base.ctypes.data, shape, strides)


def _as_floats(mask: Value) -> Value:
    known = None if dtype_of(mask) == np.float32 else graph.constant_of(mask)
    return graph.as_dtype(mask, np.float32) if known is None else graph.constant(known.astype("f"))


def _mask_by_query(mask: Value, shape: tuple[int, ...]) -> tuple[Value, graph.View]:
    """The kernel has a query in each lane, so it needs their masks side by side."""
    source, view = view_of(mask, shape)
    if view.strides[-2] in (0, 1):
        return source, view
    known = graph.constant_of(mask)
    turned = graph.matrix_transpose(mask) if known is None else graph.constant(known.mT)
    strides = np.broadcast_to(_phantom(turned).mT, shape).strides
    return turned, graph.View(0, shape, strides)


class FuseAttention(TargetedPass, name="graph-fuse-attention"):
    """Gives attention one kernel, whose scores stay in the cache and whose heads are not copied."""

    roots = (graph.Attention, graph.Transpose)

    def rewrite(self, op: graph.Attention | graph.Transpose, target: Target) -> Value | None:
        if isinstance(op, graph.Transpose):
            fused = producer(op.input, graph.StridedAttention)
            if fused and has_one_use(op.input):
                return fused.rebuild(perm=[fused.perm[axis] for axis in op.perm]).result
            return None
        *batch, queries, width = shape_of(op.result)
        keys, depth = shape_of(op.key)[-2:]
        single = dtype_of(op.result) == np.float32
        if not single or 0 in (*batch, keys, depth, width) or queries < target.lanes:
            return LOWERINGS[op.name](op)
        operands = [view_of(x, (*batch, *shape_of(x)[-2:])) for x in (op.query, op.key, op.value)]
        masks = [
            mask and _mask_by_query(_as_floats(mask), (*batch, queries, keys))
            for mask in (op.mask, op.visible)
        ]
        (query, key, value, *_), views = zip(*operands, *filter(None, masks), strict=True)
        mask, visible = (viewed[0] if viewed else None for viewed in masks)
        tile = plan_attention(queries, keys, depth, width, target).tile
        with _own_names_first(op):
            return graph.strided_attention(
                query,
                key,
                value,
                mask,
                visible,
                views,
                op.scale,
                range(len(batch) + 2),
                tile.rows,
                tile.columns,
                tile.lanes,
                op.zero_nan,
            )


class TileMatmuls(TargetedPass, name="graph-tile-matmuls"):
    """Gives a register tile to each product whose right side could not be packed in advance."""

    roots = (graph.MatMul,)

    def rewrite(self, op: graph.MatMul, target: Target) -> Value | None:
        if not tunable(op):
            return None
        *batch, height, width = shape_of(op.result)
        depth = shape_of(op.lhs)[-1]
        lhs, lhs_view = view_of(op.lhs, (*batch, height, depth))
        rhs, rhs_view = view_of(op.rhs, (*batch, depth, width))
        tile = plan_product(Product(prod(batch), height, depth, width), target).tile
        extras, epilogue = bias_epilogue(None)
        with _own_names_first(op):
            return graph.strided_matmul(
                lhs, extras, epilogue, tile.lanes, rhs, lhs_view, rhs_view, tile.rows, tile.columns
            )
