"""MLIR's pipeline syntax: `builtin.module(func.func(cse, canonicalize{top-down=false}))`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from optpy.errors import Error, Position

MAX_DEPTH = 64

_NAME = re.compile(r"[^\s(){},]*")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_SPACE = re.compile(r"\s*")
_IN_OPTIONS = re.compile(r"""[{}]|(?<=[={,\s])(?:"[^"]*"|'[^']*')""")


class Element(NamedTuple):
    """A pass with its options, or, if it has `children`, an anchor with what is nested on it."""

    name: str
    options: str
    children: "list[Element] | None"
    text: str
    offset: int

    def error(self, message: str) -> Error:
        return error_at(self.text, self.offset, message)

    def option_error(self, message: str, offset: int) -> Error:
        """An error at that offset into the options."""
        if not self.options:
            return self.error(message)
        start = _skip(_SPACE, self.text, self.text.index("{", self.offset) + 1)
        return error_at(self.text, start + offset, message)


def error_at(text: str, offset: int, message: str) -> Error:
    """An error with a caret under that character of the pipeline text."""
    start = text.rfind("\n", 0, offset) + 1
    line = text[start:].partition("\n")[0].rstrip("\r")
    number = text.count("\n", 0, offset) + 1
    return Error(message, at=Position("<pipeline>", number, offset - start + 1, line))


def parse(text: str) -> list[Element]:
    """The comma-separated elements of `text`."""
    text = text.removeprefix("\ufeff")  # as from `$(cat file)`
    if stray := _NOT_TEXT.search(text):
        raise error_at(_NOT_TEXT.sub("?", text), stray.start(), "this byte is not UTF-8 text")
    elements, end = _parse_list(text, 0, depth=0)
    if end < len(text):
        problem = "unmatched ')'" if text[end] == ")" else "expected ',' between passes"
        raise error_at(text, end, problem)
    return elements


def nested(anchors: Iterable[str], inner: str) -> str:
    """`inner` wrapped in the anchors, outermost first."""
    opening = [f"{anchor}(" for anchor in anchors]
    return "".join(opening) + inner + ")" * len(opening)


def with_options(name: str, options: str) -> str:
    return f"{name}{{{options}}}" if options else name


def _parse_list(text: str, at: int, depth: int) -> tuple[list[Element], int]:
    at = _skip(_SPACE, text, at)
    elements: list[Element] = []
    if text[at : at + 1] in ("", ")"):
        return elements, at
    while True:
        element, at = _parse_element(text, at, depth)
        elements.append(element)
        at = _skip(_SPACE, text, at)
        if not text.startswith(",", at):
            return elements, at
        at = _skip(_SPACE, text, at + 1)


def _parse_element(text: str, start: int, depth: int) -> tuple[Element, int]:
    name = text[start : _skip(_NAME, text, start)]
    if not name:
        raise error_at(text, start, "expected the name of a pass or an anchor")
    at = _skip(_SPACE, text, start + len(name))
    if text.startswith("{", at):
        end = _closing_brace(text, at)
        options = re.sub(r"[\r\n]", " ", text[at + 1 : end].strip())
        return Element(name, options, None, text, start), end + 1
    if not text.startswith("(", at):
        return Element(name, "", None, text, start), at
    if depth == MAX_DEPTH:
        raise error_at(text, at, f"the pipeline nests deeper than the limit of {MAX_DEPTH}")
    children, end = _parse_list(text, at + 1, depth + 1)
    if end == len(text):
        raise error_at(text, at, "this '(' is never closed")
    if text[end] != ")":
        raise error_at(text, end, "expected ',' or ')'")
    return Element(name, "", children, text, start), end + 1


def _closing_brace(text: str, opening: int) -> int:
    depth = 0
    for token in _IN_OPTIONS.finditer(text, opening):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.start()
    raise error_at(text, opening, "this '{' is never closed")


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
