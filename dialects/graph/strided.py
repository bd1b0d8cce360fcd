"""The nodes that `graph-tune` makes of attention, and of products of two computed matrices.

They read their operands through a `View`, so that no slice or transpose is copied first.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import as_strided

from optpy import Value, builder, require
from optpy.bindings import ir
from optpy.dialects.graph.base import Array, Primitive, Shape, result_type
from optpy.dialects.graph.layers import attended
from optpy.dialects.graph.tuned import (
    Tuned,
    finished,
    finished_type,
    require_tile,
    single_precision,
)

__all__ = ["StridedAttention", "StridedMatmul", "View", "strided_attention", "strided_matmul"]


@dataclass(frozen=True)
class View:
    """A tensor's elements in row-major order, seen from `offset` with another shape and strides."""

    offset: int
    shape: Shape
    strides: Shape

    def to_attribute(self) -> ir.Attribute:
        parts = {"offset": [self.offset], "shape": self.shape, "strides": self.strides}
        return ir.DictAttr.get({k: ir.DenseI64ArrayAttr.get(list(v)) for k, v in parts.items()})

    @classmethod
    def from_attribute(cls, attribute: ir.Attribute) -> Self:
        names = ("offset", "shape", "strides")
        well_formed = isinstance(attribute, ir.DictAttr) and all(
            name in attribute and isinstance(attribute[name], ir.DenseI64ArrayAttr)
            for name in names
        )
        require(well_formed, "must have the i64 arrays 'offset', 'shape' and 'strides'")
        offset, shape, strides = (tuple(attribute[name]) for name in names)
        require(len(offset) == 1, "must have one offset")
        require(len(shape) == len(strides) >= 2, "must have a stride for each of 2 or more axes")
        return cls(offset[0], shape, strides)

    def shape_within(self, what: str, value: Value) -> Shape:
        """The view's shape, after checking that it stays inside `value`."""
        size = math.prod(single_precision(what, value))
        reaches = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        low, high = (self.offset + sum(pick(0, reach) for reach in reaches) for pick in (min, max))
        inside = min(self.shape) > 0 and low >= 0 and high < size
        require(inside, f"has a view that leaves the {size} elements of its {what}")
        return self.shape

    def of(self, array: Array) -> Array:
        strides = [stride * array.itemsize for stride in self.strides]
        start = np.ascontiguousarray(array).reshape(-1)[self.offset :]
        return as_strided(start, self.shape, strides, writeable=False)


class StridedMatmul(Tuned, name="strided_matmul"):
    """`matmul` of a view of `input` and a view of `rhs`, in a tile of `rows` by `columns`."""

    rhs: Value
    input_view: View
    rhs_view: View
    rows: int
    columns: int

    def infer(self) -> ir.Type:
        *batch, height, depth = self.input_view.shape_within("input", self.input)
        right = self.rhs_view.shape_within("rhs", self.rhs)
        require(right[:-1] == (*batch, depth), f"cannot multiply by a view of {list(right)}")
        require_tile(self.rows, self.columns, self.lanes)
        return finished_type((*batch, height, right[-1]), self.epilogue, self.extras)

    def evaluate(self, input: Array, extras: Sequence[Array], rhs: Array) -> Array:
        return finished(self.input_view.of(input) @ self.rhs_view.of(rhs), self.epilogue, extras)


class StridedAttention(Primitive, name="strided_attention"):
    """`attention` of views that have equal leading axes, with its result transposed by `perm`.

    It takes `columns` queries at a time, one in each lane, in a tile of `rows` keys. So `mask` and
    `visible`, which here holds ones and zeros, have a stride of 0 or 1 from one query to the next.
    """

    query: Value
    key: Value
    value: Value
    mask: Value | None
    visible: Value | None
    views: Sequence[View]
    scale: float
    perm: Sequence[int]
    rows: int
    columns: int
    lanes: int
    zero_nan: bool = False

    def infer(self) -> ir.Type:
        operands = {field.name: getattr(self, field.name) for field in self.schema.operands}
        given = [(name, value) for name, value in operands.items() if value is not None]
        views = self.views
        require(len(views) == len(given), "needs one view for each operand")
        shapes = [view.shape_within(*operand) for view, operand in zip(views, given, strict=True)]
        (*batch, queries, depth), (keys, width) = shapes[0], shapes[2][-2:]
        wanted = [(queries, depth), (keys, depth), (keys, width), *[(queries, keys)] * 2]
        fits = all(shape == (*batch, *ends) for shape, ends in zip(shapes, wanted, strict=False))
        require(fits, f"has views whose shapes do not fit together: {shapes}")
        by_query = all(view.strides[-2] in (0, 1) for view in views[3:])
        require(by_query, "needs a mask that runs by query")
        require_tile(self.rows, self.columns, self.lanes)
        require(self.columns <= queries, f"has {self.columns} columns for {queries} queries")
        shape = (*batch, queries, width)
        require(sorted(self.perm) == list(range(len(shape))), "needs a permutation as its 'perm'")
        return result_type([shape[axis] for axis in self.perm], np.float32)

    def evaluate(
        self, query: Array, key: Array, value: Array, mask: Array | None, visible: Array | None
    ) -> Array:
        views = iter(self.views)
        query, key, value = (next(views).of(array) for array in (query, key, value))
        mask, visible = (None if x is None else next(views).of(x) for x in (mask, visible))
        scores = query @ key.mT * np.float32(self.scale)
        return np.transpose(attended(scores, value, mask, visible, self.zero_nan), self.perm)


strided_matmul = builder(StridedMatmul)
strided_attention = builder(StridedAttention)
