"""Winograd's minimal filtering along one axis, as three matrices."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial.polynomial import polyfromroots
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

# The finite interpolation points for each number of products. Pairs of opposite sign share work in
# the transforms. These magnitudes round about three times less than the usual 1 and 2.
_POINTS: dict[int, tuple[float, ...]] = {
    1: (),
    2: (0,),
    3: (1, -1),
    4: (0, 1, -1),
    5: (0.375, -0.375, 1.25, -1.25),
    6: (0, 0.625, -0.625, 1.5, -1.5),
    7: (0.25, -0.25, 0.875, -0.875, 1.75, -1.75),
}
MAX_PRODUCTS = max(_POINTS)


@dataclass(frozen=True)
class Filtering:
    """A run of outputs of a correlation is `output @ ((filter @ taps) * (input @ samples))`."""

    input: Matrix
    filter: Matrix
    output: Matrix

    @property
    def products(self) -> int:
        return len(self.input)

    @property
    def span(self) -> int:
        """How many samples it reads."""
        return int(self.input.shape[1])


def _toom_cook(outputs: int, taps: int) -> Filtering:
    """The transpose of multiplying polynomials through their values at `_POINTS` and infinity."""
    count = outputs + taps - 1
    if min(outputs, taps) == 1:  # no product can be saved
        return Filtering(
            np.eye(count), np.eye(taps).repeat(outputs, 0), np.eye(outputs).repeat(taps, 1)
        )
    points = np.array(_POINTS[count])

    def values(terms: int) -> Matrix:
        return np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]])

    others = [np.delete(points, i) for i in range(count - 1)]
    basis = [np.append(polyfromroots(roots), 0) for roots in others] + [polyfromroots(points)]
    scales = [np.prod(point - roots) for point, roots in zip(points, others, strict=True)] + [1]
    return Filtering(np.array(basis), values(taps) / np.array(scales)[:, None], values(outputs).T)


def can_filter(outputs: int, taps: int, stride: int) -> bool:
    return outputs > 0 and stride <= taps and outputs + (taps - 1) // stride <= MAX_PRODUCTS


@cache
def filtering(outputs: int, taps: int, stride: int) -> Filtering:
    """F(outputs, taps). A strided filter is a sum of unstrided ones, one for each phase."""
    samples, weights = np.eye((outputs - 1) * stride + taps), np.eye(taps)
    phases = [_toom_cook(outputs, len(weights[phase::stride])) for phase in range(stride)]
    return Filtering(
        np.vstack([part.input @ samples[phase::stride] for phase, part in enumerate(phases)]),
        np.vstack([part.filter @ weights[phase::stride] for phase, part in enumerate(phases)]),
        np.hstack([part.output for part in phases]),
    )
