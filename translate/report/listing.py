"""Printed IR cut into units, such as functions, whose lines know their layers.

It works on text alone, so it also serves invalid IR and dialects that are not loaded.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*"'
_ALIAS = re.compile(r"([#!][\w$]+) = (.*)")
_ALIAS_USE = re.compile(rf"{_STRING}|[#!][\w$]+(?![\w$.<])")
_LOCATION = re.compile(r" loc\((#loc\d*|unknown|\"(?:[^\"\\]|\\.)*\"(?::\d+:\d+)?)\)")
_LOCATION_PART = re.compile(rf"({_STRING})(:\d)?|(#loc\d*)")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_SCRIPT_WORD = re.compile(rf"{_STRING}|(?<![\w.])[^\W\d]\w*(?![\w.(=])")
_SCRIPT_BINDING = re.compile(r"(?m)^ *(?:for )?([\w, ]+?)(?::| = | in )|[(,] ?(\w+): | as (\w+)")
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
    comparable: Callable[[list[str]], list[str]]  # the lines as `diff.align` needs them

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
                closed = _indent(op[-1]) == _indent(op[0])
                yield Unit((*inner, "{"), tuple(op[:1]))
                yield from self._split(op[1 : len(op) - closed], inner)
                yield from [Unit((*inner, "}"), tuple(op[-1:]))] if closed else []
            elif op and symbol:
                yield Unit((*path, symbol), tuple(op))

    def _ops(self, lines: list[Line]) -> Iterator[list[Line]]:
        start, margin = 0, _indent(lines[0]) if lines else 0
        for at in range(1, len(lines)):
            text = lines[at].text
            continues = text.startswith(" ", margin) or self.continuation.match(text, margin)
            if not continues and not lines[at - 1].text.startswith("@", margin):  # a decorator
                yield lines[start:at]
                start = at
        yield from [lines[start:]] if lines else []

    def _symbol_of(self, op: list[Line]) -> str | None:
        margin = _indent(op[0])
        for line in (line for line in op if _indent(line) == margin):
            if found := self.symbol.search(line.text):
                name = found[found.lastindex or 0]
                return _unquoted(name) if name.startswith('"') else name
        return None


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip(" "))


def _unquoted(string: str) -> str:
    def unescape(escape: re.Match[bytes]) -> bytes:
        return bytes.fromhex(escape[1].decode()) if len(escape[1]) == 2 else escape[1]

    return _ESCAPE.sub(unescape, string[1:-1].encode()).decode(errors="replace")


def _layer_reader(aliases: dict[str, str]) -> Callable[[str], Layers]:
    @cache
    def layers_in(location: str) -> Layers:
        names: list[str] = []
        for string, is_file, alias in _LOCATION_PART.findall(location):
            names += layers_in(aliases.get(alias, "")) if alias else []
            names += [_unquoted(string)] if string and not is_file else []
        return tuple(dict.fromkeys(names))

    return layers_in


def _mlir_lines(text: str) -> list[Line]:
    """Without locations, and with short aliases written out, since their numbers shift."""
    body, aliases, inlined = [], {}, dict[str, str]()

    def expand(line: str) -> str:
        return _ALIAS_USE.sub(lambda use: inlined.get(use[0], use[0]), line) if inlined else line

    for line in text.partition("\n{-#")[0].split("\n"):
        alias = _ALIAS.fullmatch(line) if line.startswith(("#", "!")) else None
        if alias and alias[2].startswith("loc("):
            aliases[alias[1]] = alias[2]
        elif alias and len(value := expand(alias[2])) <= LONGEST_INLINED_ALIAS:
            inlined[alias[1]] = value
        elif line and not line.startswith("//"):
            body.append(line)
    layers_in = _layer_reader(aliases)
    lines = []
    for line in body:
        pieces = _LOCATION.split(line)
        own = pieces[-2] if len(pieces) > 1 and not pieces[-1] else ""
        lines.append(Line(expand("".join(pieces[::2])), layers_in(own)))
    return lines


def _script_lines(text: str) -> list[Line]:
    layers_in = _layer_reader({})
    parts = (line.partition("  # loc(") for line in text.split("\n") if line.strip())
    return [Line(code, layers_in(location)) for code, _, location in parts]


def _with_sigils(lines: list[str]) -> list[str]:
    """Marks a script's variables as MLIR marks values, so that a diff can ignore their names."""
    text = "\n".join(lines)
    bound = {name for groups in _SCRIPT_BINDING.findall(text) for name in _words(groups)}
    marked = _SCRIPT_WORD.sub(lambda word: "%" * (word[0] in bound) + word[0], text)
    return marked.split("\n")


def _words(groups: tuple[str, ...]) -> list[str]:
    return [word for word in " ".join(groups).replace(",", " ").split() if word != "else"]


MLIR = Syntax(
    _mlir_lines,
    container=re.compile(r' *"?(\w+\.)?module\b'),
    continuation=re.compile(r"[}^]"),
    symbol=re.compile(rf"sym_name = ({_STRING})|^ *[\w.]+(?: \w+)* @({_STRING}|[\w$.-]+)"),
    comparable=list,
)
SCRIPT = Syntax(
    _script_lines,
    container=re.compile(r" *with \w+\.module\("),
    continuation=re.compile(r"[)}\]]|else\b"),
    symbol=re.compile(rf"sym_name=({_STRING})|def (\w+)"),
    comparable=_with_sigils,
)
