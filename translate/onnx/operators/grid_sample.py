"""GridSample: like Resize, a weighted sum of neighbours, but at places known only at run time.

AffineGrid gives it such places.
"""

import functools
import itertools
import math
from typing import Literal

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.dialects.graph import constant_like
from optpy.translate.onnx.folding import require_foldable
from optpy.translate.onnx.importers import importer
from optpy.translate.onnx.operators import common

Padding = Literal["zeros", "border", "reflection"]

# The weights of the neighbours at -1, 0, 1 and 2, as polynomials in the distance from that at 0.
_CUBIC = [(-0.75, 1.5, -0.75, 0), (1.25, -2.25, 0, 1), (-1.25, 1.5, 0.75, 0), (0.75, -0.75, 0, 0)]
_LINEAR = [(-1, 1), (1, 0)]


def _polynomial(x: Value, coefficients: tuple[float, ...]) -> Value:
    terms = [constant_like(x, coefficient) for coefficient in coefficients]
    return functools.reduce(lambda total, term: graph.add(graph.mul(total, x), term), terms)


def _neighbours(place: Value, mode: str) -> list[tuple[Value, Value]]:
    """The whole coordinates that a place reads on one axis, each with its weight."""
    if mode == "nearest":
        return [(graph.round_even(place), constant_like(place, 1))]
    below = graph.floor(place)
    weights, first = (_CUBIC, -1) if mode.endswith("cubic") else (_LINEAR, 0)
    return [
        (graph.add(below, constant_like(place, n)), _polynomial(graph.sub(place, below), weight))
        for n, weight in enumerate(weights, first)
    ]


def _reflected(x: Value, low: float, high: float) -> Value:
    if low == high:
        return x
    width = constant_like(x, high - low)
    distance = graph.absolute(graph.sub(x, constant_like(x, low)))
    phase = graph.rem(distance, graph.add(width, width))
    return graph.sub(constant_like(x, high), graph.absolute(graph.sub(phase, width)))


def _taps(
    unit: Value, size: int, mode: str, padding: Padding, align_corners: bool
) -> list[tuple[Value, Value]]:
    """The indices that a coordinate in [-1, 1] reads on an axis, each with its weight."""
    low, high = (0, size - 1) if align_corners else (-0.5, size - 0.5)
    place = _polynomial(unit, ((high - low) / 2, (high + low) / 2))
    if padding != "reflection":  # further out nothing changes, but an infinity would give NaN
        place = common.clamped(place, -3, size + 2)
    taps = []
    for index, weight in _neighbours(place, mode):
        index = _reflected(index, low, high) if padding == "reflection" else index
        inside = common.clamped(index, 0, size - 1)
        if padding == "zeros":
            weight = graph.select(graph.equal(index, inside), weight, constant_like(weight, 0))
        inside = graph.select(common.is_nan(inside), constant_like(inside, 0), inside)
        taps.append((graph.as_dtype(inside, np.int64), weight))
    return taps


@importer("GridSample")
def grid_sample(
    x: Value,
    grid: Value,
    *,
    mode: Literal["nearest", "linear", "bilinear", "cubic", "bicubic"] = "linear",
    padding_mode: Padding = "zeros",
    align_corners: bool = False,
) -> Value:
    (batch, channels, *spatial), (grids, *places, rank) = shape_of(x), shape_of(grid)
    fits = (grids, rank, len(places)) == (batch, len(spatial), len(spatial))
    require(fits, f"cannot sample {list(shape_of(x))} on a grid of {list(shape_of(grid))}")
    wide = np.result_type(dtype_of(x), dtype_of(grid), np.float32)
    grid = graph.as_dtype(grid, wide)
    rows = graph.transpose(x, [0, *range(2, 2 + rank), 1])
    rows = graph.reshape(rows, [batch * math.prod(spatial), channels])
    # A grid lists its coordinates from the last axis to the first.
    units = [common.element_at(grid, rank + 1, rank - 1 - axis) for axis in range(rank)]
    axes = [
        _taps(unit, size, mode, padding_mode, align_corners)
        for unit, size in zip(units, spatial, strict=True)
    ]
    terms = []
    for corner in itertools.product(*axes):
        row = graph.constant(common.along(0, rank + 1, common.counting(batch)))
        for size, (index, _) in zip(spatial, corner, strict=True):
            row = graph.add(graph.scaled(row, size), index)
        weight = functools.reduce(graph.mul, (weight for _, weight in corner))
        term, weight = graph.gather(rows, row, 0), common.with_axis(weight, rank + 1)
        # A weight of 0 would not hide an infinity.
        term = graph.select(common.is_zero(weight), constant_like(term, 0), term)
        terms.append(term if mode == "nearest" else graph.mul(graph.as_dtype(term, wide), weight))
    result = graph.transpose(common.total(terms), [0, rank + 1, *range(1, rank + 1)])
    return graph.as_dtype(result, dtype_of(x))


@importer("AffineGrid")
def affine_grid(theta: Value, size: list[int], *, align_corners: bool = False) -> Value:
    """The standard's function body fails on a batch of one."""
    require(len(size) in (4, 5), f"needs a size of 4 or 5 entries, not {size}")
    (batch, _, *spatial), rank = size, len(size) - 2
    fits = shape_of(theta) == (batch, rank, rank + 1)
    require(fits, f"has a theta of {list(shape_of(theta))} for a size of {size}")
    require_foldable((*spatial, rank + 1), np.float64)
    ends = [1 if align_corners else 1 - 1 / max(n, 1) for n in spatial]
    lines = [np.linspace(-end, end, n) for end, n in zip(ends, spatial, strict=True)]
    points = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(spatial)], -1)
    rows = constant_like(theta, points.reshape(1, math.prod(spatial), rank + 1))
    return graph.reshape(graph.matmul(rows, graph.matrix_transpose(theta)), [batch, *spatial, rank])
