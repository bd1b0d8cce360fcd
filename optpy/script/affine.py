"""Affine maps as Python expressions over their operands: `i * 4 + symbol(n) // 2`."""

import ast
import re

from optpy.generic import text
from optpy.script import syntax
from optpy.script.syntax import Mistake

_MAP = re.compile(r"affine_map<\((.*?)\)(?:\[(.*?)\])? -> \((.*)\)>")
_VARIABLE = re.compile(r"\b[ds]\d+\b")
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "floordiv", ast.Mod: "mod"}


def write_map(map: str, operands: list[str]) -> list[str] | None:
    """The results of a map, taking its operands from the front of the list.

    The reader makes a new variable of each name that it meets, so this gives None unless the
    results mention each variable once, in order.
    """
    found = _MAP.fullmatch(map)
    if not found or "ceildiv" in map:
        return None
    dims, symbols, results = text.split(found[1]), text.split(found[2] or ""), found[3]
    if sorted(_VARIABLE.findall(results), key=lambda name: name[0]) != dims + symbols:
        return None
    if results.count("(") > 50:  # Python limits the depth of parentheses
        return None
    written = {dim: operands.pop(0) for dim in dims}
    written |= {symbol: f"symbol({operands.pop(0)})" for symbol in symbols}
    results = results.replace("floordiv", "//").replace("mod", "%")
    return [_VARIABLE.sub(lambda name: written[name[0]], each) for each in text.split(results)]


def read_map(results: list[ast.expr]) -> tuple[str, list[ast.expr]]:
    """The map with these results, and the names that are its operands."""
    dims: list[ast.expr] = []
    symbols: list[ast.expr] = []

    def read(expression: ast.expr) -> str:
        match expression:
            case ast.Name() | ast.Attribute():
                dims.append(expression)
                return f"d{len(dims) - 1}"
            case ast.Call(func=ast.Name(id="symbol"), args=[operand]):
                symbols.append(operand)
                return f"s{len(symbols) - 1}"
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return f"({read(left)} {_OPERATORS[type(op)]} {read(right)})"
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return f"-{read(operand)}"
        number = syntax.read_integer(expression)
        if number is None:
            raise Mistake("expected an affine expression", expression)
        return str(number)

    body = ", ".join(map(read, results))
    dim_names = ", ".join(f"d{number}" for number in range(len(dims)))
    symbol_names = ", ".join(f"s{number}" for number in range(len(symbols)))
    return f"affine_map<({dim_names})[{symbol_names}] -> ({body})>", dims + symbols
