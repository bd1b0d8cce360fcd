"""Decides whether two arrays differ by more than rounding."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from optpy.arrays import Array

# Far above one rounding, since a long sum in another order, or by Winograd, is still right.
_RELATIVE = {"bf16": 5e-2, "f16": 1e-2, "f32": 1e-4, "f64": 1e-9}
_FLOAT_TYPE = re.compile(rb"(?<![a-wyzA-Z_\"])(bf16|f16|f32)\b")
_NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")
# An element this many times the median, such as a masked score, does not set the scale.
_OUTLIER = 100


class Difference(NamedTuple):
    """How two arrays differ. `relative` is infinite where only one has a NaN or an infinity."""

    wrong: int
    elements: int
    place: tuple[int, ...]  # of the worst element
    expected: float
    actual: float
    relative: float
    tolerance: float

    @property
    def absolute(self) -> float:
        return abs(self.actual - self.expected)

    def __str__(self) -> str:
        actual, expected = (
            f"{x:.7g}" if isinstance(x, float) else x for x in (self.actual, self.expected)
        )
        size = f"error {self.absolute:.3g}"
        if np.isfinite(self.relative) and self.tolerance:
            size += f", relative {self.relative:.2g}, tolerance {self.tolerance:g}"
        if self.elements == 1:
            return f"is {actual}, not {expected} ({size})"
        count = f"{self.wrong:,} of {self.elements:,} elements"
        worst = f"the worst, {list(self.place)}, is {actual}, not {expected}"
        return f"differs in {count}; {worst} ({size})"


@dataclass(frozen=True)
class Tolerance:
    """An element passes if its error is at most `atol + rtol * max(its size, the array's scale)`.

    Without `rtol`, it is 0 for integers, and for floats it suits the element type, or else
    `coarsest` if the program computes in a coarser type on the way.
    """

    rtol: float | None = None
    atol: float = 0.0
    coarsest: str = "f64"

    def for_program(self, text: bytes) -> "Tolerance":
        used = {name.decode() for name in set(_FLOAT_TYPE.findall(text))}
        return Tolerance(self.rtol, self.atol, max(used, key=_RELATIVE.__getitem__, default="f64"))

    def compare(
        self, expected: Array, actual: Array, scale: float | None = None
    ) -> Difference | None:
        """`None` if the two, of one shape, agree. A NaN or an infinity agrees only with itself."""
        if expected.dtype.kind in "iu" and expected.itemsize == actual.itemsize:
            actual = actual.astype(expected.dtype) if actual.dtype.kind in "iu" else actual
        unequal = (expected != actual) & ~((expected != expected) & (actual != actual))
        places = np.flatnonzero(unequal)
        if not places.size:
            return None
        wanted, got = expected.reshape(-1)[places], actual.reshape(-1)[places]
        rtol = self._rtol(expected, actual)
        with np.errstate(all="ignore"):
            errors = np.abs(got.astype(float) - wanted)
            if expected.dtype.kind != "f" and actual.dtype.kind != "f":
                errors = np.maximum(errors, 1)  # neighbours past 2**53 are one float
            sizes = np.maximum(np.abs(wanted.astype(float)), scale or scale_of([expected]))
            special = ~(np.isfinite(wanted) & np.isfinite(got))
            wrong = special | (errors > self.atol + rtol * sizes)
            relative = np.where(special, np.inf, errors / sizes)
        if not wrong.any():
            return None
        worst = np.where(wrong, relative, -1).argmax()
        place = tuple(map(int, np.unravel_index(places[worst], expected.shape)))
        values = wanted[worst].item(), got[worst].item()
        return Difference(
            int(wrong.sum()), expected.size, place, *values, float(relative[worst]), rtol
        )

    def compare_text(self, expected: str, actual: str) -> str | None:
        """Describes the first line that differs by more than the rounding of its numbers."""
        if expected == actual:
            return None
        scale = scale_of([_numbers(expected)])
        # The sign of a NaN means nothing.
        lines = (text.replace("-nan", "nan").splitlines() for text in (expected, actual))
        for number, (old, new) in enumerate(zip_longest(*lines, fillvalue=""), 1):
            is_alike = _NUMBER.split(old) == _NUMBER.split(new)
            if not is_alike or self.compare(_numbers(old), _numbers(new), scale):
                return f"line {number} of what it prints is {new[:200]!r}, not {old[:200]!r}"
        return None

    def _rtol(self, *arrays: Array) -> float:
        if self.rtol is not None:
            return self.rtol
        kinds = [f"f{8 * array.itemsize}" for array in arrays if array.dtype.kind == "f"]
        return max(_RELATIVE[kind] for kind in (*kinds, self.coarsest)) if kinds else 0.0


def _numbers(text: str) -> Array:
    return np.array(_NUMBER.findall(text), float)


def scale_of(arrays: Sequence[Array]) -> float:
    """The largest magnitude, outliers aside. An element near zero inherits errors of that size."""
    sizes = np.concatenate([np.abs(array.astype(float)).reshape(-1) for array in arrays])
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return min(float(sizes.max()), _OUTLIER * float(np.median(sizes))) if sizes.size else 1.0
