"""The element-wise primitives of one operand."""

import numpy as np

from optpy import builder
from optpy.dialects.graph import functions
from optpy.dialects.graph.base import BITS, NUMBERS
from optpy.dialects.graph.elementwise import Unary


class Abs(Unary, name="abs"):
    """The absolute value."""

    function = np.abs
    kinds = NUMBERS


class Neg(Unary, name="neg"):
    """The negation."""

    function = np.negative
    kinds = NUMBERS


class Relu(Unary, name="relu"):
    """`max(input, 0)`. NaN stays NaN."""

    function = functions.rectify
    kinds = NUMBERS


class Not(Unary, name="not"):
    """Inverts every bit."""

    function = np.invert
    kinds = BITS


class Floor(Unary, name="floor"):
    """Rounds down."""

    function = np.floor


class Ceil(Unary, name="ceil"):
    """Rounds up."""

    function = np.ceil


class Round(Unary, name="round"):
    """Rounds to the nearest integer, and halves to even."""

    function = np.rint


class Sqrt(Unary, name="sqrt"):
    """The square root."""

    function = np.sqrt


class Exp(Unary, name="exp"):
    """The exponential."""

    function = np.exp


class Log(Unary, name="log"):
    """The natural logarithm."""

    function = np.log


class Log1p(Unary, name="log1p"):
    """`log(1 + input)`, accurate near zero."""

    function = np.log1p


class Erf(Unary, name="erf"):
    """The error function."""

    function = functions.error_function


class Sigmoid(Unary, name="sigmoid"):
    """`1 / (1 + exp(-input))`."""

    function = functions.logistic


class Sin(Unary, name="sin"):
    """The sine."""

    function = np.sin


class Asin(Unary, name="asin"):
    """The inverse sine."""

    function = np.arcsin


class Sinh(Unary, name="sinh"):
    """The hyperbolic sine."""

    function = np.sinh


class Asinh(Unary, name="asinh"):
    """The inverse hyperbolic sine."""

    function = np.arcsinh


class Cos(Unary, name="cos"):
    """The cosine."""

    function = np.cos


class Acos(Unary, name="acos"):
    """The inverse cosine."""

    function = np.arccos


class Cosh(Unary, name="cosh"):
    """The hyperbolic cosine."""

    function = np.cosh


class Acosh(Unary, name="acosh"):
    """The inverse hyperbolic cosine."""

    function = np.arccosh


class Tan(Unary, name="tan"):
    """The tangent."""

    function = np.tan


class Atan(Unary, name="atan"):
    """The inverse tangent."""

    function = np.arctan


class Tanh(Unary, name="tanh"):
    """The hyperbolic tangent."""

    function = np.tanh


class Atanh(Unary, name="atanh"):
    """The inverse hyperbolic tangent."""

    function = np.arctanh


absolute = builder(Abs)
neg = builder(Neg)
relu = builder(Relu)
not_ = builder(Not)
floor = builder(Floor)
ceil = builder(Ceil)
round_even = builder(Round)
sqrt = builder(Sqrt)
exp = builder(Exp)
log = builder(Log)
log1p = builder(Log1p)
erf = builder(Erf)
sigmoid = builder(Sigmoid)
sin = builder(Sin)
asin = builder(Asin)
sinh = builder(Sinh)
asinh = builder(Asinh)
cos = builder(Cos)
acos = builder(Acos)
cosh = builder(Cosh)
acosh = builder(Acosh)
tan = builder(Tan)
atan = builder(Atan)
tanh = builder(Tanh)
atanh = builder(Atanh)
