"""Programs of element-wise primitives, which stand in the IR as text.

    "t0 = add(x0, x1); mul(t0, min(relu(add(t0, 3.0)), 6.0))"

`x0`, `x1`, ... are the operands, and the functions are the primitives' names. A number with no
type is an f32; others read `2:i64`. A conversion reads `cast:f16(x0)`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from optpy import require
from optpy.arrays import dtype_of, element_type, tensor_type
from optpy.bindings import ir
from optpy.dialects.graph.base import GRAPH, Array
from optpy.dialects.graph.elementwise import Cast, Elementwise
from optpy.dialects.graph.stand_in import stand_in

__all__ = ["Apply", "Expression", "Input", "Number"]

T = TypeVar("T")
DType: TypeAlias = np.dtype[Any]

_DTYPES: dict[str, DType] = {
    "i1": np.dtype(np.bool_),
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_TOKEN = re.compile(r"\s*(?:([\w.+-]+)(?::(\w+))?\s*([(=]?)|(\S))", re.ASCII)


@dataclass(frozen=True)
class Input:
    """An operand of the node that holds the expression."""

    index: int


@dataclass(frozen=True)
class Number:
    """A scalar. It is kept as text, which tells -0.0 from 0.0 and makes NaN equal to itself."""

    text: str
    dtype: DType

    @staticmethod
    def of(scalar: Array | np.generic) -> Number:
        text = str(int(scalar)) if scalar.dtype.kind == "b" else str(scalar.reshape(-1)[0])
        return Number(text, scalar.dtype)

    @property
    def value(self) -> Array:
        return np.array((float if self.dtype.kind == "f" else int)(self.text), self.dtype)


@dataclass(frozen=True)
class Apply:
    """A primitive applied to earlier steps, given by position. `to` is for a cast."""

    op: type[Elementwise]
    operands: tuple[int, ...]
    to: DType | None = None


Step: TypeAlias = Input | Number | Apply


@dataclass(frozen=True)
class Expression:
    """Steps that each use earlier ones. The last is the result."""

    steps: tuple[Step, ...]

    @property
    def size(self) -> int:
        """How many primitives it applies."""
        return sum(isinstance(step, Apply) for step in self.steps)

    def fold(
        self,
        inputs: Sequence[T],
        number: Callable[[Array], T],
        apply: Callable[[Apply, list[T]], T],
    ) -> T:
        """Computes the result over any kind of value: arrays, types, generated code."""
        values: list[T] = []
        for step in self.steps:
            if isinstance(step, Apply):
                values.append(apply(step, [values[position] for position in step.operands]))
            else:
                values.append(inputs[step.index] if isinstance(step, Input) else number(step.value))
        return values[-1]

    def evaluate(self, inputs: Sequence[Array]) -> Array:
        def apply(step: Apply, operands: list[Array]) -> Array:
            if step.to is not None:
                return operands[0].astype(step.to)
            return np.asarray(stand_in(step.op, {}).evaluate(*operands))

        return self.fold(inputs, lambda number: number, apply)

    def result_dtype(self, inputs: Sequence[DType]) -> DType:
        """Checks each step with its primitive's own rule."""
        return _result_dtype(self, tuple(inputs))

    def __str__(self) -> str:
        uses = Counter(p for step in self.steps if isinstance(step, Apply) for p in step.operands)
        texts: list[str] = []
        statements: list[str] = []
        for position, step in enumerate(self.steps):
            if isinstance(step, Input):
                text = f"x{step.index}"
            elif isinstance(step, Number):
                text = step.text + _suffix(None if step.dtype == np.float32 else step.dtype)
            else:
                operands = ", ".join(texts[operand] for operand in step.operands)
                text = f"{mnemonic(step.op)}{_suffix(step.to)}({operands})"
                if uses[position] > 1:
                    statements.append(f"t{len(statements)} = {text}")
                    text = f"t{len(statements) - 1}"
            texts.append(text)
        return "; ".join([*statements, texts[-1]])

    def to_attribute(self) -> ir.Attribute:
        return ir.StringAttr.get(str(self))

    @classmethod
    def from_attribute(cls, attribute: ir.Attribute) -> Expression:
        require(isinstance(attribute, ir.StringAttr), f"must be a string, but is {attribute}")
        return parse_expression(attribute.value)


def mnemonic(op: type[Any]) -> str:
    """An op's name without its dialect."""
    return str(op.OPERATION_NAME).partition(".")[2]


def can_be_step(op: type[Any]) -> bool:
    """Whether an expression can spell `op`: it has no place for attributes, apart from a cast's."""
    return issubclass(op, Elementwise) and (op is Cast or not op.schema.attributes)


def _suffix(dtype: DType | None) -> str:
    return "" if dtype is None else f":{_DTYPE_NAMES[dtype]}"


@lru_cache(maxsize=4096)
def _result_dtype(expression: Expression, inputs: tuple[DType, ...]) -> DType:
    def apply(step: Apply, operands: list[DType]) -> DType:
        names = [field.name for field in step.op.schema.operands]
        fields = {n: tensor_type((), dtype) for n, dtype in zip(names, operands, strict=True)}
        if step.to is not None:
            fields["to"] = element_type(step.to)
        return dtype_of(stand_in(step.op, fields).infer())

    for step in expression.steps:
        if isinstance(step, Input):
            require(step.index < len(inputs), f"uses x{step.index}, but has no such operand")
    return expression.fold(inputs, lambda number: number.dtype, apply)


def _primitive(name: str) -> type[Elementwise]:
    op: Any = GRAPH.ops.get(name)
    require(op and can_be_step(op), f"has the unknown function '{name}'")
    return op  # type: ignore[no-any-return]


def _leaf(word: str, dtype: DType | None) -> Input | Number:
    if re.fullmatch(r"x\d{1,9}", word) and dtype is None:
        return Input(int(word[1:]))
    try:
        with np.errstate(over="ignore"):
            return Number.of(Number(word, _DTYPES["f32"] if dtype is None else dtype).value)
    except (ValueError, OverflowError):
        require(False, f"has '{word}', which is no operand, name or number")
        raise


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Expression:
    positions: dict[Step, int] = {}
    names: dict[str, int] = {}
    open_calls: list[tuple[type[Elementwise], DType | None, list[int]]] = []
    assigning: str | None = None
    value: int | None = None  # the step that the text so far ends with, if it ends with one
    for token in _TOKEN.finditer(text):
        word, type_name, opener, mark = token.groups()
        unexpected = f"has a misplaced '{token.group().strip()}'"
        require((value is None) == (mark is None), unexpected)
        require(type_name is None or type_name in _DTYPES, f"has the unknown type '{type_name}'")
        dtype = _DTYPES.get(type_name)
        if value is None and opener == "(":
            require((word == "cast") == (dtype is not None), "needs a type on each cast alone")
            open_calls.append((_primitive(word), dtype, []))
        elif value is None and opener == "=":
            require(not open_calls and assigning is None, unexpected)
            assigning = word
        elif value is None:
            known = names.get(word)
            value = (
                positions.setdefault(_leaf(word, dtype), len(positions)) if known is None else known
            )
        elif mark in ",)" and open_calls:
            open_calls[-1][2].append(value)
            value = None
            if mark == ")":
                op, to, operands = open_calls.pop()
                wanted = len(op.schema.operands)
                require(len(operands) == wanted, f"needs {wanted} operands for '{mnemonic(op)}'")
                value = positions.setdefault(Apply(op, tuple(operands), to), len(positions))
        else:
            require(mark == ";" and not open_calls and assigning is not None, unexpected)
            names[str(assigning)], assigning, value = value, None, None
    complete = value is not None and not open_calls and assigning is None
    require(complete, "ends too soon")
    return Expression(tuple(positions)[: (value or 0) + 1])
