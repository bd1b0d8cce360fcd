"""The tuned convolutions that use Winograd's algorithm."""

from collections.abc import Sequence

import numpy as np

from optpy import Value, builder, require
from optpy.arrays import shape_of
from optpy.bindings import ir
from optpy.dialects.graph.base import Array, Shape, require_lengths
from optpy.dialects.graph.bilinear import Filtering, can_filter, filtering
from optpy.dialects.graph.tuned import (
    Tuned,
    finished,
    finished_type,
    padded_sizes,
    require_panels,
    require_tile,
    single_precision,
    window_view,
)
from optpy.dialects.graph.windows import window_positions

__all__ = ["GuardedWinogradConv", "WinogradConv", "guarded_winograd_conv", "winograd_conv"]


class WinogradConv(Tuned, name="winograd_conv"):
    """Convolution of (batch, height, width, inputs) in fewer multiplications, a `patch` at a time.

    `weights` is transformed already, to (panels, products down, products across, inputs, columns).
    The algorithm mixes all the inputs of a patch, so it needs them to be finite.
    """

    weights: Value
    channels: int
    window: Sequence[int]
    strides: Sequence[int]
    low: Sequence[int]
    high: Sequence[int]
    patch: Sequence[int]
    rows: int

    def filterings(self) -> list[Filtering]:
        return [
            filtering(*axis) for axis in zip(self.patch, self.window, self.strides, strict=True)
        ]

    def _result_shape(self, input: Shape) -> Shape:
        padded = padded_sizes(input, self.low, self.high)
        positions = window_positions(padded, self.window, self.strides, (1, 1))
        return (input[0], *positions, self.channels)

    def infer(self) -> ir.Type:
        input = single_precision("input", self.input, 4)
        panels, *inner, columns = single_precision("weights", self.weights, 5)
        shape = self._result_shape(input)
        require_lengths(2, patch=self.patch)
        possible = all(map(can_filter, self.patch, self.window, self.strides))
        require(possible, f"has no algorithm for a patch of {list(self.patch)} with this window")
        wanted = [*(axis.products for axis in self.filterings()), input[-1]]
        require(inner == wanted, f"needs weights with the inner sizes {wanted}, not {inner}")
        require_panels(panels, columns, self.channels)
        require_tile(self.rows, columns, self.lanes)
        return finished_type(shape, self.epilogue, self.extras)

    def evaluate(self, input: Array, extras: Sequence[Array], weights: Array) -> Array:
        return finished(self._sums(input, weights), self.epilogue, extras)

    def _sums(self, input: Array, weights: Array) -> Array:
        batch, height, width, channels = self._result_shape(input.shape)
        down, across = self.filterings()
        steps = [size * stride for size, stride in zip(self.patch, self.strides, strict=True)]
        sides = [(a, b + step - 1) for a, b, step in zip(self.low, self.high, steps, strict=True)]
        patches = window_view(
            np.pad(input, [(0, 0), *sides, (0, 0)]), (down.span, across.span), steps, (1, 1)
        )
        grid = patches.shape[:3]

        def transform(down: Array, across: Array, values: Array) -> Array:
            both = np.kron(down, across).astype(np.float32)
            return np.tensordot(both, values.reshape(both.shape[1], -1, values.shape[-1]), 1)

        spectra = transform(down.input, across.input, patches.transpose(3, 4, 0, 1, 2, 5))
        filters = np.moveaxis(weights, 0, -2).reshape(len(spectra), input.shape[-1], -1)
        sums = transform(down.output, across.output, (spectra @ filters)[..., :channels])
        sums = sums.reshape(*self.patch, *grid, channels).transpose(2, 3, 0, 4, 1, 5)
        return sums.reshape(batch, grid[1] * self.patch[0], -1, channels)[:, :height, :width]


class GuardedWinogradConv(WinogradConv, name="guarded_winograd_conv"):
    """`winograd_conv` that computes a sum again, directly, if it came out infinite or NaN.

    `taps` holds the weights untransformed, as (panels, *window, inputs, columns). NaN stands where
    the window was only filled up, and the input there is not read.
    """

    taps: Value

    def check(self) -> None:
        panels, _, _, *inner = shape_of(self.weights)
        given, wanted = single_precision("taps", self.taps), (panels, *self.window, *inner)
        require(given == wanted, f"needs taps of shape {list(wanted)}, not {list(given)}")

    def evaluate(  # type: ignore[override]
        self, input: Array, extras: Sequence[Array], weights: Array, taps: Array
    ) -> Array:
        sums = self._sums(input, weights)
        if not (finite := np.isfinite(sums)).all():
            sums = np.where(finite, sums, self._direct_sums(input, taps))
        return finished(sums, self.epilogue, extras)

    def _direct_sums(self, input: Array, taps: Array) -> Array:
        padded = np.pad(input, [(0, 0), *zip(self.low, self.high, strict=True), (0, 0)])
        windows = window_view(padded, self.window, self.strides, (1, 1))
        matrix = np.moveaxis(taps, 0, -2).reshape(*windows.shape[3:], -1)[..., : self.channels]
        read = ~np.isnan(matrix[..., 0])
        return np.asarray(windows[..., read] @ matrix[read])


winograd_conv = builder(WinogradConv)
guarded_winograd_conv = builder(GuardedWinogradConv)
