"""Taking MLIR's text apart, and putting strings into it."""

import re
from functools import lru_cache
from typing import NamedTuple

STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
ALIAS = r"[#!][\w$]+(?![\w$.<])"
ALIAS_DEFINITION = re.compile(rf"({ALIAS}) = (.*)")
DYNAMIC = str(-(2**63))  # what MLIR writes in an integer array for "given by an operand"


def _group(depth: int) -> str:
    """A pattern for balanced brackets. Arrows and comparisons only look like brackets."""
    inner = f"|{_group(depth - 1)}" if depth > 1 else ""
    return rf'(?!<= )[<({{\[](?:[^-"<({{\[\]}})>]++|{STRING}|->?|[<>]= {inner})*+[\]}})>]'


# Taking shallow groups whole leaves few tokens for Python to look at.
_TOKEN = re.compile(rf"{STRING}|->|[<>]= |{_group(4)}|[<({{\[\]}})>]|, | ")
_NESTING = dict.fromkeys("<({[", 1) | dict.fromkeys("]})>", -1)
_STRING = re.compile(STRING)
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_NEEDS_ESCAPE = re.compile(rb"[^ !#-\[\]-~]")
_AROUND_LOCATION = re.compile(rf"{STRING}|( ?(?<![\w.#])loc\()|([()])")
_ONLY_ALIAS = re.compile(r"#loc\d*\)")
_SHAPED = re.compile(r"(tensor|vector|memref)<((?:(?:\d+|\?|\*|\[\d+\])x)*)(.*)>", re.DOTALL)


def split(text: str, separator: str = ", ") -> list[str]:
    """Splits at each ", " or " " that is outside all brackets and strings."""
    if separator not in text:
        return [text] if text else []
    pieces = []
    depth = start = 0
    for found in _TOKEN.finditer(text):
        token = found[0]
        if token != separator:
            depth += _NESTING.get(token, 0)
        elif depth == 0:
            pieces.append(text[start : found.start()])
            start = found.end()
    pieces.append(text[start:])
    return pieces


def open_brackets(text: str) -> int:
    return sum(_NESTING.get(token, 0) for token in _TOKEN.findall(text))


def cut_locations(line: str) -> tuple[str, str]:
    """A line less each `loc(...)`, and what is inside the one at its end, if there is one."""
    code, _, alias = line.rpartition(" loc(")
    if _ONLY_ALIAS.fullmatch(alias) and code and "loc(" not in code:  # most lines
        return code, alias[:-1]
    kept: list[str] = []
    start = resume = depth = 0
    for token in _AROUND_LOCATION.finditer(line) if "loc(" in line else ():
        if depth and token.lastindex:
            depth += -1 if token[2] == ")" else 1
            resume = token.end()
        elif token[1]:
            kept.append(line[resume : token.start()])
            start, depth = token.end(), 1
    return "".join(kept) + line[resume:], line[start:-1] if resume == len(line) else ""


def quote(string: str) -> str:
    """The MLIR literal for a string."""
    data = string.encode(errors="surrogateescape")
    return '"' + _NEEDS_ESCAPE.sub(lambda byte: b"\\%02X" % byte[0][0], data).decode() + '"'


def unquote(literal: str) -> str:
    """The string in a literal that MLIR printed. Bytes that are not UTF-8 become surrogates."""
    if "\\" not in literal:
        return literal[1:-1]
    data = _ESCAPE.sub(
        lambda escape: bytes.fromhex(escape[1].decode()) if len(escape[1]) == 2 else escape[1],
        literal[1:-1].encode(),
    )
    return data.decode(errors="surrogateescape")


def is_string(text: str) -> bool:
    return _STRING.fullmatch(text) is not None


def split_dictionary(text: str) -> dict[str, str]:
    """The entries of `{a = 1 : i64, b}`, with the values still as text."""
    entries = {}
    for entry in split(text[1:-1]):
        key = quoted[0] if (quoted := _STRING.match(entry)) else entry.partition(" ")[0]
        entries[unquote(key) if quoted else key] = entry[len(key) + len(" = ") :] or "unit"
    return entries


def join_dictionary(entries: dict[str, str]) -> str:
    return "{" + ", ".join(f"{quote(key)} = {value}" for key, value in entries.items()) + "}"


def split_array(text: str | None, element: str) -> list[str] | None:
    """The numbers in `array<i64: 1, 2>`, or None for any other attribute."""
    found = re.fullmatch(rf"array<{element}(?:: (.*))?>", text or "")
    return split(found[1] or "") if found else None


def join_array(numbers: list[str], element: str) -> str:
    return f"array<{element}: {', '.join(numbers)}>" if numbers else f"array<{element}>"


class Shaped(NamedTuple):
    """A tensor, vector or memref type. `extras` are its encoding, layout and memory space."""

    kind: str
    dims: tuple[str, ...]
    element: str
    extras: tuple[str, ...] = ()

    def __str__(self) -> str:
        body = "x".join([*self.dims, self.element])
        return f"{self.kind}<{', '.join([body, *self.extras])}>"


@lru_cache(maxsize=4096)
def shaped(type: str) -> Shaped | None:
    found = _SHAPED.fullmatch(type)
    if not found or not found[3]:
        return None
    element, *extras = split(found[3])
    return Shaped(found[1], tuple(found[2].split("x")[:-1]), element, tuple(extras))


def element_of(type: str) -> str:
    container = shaped(type)
    return container.element if container else type
