"""Elementary functions of f32 scalars and vectors, as branch-free polynomials.

MLIR's `math.exp` becomes one libm call a lane. These are several times faster, within a few units
in the last place over the whole range, and treat infinities and NaN as NumPy does.
"""

from collections.abc import Sequence
from math import inf, log as natural_log, nan, sqrt

import numpy as np

from optpy.passes.loops.values import Expr, clamp, fma, select

# ln 2 in two parts. The first has few bits, so that its product with an exponent is exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = natural_log(2) - _LN2_HIGH
# Adding this to a small float leaves the nearest integer in the low bits of the sum.
_ROUNDER = 1.5 * 2**23
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127

# Minimax fits, lowest power first, of:
# (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2
_EXP = (0.499999931, 0.166665149, 0.041668456, 0.00836941076, 0.00138131611)
# (ln(1 + f) - f) / f^2 for sqrt(1/2) <= 1 + f <= sqrt(2)
_LOG = (
    -0.49999983,
    0.333339344,
    -0.250025932,
    0.199634342,
    -0.165515171,
    0.148839075,
    -0.144290626,
    0.0898160316,
)
# (tanh(x) - x) / x^3 in x^2, for x <= 0.625
_TANH = (-0.333332837, 0.13331485, -0.0537429367, 0.0206486539, -0.00571478059)
# erf(x) / x in x^2, for x <= 1
_ERF = (1.12837913, -0.376123557, 0.112804116, -0.0267177076, 0.00492478971, -0.000566015602)
# ln(1 - erf(x)) for 1 <= x <= 4
_LOG_ERFC = (
    -0.00035371876,
    -1.12704004,
    -0.638225672,
    -0.103037373,
    0.0218053206,
    -0.00293960789,
    0.000185574071,
)
# log2 of the normal distribution's tail beyond x, for 0 <= x <= 6
_LOG2_TAIL = (
    -0.999999546,
    -1.15112888,
    -0.459013876,
    -0.0530706935,
    0.00785414371,
    -0.000699302286,
    2.50543508e-05,
)
# (2^r - 1) / r for |r| <= 1/2
_EXP2 = (0.693146978, 0.240222421, 0.0555073374, 0.00967151266, 0.00132647269)


def _polynomial(x: Expr, coefficients: Sequence[float]) -> Expr:
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total


def _with_sign_of(magnitude: Expr, x: Expr) -> Expr:
    return (magnitude.bitcast(np.int32) | (x.bitcast(np.int32) & (1 << 31))).bitcast(np.float32)


def _split_exp(x: Expr) -> tuple[Expr, Expr]:
    """(m, n) with e^x = m 2^n. The integer n is in the low bits of a larger number."""
    rounded = fma(x, 1 / natural_log(2), _ROUNDER)
    n = rounded - _ROUNDER
    remainder = fma(n, -_LN2_LOW, fma(n, -_LN2_HIGH, x))
    return _polynomial(remainder, (1, 1, *_EXP)), rounded.bitcast(np.int32)


def _power_of_two(n: Expr) -> Expr:
    return ((n + _EXPONENT_BIAS) << _MANTISSA_BITS).bitcast(np.float32)


def exp(x: Expr) -> Expr:
    mantissa, n = _split_exp(clamp(x, -104, 89))
    # Two factors reach the subnormal numbers and infinity, which one exponent field cannot.
    half = n >> 1
    return mantissa * _power_of_two(half) * _power_of_two(n - half)


def exp_of_negative(x: Expr) -> Expr:
    """e^x for x <= 0, with 0 in place of subnormal results. Faster than `exp`."""
    mantissa, n = _split_exp(clamp(x, low=-88))
    return mantissa * _power_of_two(n)


def log(x: Expr) -> Expr:
    subnormal = x < 2.0**-126
    bits = select(subnormal, x * 2.0**23, x).bitcast(np.int32)
    # x = 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
    n = (bits - int(np.float32(sqrt(0.5)).view(np.int32))) >> _MANTISSA_BITS
    f = (bits - (n << _MANTISSA_BITS)).bitcast(np.float32) - 1
    exponent = select(subnormal, n - 23, n).cast(np.float32)
    small = fma(f * f, _polynomial(f, _LOG), fma(exponent, _LN2_LOW, f))
    result = select(x < inf, fma(exponent, _LN2_HIGH, small), x)
    return select(x < 0, nan, select(x.equals(0), -inf, result))


def sigmoid(x: Expr) -> Expr:
    # At these limits the power of two is 0 or infinity.
    mantissa, n = _split_exp(clamp(-x, -88, 89))
    return 1 / fma(mantissa, _power_of_two(n), 1)


def tanh(x: Expr) -> Expr:
    size, square = abs(x), x * x
    near_zero = fma(size * square, _polynomial(square, _TANH), size)
    small = exp_of_negative(size * -2)
    return _with_sign_of(select(size < 0.625, near_zero, (1 - small) / (1 + small)), x)


def erf(x: Expr) -> Expr:
    size = clamp(abs(x), high=4)
    near_zero = size * _polynomial(x * x, _ERF)
    far = 1 - exp_of_negative(_polynomial(size, _LOG_ERFC))
    return _with_sign_of(select(size < 1, near_zero, far), x)


def gelu(x: Expr) -> Expr:
    """max(x, 0) - |x| tail(|x|), in half the instructions of the form with `erf`.

    As in that form, the error is small beside |x|, and not beside a tiny result.
    """
    size = clamp(abs(x), high=6)
    exponent = _polynomial(size, _LOG2_TAIL)
    rounded = exponent + _ROUNDER
    mantissa = _polynomial(exponent - (rounded - _ROUNDER), (1, *_EXP2))
    tail = mantissa.bitcast(np.int32) + (rounded.bitcast(np.int32) << _MANTISSA_BITS)
    half = x * 0.5
    return fma(-size, tail.bitcast(np.float32), half + abs(half))
