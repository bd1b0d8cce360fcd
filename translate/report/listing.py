"""Printed IR cut into units, such as functions, whose lines know their layers.

It works on text alone, so it also serves invalid IR and dialects that are not loaded.
"""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from optpy import diff
from optpy.generic.hints import location_names
from optpy.generic.text import ALIAS, ALIAS_DEFINITION, STRING, cut_locations, split, unquote
from optpy.script import notation
from optpy.script.printing.writer import INDENT

_STRING_OR_ALIAS = re.compile(f"{STRING}|{ALIAS}")
_SCRIPT_COMMENT = re.compile(r"  # (?=(?:\S+: )?loc\()")
_SCRIPT_LOCATION_ALIAS = re.compile(r""" +"(#\w+)": (["']loc\(.*),""")
_SCRIPT_CONTINUATION = re.compile(r"[)}\]]|else\b|with region\(")
LONGEST_INLINED_ALIAS = 200

Layers = tuple[str, ...]


class Line(NamedTuple):
    text: str
    layers: Layers


class Unit(NamedTuple):
    """Consecutive lines. `key` is the path of symbols to them, with `=N` for a nameless op."""

    key: tuple[str, ...]
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Syntax:
    """How a format marks the things that a listing needs."""

    lines: Callable[[str], list[Line]]
    container: re.Pattern[str]  # opens an op that holds functions
    continuation: re.Pattern[str]  # belongs to the op above it, though it is not indented
    symbol: re.Pattern[str]
    notation: diff.Notation

    def units(self, text: str) -> list[Unit]:
        return list(self._split(self.lines(text), ()))

    def _split(self, lines: list[Line], path: tuple[str, ...]) -> Iterator[Unit]:
        loose: list[Line] = []
        nameless = 0
        for op in [*self._ops(lines), None]:
            symbol = op and self._symbol_of(op)
            is_container = op and len(op) > 1 and self.container.match(op[0].text)
            if op and not symbol and not is_container:
                loose += op
                continue
            if loose:
                yield Unit((*path, f"={nameless}"), tuple(loose))
                loose, nameless = [], nameless + 1
            if op and is_container:
                inner, nameless = (*path, symbol or f"={nameless}"), nameless + (not symbol)
                closed = _indent(op[-1].text) == _indent(op[0].text)
                yield Unit((*inner, "{"), tuple(op[:1]))
                yield from self._split(op[1 : len(op) - closed], inner)
                yield from [Unit((*inner, "}"), tuple(op[-1:]))] if closed else []
            elif op and symbol:
                yield Unit((*path, symbol), tuple(op))

    def _ops(self, lines: list[Line]) -> Iterator[list[Line]]:
        start, margin = 0, _indent(lines[0].text) if lines else 0
        for at in range(1, len(lines)):
            text = lines[at].text
            continues = text.startswith(" ", margin) or self.continuation.match(text, margin)
            if not continues and not lines[at - 1].text.startswith("@", margin):  # a decorator
                yield lines[start:at]
                start = at
        yield from [lines[start:]] if lines else []

    def _symbol_of(self, op: list[Line]) -> str | None:
        margin = _indent(op[0].text)
        for line in (line for line in op if _indent(line.text) == margin):
            if found := self.symbol.search(line.text):
                name = found[found.lastindex or 0]
                return unquote(name) if name.startswith('"') else name
        return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _layer_reader(aliases: dict[str, str]) -> Callable[[str], Layers]:
    @cache
    def layers_in(location: str) -> Layers:
        mentioned = filter(None, map(aliases.get, _STRING_OR_ALIAS.findall(location)))
        inner = (name for definition in mentioned for name in layers_in(definition))
        return tuple(dict.fromkeys([*location_names(location), *inner]))

    return layers_in


def _mlir_lines(text: str) -> list[Line]:
    """Without locations, and with short aliases written out, since their numbers shift."""
    body, aliases, inlined = [], {}, dict[str, str]()

    def expand(line: str) -> str:
        if not inlined or ("#" not in line and "!" not in line):
            return line
        return _STRING_OR_ALIAS.sub(lambda use: inlined.get(use[0], use[0]), line)

    for line in text.partition("\n{-#")[0].split("\n"):
        alias = ALIAS_DEFINITION.fullmatch(line)
        if alias and alias[2].startswith("loc("):
            aliases[alias[1]] = alias[2]
        elif alias and len(value := expand(alias[2])) <= LONGEST_INLINED_ALIAS:
            inlined[alias[1]] = value
        elif line and not line.startswith("//"):
            body.append(line)
    layers_in = _layer_reader(aliases)
    return [Line(expand(code), layers_in(own)) for code, own in map(cut_locations, body)]


def _script_lines(text: str) -> list[Line]:
    """Without locations. A statement that has none is in the layers of the one around it."""
    body, aliases = [], {}
    for line in filter(None, text.split("\n")):
        if alias := _SCRIPT_LOCATION_ALIAS.fullmatch(line):
            aliases[alias[1]] = ast.literal_eval(alias[2])
        else:
            body.append(line)
    layers_in = _layer_reader(aliases)
    lines = []
    latest: dict[int, Layers] = {}  # by indentation
    for line in body:
        code, comment = [*_SCRIPT_COMMENT.split(line, 1), ""][:2]
        indent = _indent(code)
        if comment.startswith("loc("):
            latest[indent] = layers_in(split(comment, " ")[0])
        elif not _SCRIPT_CONTINUATION.match(code, indent):
            latest[indent] = latest.get(indent - len(INDENT), ())
        lines.append(Line(code, latest[indent]))
    return lines


MLIR = Syntax(
    _mlir_lines,
    container=re.compile(r' *"?(\w+\.)?module\b'),
    continuation=re.compile(r"[}^]"),
    symbol=re.compile(rf"sym_name = ({STRING})|^ *[\w.]+(?: \w+)* @({STRING}|[\w$.-]+)"),
    notation=diff.MLIR,
)
SCRIPT = Syntax(
    _script_lines,
    container=re.compile(r" *with \w+\.module\("),
    continuation=_SCRIPT_CONTINUATION,
    symbol=re.compile(rf"sym_name=({STRING})|def (\w+)"),
    notation=notation.SCRIPT,
)
