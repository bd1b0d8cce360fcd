"""Which op of `arith` an operator stands for. The printer and the reader both ask here."""

import re
from typing import NamedTuple

from optpy.generic import text
from optpy.generic.tree import Signature

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
MODIFIERS = ("unsigned", "unordered", "ordered")


class Operator(NamedTuple):
    symbol: str
    modifier: str = ""  # written around the expression: unsigned(a < b)


# operator: (mnemonic, predicate)
_ON_INTEGERS: dict[Operator, tuple[str, int | None]] = {
    Operator("+"): ("addi", None),
    Operator("-"): ("subi", None),
    Operator("*"): ("muli", None),
    Operator("/"): ("divsi", None),
    Operator("//"): ("floordivsi", None),
    Operator("%"): ("remsi", None),
    Operator("&"): ("andi", None),
    Operator("|"): ("ori", None),
    Operator("^"): ("xori", None),
    Operator("<<"): ("shli", None),
    Operator(">>"): ("shrsi", None),
    Operator("min"): ("minsi", None),
    Operator("max"): ("maxsi", None),
    Operator("/", "unsigned"): ("divui", None),
    Operator("%", "unsigned"): ("remui", None),
    Operator(">>", "unsigned"): ("shrui", None),
    Operator("min", "unsigned"): ("minui", None),
    Operator("max", "unsigned"): ("maxui", None),
    **{Operator(symbol): ("cmpi", n) for n, symbol in enumerate(COMPARISONS)},
    **{Operator(symbol, "unsigned"): ("cmpi", n) for n, symbol in enumerate(COMPARISONS[2:], 6)},
}
_FLOAT_PREDICATES = ("==", ">", ">=", "<", "<=")
_ON_FLOATS: dict[Operator, tuple[str, int | None]] = {
    Operator("+"): ("addf", None),
    Operator("-"): ("subf", None),
    Operator("*"): ("mulf", None),
    Operator("/"): ("divf", None),
    Operator("%"): ("remf", None),
    Operator("min"): ("minimumf", None),
    Operator("max"): ("maximumf", None),
    **{Operator(symbol): ("cmpf", n) for n, symbol in enumerate(_FLOAT_PREDICATES, 1)},
    **{Operator(symbol, "unordered"): ("cmpf", n) for n, symbol in enumerate(_FLOAT_PREDICATES, 8)},
    Operator("!="): ("cmpf", 13),  # true for NaN, as in Python and C
    Operator("!=", "ordered"): ("cmpf", 6),
}
OPERATORS = tuple(_ON_INTEGERS | _ON_FLOATS)


def is_float(type: str) -> bool:
    return text.element_of(type).startswith(("f", "bf", "tf"))


def binary(operator: Operator, type: str) -> Signature | None:
    """The op that applies an operator to two values of this type."""
    found = (_ON_FLOATS if is_float(type) else _ON_INTEGERS).get(operator)
    if found is None:
        return None
    mnemonic, predicate = found
    if predicate is None:
        return Signature(f"arith.{mnemonic}", {}, {}, [type, type], [type])
    shaped = text.shaped(type)
    truth = str(shaped._replace(element="i1")) if shaped else "i1"
    properties = {"predicate": f"{predicate} : i64"}
    return Signature(f"arith.{mnemonic}", properties, {}, [type, type], [truth])


def cast(source: str, target: str, unsigned: bool) -> Signature | None:
    """The op that converts a number from one type to another, keeping its value."""
    old, new = text.element_of(source), text.element_of(target)
    sign = "ui" if unsigned else "si"
    if "index" in (old, new):
        mnemonic = "index_castui" if unsigned else "index_cast"
    elif is_float(old) != is_float(new):
        mnemonic = f"fpto{sign}" if is_float(old) else f"{sign}tofp"
    elif _width(old) < _width(new):
        mnemonic = "extf" if is_float(old) else f"ext{sign}"
    elif _width(old) > _width(new):
        mnemonic = "truncf" if is_float(old) else "trunci"
    else:
        return None
    return Signature(f"arith.{mnemonic}", {}, {}, [source], [target])


def _width(type: str) -> int:
    digits = re.search(r"\d+", type)
    return int(digits[0]) if digits else 0


def flags_property(operand_type: str, flags: str) -> dict[str, str]:
    """What `flags(expression, "nsw")` adds to the op."""
    if is_float(operand_type):
        return {"fastmath": f"#arith.fastmath<{flags}>"}
    return {"overflowFlags": f"#arith.overflow<{flags}>"}


def access(container: str, lanes: tuple[str, ...]) -> tuple[str, str] | None:
    """The dialect and the type of an access such as `A[i, j]`, or with lanes `A[i, j:+8]`."""
    shaped = text.shaped(container)
    if shaped is None or shaped.kind == "vector":
        return None
    if lanes:
        return "vector", str(text.Shaped("vector", lanes, shaped.element))
    return shaped.kind, shaped.element
