"""The element-wise primitives of two operands."""

import numpy as np

from optpy import Commutative, builder
from optpy.dialects.graph import functions
from optpy.dialects.graph.base import ANY, BITS, FLOATS, INTEGERS
from optpy.dialects.graph.elementwise import Binary, Comparison


class Add(Binary, name="add", traits=[Commutative]):
    """The sum."""

    function = np.add


class Sub(Binary, name="sub"):
    """The difference."""

    function = np.subtract


class Mul(Binary, name="mul", traits=[Commutative]):
    """The product."""

    function = np.multiply


class Div(Binary, name="div"):
    """The quotient. That of integers is cut towards zero, and is 0 for a divisor of 0."""

    function = functions.divide


class Rem(Binary, name="rem"):
    """The remainder, with the sign of `lhs`. That of integers is 0 for a divisor of 0."""

    function = np.fmod


class Pow(Binary, name="pow"):
    """`lhs` to the power `rhs`."""

    function = np.power
    kinds = FLOATS


class Max(Binary, name="max", traits=[Commutative]):
    """The larger operand, or NaN if either is NaN. Of -0.0 and 0.0 it may give either."""

    function = np.maximum


class Min(Binary, name="min", traits=[Commutative]):
    """The smaller operand, or NaN if either is NaN. Of -0.0 and 0.0 it may give either."""

    function = np.minimum


class And(Binary, name="and", traits=[Commutative]):
    """Logical or bitwise and."""

    function = np.bitwise_and
    kinds = BITS


class Or(Binary, name="or", traits=[Commutative]):
    """Logical or bitwise or."""

    function = np.bitwise_or
    kinds = BITS


class Xor(Binary, name="xor", traits=[Commutative]):
    """Logical or bitwise exclusive or."""

    function = np.bitwise_xor
    kinds = BITS


class ShiftLeft(Binary, name="shift_left"):
    """Shifts `lhs` left. A count that is negative or too large shifts every bit out."""

    function = np.left_shift
    kinds = INTEGERS


class ShiftRight(Binary, name="shift_right"):
    """Shifts `lhs` right, keeping its sign. Counts are treated as in `shift_left`."""

    function = np.right_shift
    kinds = INTEGERS


class Equal(Comparison, name="equal", traits=[Commutative]):
    """`lhs == rhs`."""

    function = np.equal
    kinds = ANY


class Less(Comparison, name="less"):
    """`lhs < rhs`."""

    function = np.less


class LessEqual(Comparison, name="less_equal"):
    """`lhs <= rhs`."""

    function = np.less_equal


add = builder(Add)
sub = builder(Sub)
mul = builder(Mul)
div = builder(Div)
rem = builder(Rem)
power = builder(Pow)
maximum = builder(Max)
minimum = builder(Min)
and_ = builder(And)
or_ = builder(Or)
xor = builder(Xor)
shift_left = builder(ShiftLeft)
shift_right = builder(ShiftRight)
equal = builder(Equal)
less = builder(Less)
less_equal = builder(LessEqual)
