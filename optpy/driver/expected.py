"""`--verify-diagnostics`: checks diagnostics against the `expected-*` comments of an input."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from optpy.errors import Diagnostic, Error, Position
from optpy.source import Source

_DESIGNATOR = re.compile(
    rb"expected-(error|note|remark|warning)(-re)? *"
    rb"(?:@([+-][0-9]{1,9}|above|below|unknown))? *\{\{(.*)\}\}$"
)
_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_POSIX_TOKEN = re.compile(r"\\([^1-9])|\[(\^?+)(\]?+(?:\[:\w+:\]|[^\]])*+)\]")
_UNKNOWN = "unknown"


@dataclass
class Expectation:
    severity: str
    text: str
    pattern: re.Pattern[str]
    written_at: Position
    line: int | str | None  # where it is expected: a line, _UNKNOWN, or None for nowhere
    met: bool = False


def expectations(source: Source) -> list[Expectation]:
    """The expectations in `source`. A malformed one is an error."""
    data = b"" if source.is_bytecode else source.utf8()
    found: list[Expectation] = []
    below: list[Expectation] = []
    above = None
    body = data.lstrip(b"\n")  # a chunk starts with as many as there are lines before it
    lines = body.split(b"\n") if b"expected-" in body else []
    for number, line in enumerate(lines, start=len(data) - len(body) + 1):
        match = _DESIGNATOR.search(line.rstrip()) if b"expected-" in line else None
        if match is None:
            for waiting in below:
                waiting.line = number
            above, below = number, []
            continue
        place = source.position(number, match.start() + 1)
        text, target = match[4].decode(errors="replace"), (match[3] or b"+0").decode()
        pattern = _pattern(text, place) if match[2] else re.compile(re.escape(text))
        named = {"above": above, "below": None, _UNKNOWN: _UNKNOWN}
        expected_on = named[target] if target in named else number + int(target)
        found.append(Expectation(match[1].decode(), text, pattern, place, expected_on))
        if target == "below":
            below.append(found[-1])
    return found


def _pattern(text: str, place: Position) -> re.Pattern[str]:
    """Literal text, with POSIX regular expressions between double braces."""
    parts = re.split(r"\{\{(.*?)\}\}", text)
    if "{{" in parts[-1]:
        raise Error("found start of regex with no end '}}'", at=place)
    parts[::2] = map(re.escape, parts[::2])
    try:
        parts[1::2] = [f"({_from_posix(part)})" for part in parts[1::2]]
        return re.compile("".join(parts), re.DOTALL)
    except (re.error, OverflowError, RecursionError) as error:
        raise Error(f"invalid regex: {error}", at=place) from None


def _from_posix(regex: str) -> str:
    """In POSIX a backslash only quotes, and between brackets it stands for itself."""

    def member(token: re.Match[str]) -> str:
        if token[1] and token[1] not in _POSIX_CLASSES:
            raise re.error(f"there is no character class {token[0]}")
        return _POSIX_CLASSES[token[1]] if token[1] else re.escape(token[0])

    def translated(token: re.Match[str]) -> str:
        if token[1]:
            return re.escape(token[1])
        members = re.sub(r"\[:(\w+):\]|[^-]", member, token[3])
        return f"[{token[2]}{members}]"

    return _POSIX_TOKEN.sub(translated, regex)


class DiagnosticChecker:
    """Takes the diagnostics of one input, then says what went otherwise than expected."""

    def __init__(self, source: Source, only_expected: bool = False) -> None:
        self._only_expected = only_expected
        self._by_file: dict[str, list[Expectation]] = {}
        self._by_place: dict[object, list[Expectation]] = {}
        self._expect(source.name, expectations(source))
        self._problems: list[Diagnostic] = []

    def receive(self, diagnostic: Diagnostic) -> None:
        self._check(diagnostic)
        for note in diagnostic.notes:
            # Notes that tell of the pass and its Python frames are the driver's, not the IR's.
            if note.position and not note.position.file.endswith(".py"):
                self._check(note)

    def problems(self) -> list[Diagnostic]:
        return [*self._problems, *self._unmet()]

    def _unmet(self) -> Iterator[Diagnostic]:
        for expected in (each for listed in self._by_file.values() for each in listed):
            if not expected.met:
                message = f'expected {expected.severity} "{expected.text}" was not produced'
                yield Diagnostic("error", message, expected.written_at)

    def _check(self, diagnostic: Diagnostic) -> None:
        near_miss = None
        for expected in self._candidates(diagnostic.position):
            if expected.pattern.search(diagnostic.message):
                if expected.severity == diagnostic.severity:
                    expected.met = True
                    return
                near_miss = expected
        if self._only_expected:
            return
        if near_miss:
            kinds = f"'{diagnostic.severity}' diagnostic emitted when expecting a"
            problem = Diagnostic("error", f"{kinds} '{near_miss.severity}'", near_miss.written_at)
        else:
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            problem = Diagnostic("error", message, diagnostic.position, diagnostic.layers)
        self._problems.append(problem)

    def _expect(self, file: str, listed: list[Expectation]) -> None:
        self._by_file[file] = listed
        for expected in listed:
            place = _UNKNOWN if expected.line == _UNKNOWN else (file, expected.line)
            self._by_place.setdefault(place, []).append(expected)

    def _candidates(self, position: Position | None) -> list[Expectation]:
        unplaced = self._by_place.get(_UNKNOWN, [])
        if position is None:
            return unplaced
        if not position.line:  # either no location, or the line 0 of an implicit module
            return unplaced + self._by_place.get((position.file, 0), [])
        if (file := position.file) not in self._by_file:  # such as a library of transforms
            exists = Path(file).suffix == ".mlir" and Path(file).is_file()
            self._expect(file, expectations(Source.read(file)) if exists else [])
        return self._by_place.get((file, position.line), [])
