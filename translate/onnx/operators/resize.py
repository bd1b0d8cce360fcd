"""Resize, one axis at a time: each output is a weighted sum of inputs that are known at import."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.dialects.graph import Array
from optpy.translate.onnx.folding import require_foldable
from optpy.translate.onnx.importers import OnnxNode, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import along, counting, rank_of

Transformation = Literal[
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "tf_half_pixel_for_nn",
    "align_corners",
    "asymmetric",
    "tf_crop_and_resize",
]
Rounding = Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
AspectPolicy = Literal["stretch", "not_larger", "not_smaller"]

_ROUNDINGS: dict[Rounding, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


@dataclass(frozen=True)
class _Stretch:
    """What happens to one axis."""

    axis: int
    old: int
    new: int
    scale: float
    start: float  # of the region of interest, as a fraction of the axis
    end: float

    def sources(self, transformation: Transformation) -> Array:
        """Where in the input each output lies."""
        x = counting(self.new)
        match transformation:
            case "asymmetric":
                return x / self.scale
            case "tf_half_pixel_for_nn":
                return np.asarray((x + 0.5) / self.scale)
            case "align_corners":
                return np.asarray(x * (self.old - 1) / max(self.new - 1, 1))
            case "tf_crop_and_resize":
                fractions = x / (self.new - 1) if self.new > 1 else x + 0.5
                return np.asarray(
                    (self.start + fractions * (self.end - self.start)) * (self.old - 1)
                )
            case "pytorch_half_pixel" if self.new == 1:
                return x * 0.0
            case "half_pixel_symmetric":
                return np.asarray(
                    (self.old - self.new / self.scale) / 2 + (x + 0.5) / self.scale - 0.5
                )
        return np.asarray((x + 0.5) / self.scale - 0.5)


def _stretches(
    shape: graph.Shape,
    axes: list[int],
    region: Array,
    scales: Array,
    sizes: list[int],
    policy: AspectPolicy,
) -> list[_Stretch]:
    require(bool(sizes) != bool(scales.size), "needs either scales or sizes")
    graph.require_lengths(2 * len(axes), roi=region.tolist())
    old, (starts, ends) = [shape[axis] for axis in axes], region.reshape(2, -1)
    if sizes:
        graph.require_lengths(len(axes), sizes=sizes)
        factors = [new / max(size, 1) for new, size in zip(sizes, old, strict=True)]
        if policy != "stretch":
            factors = [(min if policy == "not_larger" else max)(factors)] * len(axes)
            sizes = [math.floor(factors[0] * size + 0.5) for size in old]
    else:
        factors = scales.tolist()
        graph.require_lengths(len(axes), scales=scales.tolist())
        require(min(factors) > 0, f"needs positive scales, not {factors}")
        # In single precision, 10 * 0.7 is the 7 that was meant.
        sizes = [int(size) for size in scales * np.asarray(abs(ends - starts) * old, np.float32)]
    columns = axes, old, sizes, factors, starts.tolist(), ends.tolist()
    return list(map(_Stretch, *columns))


def _picked(x: Value, axis: int, indices: Array) -> Value:
    """A gather, or the cheaper broadcast if it repeats each element equally often."""
    shape = shape_of(x)
    copies, rest = divmod(len(indices), shape[axis])
    if rest or not np.array_equal(indices, counting(shape[axis]).repeat(copies)):
        return graph.gather(x, graph.constant(indices), axis)
    spaced = common.with_axis(x, axis + 1)
    repeated = graph.broadcast_to(spaced, graph.replaced(shape, axis, shape[axis], copies))
    return graph.reshape(repeated, graph.replaced(shape, axis, len(indices)))


def _cubic(distance: Array, a: float) -> Array:
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (distance - 1) * (distance - 2) ** 2
    return np.asarray(np.where(distance <= 1, near, np.where(distance < 2, far, 0.0)))


def _filter(sources: Array, cubic: float | None, width: float) -> tuple[Array, Array]:
    """The inputs that each output reads, and their weights. A `width` over 1 smooths."""
    reach = math.ceil((1 if cubic is None else 2) * width)
    require_foldable((2 * reach, len(sources)), np.float64)
    taps = np.add.outer(counting(2 * reach) - reach + 1, np.floor(sources).astype(np.int64))
    distance = np.abs(taps - sources) / width
    return taps, np.maximum(1 - distance, 0) if cubic is None else _cubic(distance, cubic)


def _blended(x: Value, axis: int, taps: Array, weights: Array) -> Value:
    weights = weights / np.where(weights.any(0), weights.sum(0), 1)
    indices = graph.constant(taps.clip(0, shape_of(x)[axis] - 1))
    weights = weights.reshape(*taps.shape, *[1] * (rank_of(x) - axis - 1))
    products = graph.mul(graph.gather(x, indices, axis), graph.constant_like(x, weights))
    if not weights.all():  # a weight of 0 would not hide an infinity
        products = graph.select(graph.constant(weights != 0), products, graph.constant_like(x, 0))
    return common.without_axes(graph.reduce(products, [axis], "sum"), [axis])


@importer("Resize", "Upsample")
def resize(
    node: OnnxNode,
    input: Value,
    roi: Array | None = None,
    scales: Array | None = None,
    sizes: list[int] | None = None,
    *,
    mode: Literal["nearest", "linear", "bilinear", "cubic"] = "nearest",
    coordinate_transformation_mode: Transformation = "half_pixel",
    nearest_mode: Rounding = "round_prefer_floor",
    cubic_coeff_a: float = -0.75,
    exclude_outside: bool = False,
    extrapolation_value: float = 0.0,
    antialias: bool = False,
    axes: list[int] | None = None,
    keep_aspect_ratio_policy: AspectPolicy = "stretch",
) -> Value:
    shape, dtype, transformation = shape_of(input), dtype_of(input), coordinate_transformation_mode
    # At first the scales came second, and there was one way to map coordinates.
    legacy = node.opset < 11 or node.operator == "Upsample"
    if legacy:
        scales, transformation = roi if scales is None else scales, "asymmetric"
    axes = common.axes_in(len(shape), axes or range(len(shape)))
    cropping = transformation == "tf_crop_and_resize"
    region = roi if cropping and roi is not None and roi.size else np.repeat([0, 1], len(axes))
    if region.size == 2 * len(shape) > 2 * len(axes):  # as onnxruntime allows
        region = region.reshape(2, -1)[:, axes].ravel()
    scales = np.empty(0) if scales is None else scales
    stretches = _stretches(shape, axes, region, scales, sizes or [], keep_aspect_ratio_policy)

    x, outside = input, []
    if mode != "nearest":
        x = graph.as_dtype(x, np.promote_types(dtype, np.float32))
    for stretch in stretches:
        axis, old = stretch.axis, stretch.old
        sources = stretch.sources(transformation)
        if np.array_equal(sources, counting(old)) or (stretch.scale == 1 and not cropping):
            continue
        if mode == "nearest":
            if legacy:
                nearest_mode = "floor" if stretch.scale >= 1 else "ceil"
            # Single precision drops the rounding noise that would break a tie the wrong way.
            nearest = _ROUNDINGS[nearest_mode](sources.astype(np.float32)).astype(np.int64)
            x = _picked(x, axis, nearest.clip(0, old - 1))
        else:
            width = max(1 / stretch.scale, 1) if antialias else 1
            taps, weights = _filter(sources, cubic_coeff_a if mode == "cubic" else None, width)
            if exclude_outside:
                weights = weights * ((taps >= 0) & (taps < old))
            x = _blended(x, axis, taps, weights)
        if cropping:
            outside.append(along(axis, len(shape), (sources < 0) | (sources > old - 1)))
    for mask in outside:
        x = graph.select(graph.constant(mask), graph.constant_like(x, extrapolation_value), x)
    if dtype_of(x) != dtype and dtype.kind in "iu":
        return common.saturated(graph.round_even(x), dtype)
    return graph.as_dtype(x, dtype)
