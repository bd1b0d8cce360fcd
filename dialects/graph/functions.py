"""Element-wise functions that NumPy lacks."""

import functools
import math

import numpy as np

from optpy.dialects.graph.base import Array, widened

_ERF_REACH = 6  # from here on, erf rounds to 1 in double precision
_ERF_STEPS = 128  # table entries in each unit


@functools.cache
def _erf_series(dtype: np.dtype[np.floating]) -> list[Array]:
    """The Taylor coefficients of erf around each table point, the highest power first."""
    points = np.arange(_ERF_REACH * _ERF_STEPS + 1) / _ERF_STEPS
    slope = 2 / math.sqrt(math.pi) * np.exp(-(points**2))
    terms = [np.array([math.erf(point) for point in points]), slope]
    # erf'' = -2 x erf' gives each coefficient from the two before it.
    for n in range(2, 8 if dtype == np.float64 else 4):
        terms.append(-2 * (points * terms[-1] + (n - 2) / (n - 1) * terms[-2]) / n)
    return [term.astype(dtype) for term in reversed(terms)]


def error_function(x: Array) -> Array:
    distance = np.minimum(np.abs(widened(x)), _ERF_REACH)
    nearest = np.rint(np.fmin(distance, _ERF_REACH) * _ERF_STEPS)  # fmin keeps NaN in the table
    offset, index = distance - nearest / _ERF_STEPS, nearest.astype(np.intp)
    leading, *others = _erf_series(distance.dtype)
    total = leading.take(index)
    for term in others:
        total *= offset
        total += term.take(index)
    return np.asarray(np.copysign(total, x), x.dtype)


def logistic(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-widened(x))), x.dtype)


def rectify(x: Array) -> Array:
    return np.asarray(np.maximum(x, 0))


def divide(x: Array, y: Array) -> Array:
    if x.dtype.kind == "f":
        return np.asarray(x / y)
    return np.asarray((x - np.fmod(x, y)) // y)
