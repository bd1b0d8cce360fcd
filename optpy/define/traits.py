"""The traits that an op can declare."""

from enum import Enum


class Trait(Enum):
    PURE = "pure"
    COMMUTATIVE = "commutative"
    SAME_TYPE = "same type"
    ISOLATED = "isolated"
    TERMINATOR = "terminator"
    NO_TERMINATOR = "no terminator"
    CONSTANT_LIKE = "constant"


Pure = Trait.PURE
"""No effect of its own: removed when unused and merged when equal, unless its regions have one."""
Commutative = Trait.COMMUTATIVE
"""`canonicalize` moves constant operands last, and `cse` ignores the order."""
SameType = Trait.SAME_TYPE
"""Operands and results have one type, so the result's is inferred."""
Isolated = Trait.ISOLATED
"""Its regions use no value from outside, so passes can be nested on it."""
Terminator = Trait.TERMINATOR
"""Ends a block."""
NoTerminator = Trait.NO_TERMINATOR
"""The blocks of its regions need no terminator."""
ConstantLike = Trait.CONSTANT_LIKE
"""Has no operands, and `evaluate` gives its value. Implies `Pure`."""
