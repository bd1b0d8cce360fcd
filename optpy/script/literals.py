"""Numbers in a script. A float is the shortest decimal that gives the same bits."""

import ast
import math
import re
import struct
from typing import NamedTuple

from optpy.generic import text
from optpy.script import syntax
from optpy.script.syntax import Mistake
from optpy.script.types import named_type, type_name

_INTEGER_TYPE = re.compile(r"index|[su]?i\d+")
_INTEGER = re.compile(r"-?\d{1,80}")
_DECIMAL = re.compile(r"-?\d+\.\d*(?:[Ee][-+]?\d+)?")
_SPLAT = re.compile(r"dense<([-+.\w]+)>")


class Bare(NamedTuple):
    """The types that a number has when none is written."""

    integer: str
    float: str


OPERAND = Bare("index", "f32")
ATTRIBUTE = Bare("i64", "f64")


class _FloatFormat(NamedTuple):
    code: str  # for `struct`
    dropped_bits: int = 0  # bf16 is the upper half of an f32

    def value(self, bits: int) -> float:
        data = (bits << self.dropped_bits).to_bytes(struct.calcsize(self.code))
        return float(struct.unpack(self.code, data)[0])

    def bits(self, value: float) -> int:
        try:
            bits = int.from_bytes(struct.pack(self.code, value))
        except OverflowError:
            return self.bits(math.copysign(math.inf, value))
        if self.dropped_bits:  # to the nearest, and on a tie to the even one
            bits += (1 << self.dropped_bits - 1) - 1 + (bits >> self.dropped_bits & 1)
        return bits >> self.dropped_bits


_FLOATS = {
    "f16": _FloatFormat(">e"),
    "bf16": _FloatFormat(">f", 16),
    "f32": _FloatFormat(">f"),
    "f64": _FloatFormat(">d"),
}


def write_number(number: str, type: str) -> str | None:
    """Python for a number of this type as MLIR prints it; None if it has no such form."""
    if type == "i1":
        return {"true": "True", "false": "False"}.get(number)
    if _INTEGER_TYPE.fullmatch(type):
        return number if _INTEGER.fullmatch(number) else None
    format = _FLOATS.get(type)
    if format is None:
        return None
    bits = int(number, 16) if number.startswith("0x") else format.bits(float(number))
    value = format.value(bits)
    if math.isnan(value):
        return "nan" if bits == format.bits(math.nan) else f"nan(0x{bits:X})"
    roundings = (float(f"{value:.{digits}e}") for digits in range(17))
    return repr(next(rounded for rounded in roundings if format.bits(rounded) == bits))


def write_literal(attribute: str, bare: Bare) -> str | None:
    """Python for a scalar, or a vector of equal elements: `4`, `i32(4)`, `f32x8(0.0)`."""
    number, _, type = attribute.partition(" : ")
    if not type:  # inside an array, MLIR leaves out i64 and f64
        type = "f64" if _DECIMAL.fullmatch(number) else "i64"
        return write_number(number, "i1") or write_number(number, type)
    name = type_name(type)
    splat = _SPLAT.fullmatch(number)
    if name is None or number.startswith('"') or bool(splat) != (name != type):
        return None
    written = write_number(splat[1] if splat else number, text.element_of(type))
    return written if written is None or type in bare else f"{name}({written})"


def _number(expression: ast.expr) -> int | float | None:
    match expression:
        case ast.Constant(value=int(number) | float(number)):
            return number
        case ast.Name(id="inf" | "nan" as name) | ast.Call(func=ast.Name(id="nan" as name)):
            return float(name)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant() | ast.Name() as operand):
            positive = _number(operand)
            return None if positive is None else -positive
    return None


def read_number(expression: ast.expr, type: str) -> str:
    """MLIR's text for a number of this type."""
    number = _number(expression)
    if number is None:
        raise Mistake("expected a number", expression)
    if _INTEGER_TYPE.fullmatch(type):
        if isinstance(number, float):
            raise Mistake(f"expected an integer for {type}", expression)
        if type == "i1" and abs(number) > 1:
            raise Mistake("expected True or False for i1", expression)
        return str(bool(number)).lower() if type == "i1" else str(int(number))
    if isinstance(expression, ast.Call):
        (pattern,) = syntax.arguments_of(expression, "nan(BITS)", 1)
        return f"0x{int(read_number(pattern, 'i64')):X}"
    if math.isfinite(number):
        return f"{number:.17e}"
    if type not in _FLOATS:
        raise Mistake(f"give an infinity or NaN of {type} by its bits: nan(0x...)", expression)
    return f"0x{_FLOATS[type].bits(number):X}"


def read_literal(expression: ast.expr, bare: Bare) -> tuple[str, str] | None:
    """The attribute and the type of a literal; None if the expression is something else."""
    match expression:
        case ast.Call(func=ast.Name(id=name)) if type := named_type(name):
            (argument,) = syntax.arguments_of(expression, f"{name}(NUMBER)", 1)
            return typed_literal(argument, type), type
    number = _number(expression)
    if number is None:
        return None
    type = {bool: "i1", int: bare.integer, float: bare.float}[number.__class__]
    return typed_literal(expression, type), type


def typed_literal(expression: ast.expr, type: str) -> str:
    if type == "i1":
        return read_number(expression, type)
    number = read_number(expression, text.element_of(type))
    return f"dense<{number}> : {type}" if text.shaped(type) else f"{number} : {type}"
