import math

import numpy as np
import pytest
from loop_jit import run

from optpy.passes.loops import loop, maths

SPECIAL = [0, -0.0, np.inf, -np.inf, np.nan, 1e-45, 88.72, 88.73, -87.3, -103.9, -104.1, 3.4e38]
EVERY_EXPONENT = np.arange(0, 2**32, 2**15 + 3, dtype=np.uint32).view(np.float32)
X = np.concatenate([SPECIAL, EVERY_EXPONENT, np.linspace(-10, 10, 40_000)], dtype=np.float32)
X = X[: len(X) // 16 * 16]

# Each function, its reference, and the magnitude under which it may give zero.
CASES = {
    "exp": (np.exp, 2e-45),
    "log": (np.log, 0),
    "tanh": (np.tanh, 0),
    "erf": (np.vectorize(math.erf), 2e-45),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 2e-38),
}


@pytest.mark.parametrize("lanes", [None, 16])
@pytest.mark.parametrize("name", CASES)
def test_accurate_over_the_whole_range(name, lanes):
    def apply(x, out):
        for i in loop(0, len(X), step=lanes or 1):
            out[i] = getattr(maths, name)(x.load(i, lanes) if lanes else x[i])

    actual = np.empty_like(X)
    run(apply, X, actual)
    reference, floor = CASES[name]
    with np.errstate(all="ignore"):
        expected = reference(X.astype(np.float64)).astype(np.float32)
    np.testing.assert_allclose(actual, expected, rtol=3e-7, atol=floor)
    numbers = ~np.isnan(expected)
    np.testing.assert_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))


def test_gelu_is_accurate_beside_its_argument():
    def apply(x, out):
        for i in loop(0, len(X), step=8):
            out[i] = maths.gelu(x.load(i, 8))

    actual = np.empty_like(X)
    run(apply, X, actual)
    with np.errstate(all="ignore"):
        x = X.astype(np.float64)
        expected = x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2
    finite = np.isfinite(x)
    np.testing.assert_equal(actual[~finite], expected[~finite])
    x, actual, expected = x[finite], actual[finite], expected[finite]
    assert (abs(actual - expected) <= 4e-7 * abs(x) + 3e-45).all()
    assert abs(actual[x < -6]).max() < 1e-8
