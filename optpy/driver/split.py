"""Cuts an input into the chunks of `--split-input-file`."""

import re
from collections.abc import Callable, Iterator

from optpy.errors import Diagnostic
from optpy.source import Source

DEFAULT_MARKER = "// -----"


def chunks(source: Source, marker: str, warn: Callable[[Diagnostic], None]) -> Iterator[Source]:
    """The parts between markers. Blank space stands for what precedes each, so lines are true."""
    if not marker or source.is_bytecode:
        yield source
        return
    data, whole = source.utf8(), marker.encode(errors="surrogateescape")
    # As in MLIR, all but the last two characters are a near miss. So is a longer rule of dashes,
    # whose rest MLIR would fail to parse.
    start = lines = 0
    for match in re.finditer(re.escape(whole[:-2] or whole), data):
        at, end = match.start(), match.start() + len(whole)
        if at < start:
            continue
        line = lines + data.count(b"\n", start, at)
        if data.startswith(whole, at) and not (whole[-1:] == b"-" == data[end : end + 1]):
            yield _chunk(source, data, start, at, lines)
            start, lines = end, line + whole.count(b"\n")
        else:
            place = source.position(line + 1, match.end() - data.rfind(b"\n", 0, at))
            warn(Diagnostic("warning", "near miss with file split marker", place))
    yield _chunk(source, data, start, len(data), lines)


def _chunk(source: Source, data: bytes, start: int, end: int, lines: int) -> Source:
    column = start - data.rfind(b"\n", 0, start) - 1
    padded = b"\n" * lines + b" " * column + data[start:end]
    return source.part(padded, (lines + 1, column + 1) if start else None)
