"""Colour and progress, which only a terminal gets."""

import os
import re
import sys
from typing import IO, Any

_IR_TOKEN = re.compile(
    r"(?P<comment>//.*)"
    r'|(?P<operation>"[a-z_]\w*\.[\w.]+"(?=\()|(?<![\w.])[a-z_]\w*\.[a-z_][\w.]*)'
    r'|(?P<string>"(?:[^"\\]|\\.)*")'
    r"|(?P<value>[%^][\w$.#-]+)"
    r"|(?P<symbol>@[\w$.]+)"
    r"|(?P<type>[!#][\w.]+|\b(?:tensor|memref|vector|index|[su]?i\d+|b?f\d+)\b)"
)
_IR_COLOURS = {"comment": 2, "operation": 34, "string": 32, "value": 36, "symbol": 35, "type": 33}
_DIFF_COLOURS = {"+": 32, "-": 31, "@": 36, "/": 2}
_SEVERITY = re.compile(r"(?m)^((?:.*?: )??)(error|warning|note|remark)(?=: )")
_SEVERITY_COLOURS = {"error": "1;31", "warning": "1;35", "note": "1;36", "remark": "1;34"}

_status_shown = False


def wants_colour(stream: IO[Any]) -> bool:
    return _is_capable(stream) and not os.environ.get("NO_COLOR")


def paint(text: str, colour: int | str) -> str:
    """`text` in the style that this ANSI code selects."""
    return f"\x1b[{colour}m{text}\x1b[0m"


def colour_ir(text: str) -> str:
    return _IR_TOKEN.sub(lambda token: paint(token[0], _IR_COLOURS[str(token.lastgroup)]), text)


def colour_diff(text: str) -> str:
    return re.sub(r"(?m)^[-+@/].*", lambda line: paint(line[0], _DIFF_COLOURS[line[0][0]]), text)


def print_diagnostic(diagnostic: object) -> None:
    """Writes a diagnostic or an error to stderr."""
    text = str(diagnostic)
    if wants_colour(sys.stderr):
        text = _SEVERITY.sub(lambda m: m[1] + paint(m[2], _SEVERITY_COLOURS[m[2]]), text)
    show_status("")
    print(text, file=sys.stderr)


def show_status(text: str) -> None:
    """Replaces the status line, if stderr is a terminal. An empty text removes it."""
    global _status_shown
    if (text or _status_shown) and _is_capable(sys.stderr):
        width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        line = "".join(character for character in text if character.isprintable())
        sys.stderr.write(f"\r\x1b[K{line[: width - 1]}\r")
        sys.stderr.flush()
        _status_shown = bool(text)


def _is_capable(stream: IO[Any]) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
