"""A dialect with one op for each feature of a declaration."""

import enum
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from optpy import (
    Attribute,
    Commutative,
    ConstantLike,
    Dialect,
    Isolated,
    NoTerminator,
    Op,
    Pure,
    Region,
    Result,
    SameType,
    Terminator,
    Type,
    Value,
    canonicalization,
    ir,
    producer,
    require,
)
from optpy.arrays import tensor_type

SAMPLE = Dialect("sample", "Ops for the toolkit's tests.")


class Rounding(enum.Enum):
    UP = "up"
    DOWN = "down"


class Box(Type, dialect=SAMPLE, name="box"):
    """Holds `size` elements."""

    element: ir.Type
    size: int = 1

    def check(self):
        require(self.size > 0, "size must be positive")


class Range(Attribute, dialect=SAMPLE, name="range"):
    low: int
    high: int


class Number(Op, dialect=SAMPLE, name="number", traits=[ConstantLike]):
    value: int

    def infer(self):
        return ir.IntegerType.get_signless(32)

    def evaluate(self):
        return np.int32(self.value)

    @classmethod
    def materialize(cls, value, type_):
        return cls(int(value)).result


class Table(Op, dialect=SAMPLE, name="table", traits=[Pure]):
    value: np.ndarray

    def infer(self):
        return tensor_type(self.value.shape, self.value.dtype)


class Add(Op, dialect=SAMPLE, name="add", traits=[Pure, Commutative, SameType]):
    lhs: Value
    rhs: Value

    def evaluate(self, lhs, rhs):
        return lhs + rhs

    def fold(self):
        number = producer(self.rhs, Number)
        return self.lhs if number and number.value == 0 else None


class Neg(Op, dialect=SAMPLE, name="neg", traits=[Pure, SameType]):
    input: Value


@canonicalization
def cancel_negations(outer: Neg):
    """-(-x) = x"""
    inner = producer(outer.input, Neg)
    return inner and inner.input


class Options(Op, dialect=SAMPLE, name="options"):
    count: int
    scale: float = 1.5
    label: str | None = None
    exact: bool = False
    rounding: Rounding = Rounding.UP
    axes: Sequence[int] = ()
    names: Sequence[str] = ()
    span: Range | None = None


class Flexible(Op, dialect=SAMPLE, name="flexible"):
    first: Value
    second: Value | None = None
    third: Value | None = None
    rest: Sequence[Value] = ()
    outputs: Sequence[Result]


class Unbox(Op, dialect=SAMPLE, name="unbox", traits=[Pure]):
    box: Annotated[Value, Box]
    elements: Sequence[Result]

    def infer(self):
        require(isinstance(self.box.type, Box), "needs a box")
        return [self.box.type.element] * self.box.type.size


class Scope(Op, dialect=SAMPLE, name="scope", traits=[Pure]):
    body: Region
    outputs: Sequence[Result]


class Yield(Op, dialect=SAMPLE, name="yield", traits=[Terminator]):
    values: Sequence[Value]


class Island(Op, dialect=SAMPLE, name="island", traits=[Isolated, NoTerminator]):
    body: Region


class Print(Op, dialect=SAMPLE, name="print"):
    values: Sequence[Value]
