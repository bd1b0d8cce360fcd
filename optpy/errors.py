"""Diagnostics as plain data, and the one exception that carries them."""

import importlib
import os
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple, Self

from optpy.bindings import ir
from optpy.locations import call_sites, layer_names, parts

WIDEST_EXCERPT = 200
MOST_CALLERS = 10


class Position(NamedTuple):
    """A place in a file. Lines and columns count from 1; 0 means the whole file."""

    file: str
    line: int = 0
    column: int = 0
    text: str | None = None  # the source line

    def __str__(self) -> str:
        return ":".join(str(part) for part in self[:3] if part)

    def excerpt(self) -> list[str]:
        """The source line, and a caret under the column."""
        if self.text is None:
            return []
        start = max(0, self.column - 1 - WIDEST_EXCERPT // 2)
        start = start if len(self.text) > WIDEST_EXCERPT else 0
        shown = self.text[start : start + WIDEST_EXCERPT]
        if not self.column:
            return [shown]
        indent = len(shown[: self.column - 1 - start].expandtabs())
        return [shown.expandtabs(), " " * indent + "^"]


class Diagnostic(NamedTuple):
    """One message. It holds nothing of MLIR's, so it outlives its context and pickles."""

    severity: str
    message: str
    position: Position | None = None
    layers: tuple[str, ...] = ()
    notes: tuple["Diagnostic", ...] = ()
    callers: tuple[Position, ...] = ()  # of inlined code, the innermost first

    @classmethod
    def at(cls, place: Any, message: str, severity: str = "error") -> "Diagnostic":
        """A diagnostic at an op, a value, a location, a `Position`, a path or `None`."""
        if isinstance(place, str | os.PathLike):
            place = Position(os.fspath(place))
        if place is None or isinstance(place, Position):
            return cls(severity, message, place)
        location = place if isinstance(place, ir.Location) else place.location
        calls = filter(None, map(_position, islice(call_sites(location), MOST_CALLERS)))
        callers = () if severity == "note" else tuple(call for call in calls if call.line)
        layers = tuple(layer_names(location))
        return cls(severity, message, _position(location), layers, callers=callers)

    def __str__(self) -> str:
        where = f"{self.position}: " if self.position else ""
        placed = self.position and self.position.line
        layer = f"layer '{self.layers[0]}': " if self.layers and not placed else ""
        lines = [f"{where}{self.severity}: {layer}{self.message}"]
        lines += self.position.excerpt() if self.position else []
        calls = [Diagnostic("note", "called from", caller) for caller in self.callers]
        for note in [*calls, *self.notes]:
            if self.position and note.position == self.position:  # the line is already shown
                note = note._replace(position=self.position._replace(text=None))
            lines.append(str(note))
        return "\n".join(lines)


class Error(Exception):
    """A failure that the user can act on. Commands print it, with no traceback, and exit 1."""

    def __init__(self, message: str = "", at: Any = None, notes: Iterable[str] = ()) -> None:
        super().__init__(message)
        extra = tuple(Diagnostic("note", note) for note in notes)
        self.diagnostics = [Diagnostic.at(at, message)._replace(notes=extra)]

    @classmethod
    def of(cls, diagnostics: Iterable[Diagnostic]) -> Self:
        error = cls()
        error.diagnostics = list(diagnostics)
        return error

    @property
    def message(self) -> str:
        """The first diagnostic's words, without its place."""
        return self.diagnostics[0].message

    def note(self, message: str, at: Any = None) -> Self:
        """Adds a note to the last diagnostic."""
        last = self.diagnostics[-1]
        added = Diagnostic.at(at, message, "note")
        self.diagnostics[-1] = last._replace(notes=(*last.notes, added))
        return self

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def require(condition: object, message: str) -> None:
    """Raises an `Error` unless `condition` holds. In a verifier or rule it lands on the op."""
    if not condition:
        raise Error(message)


def blame(exception: BaseException, culprit: str, at: Any = None) -> Error:
    """The `Error` to report when `culprit` (such as "rule 'fold'") raised `exception` on `at`.

    An `Error` comes back itself, placed. Any other exception becomes the new error's cause.
    """
    if isinstance(exception, Error):
        first = exception.diagnostics[0]
        if first.position is None and not first.layers:
            placed = Diagnostic.at(at, first.message)
            exception.diagnostics[0] = placed._replace(notes=first.notes)
        return exception
    error = Error(f"{culprit} raised {type(exception).__name__}: {exception}", at)
    for name, position in user_frames(exception):
        error.note(f"in {name}", position)
    error.__cause__ = exception
    return error


def user_frames(exception: BaseException) -> list[tuple[str, Position]]:
    """The frames of a traceback that lie outside the toolkit, outermost first."""
    import traceback

    frames = traceback.extract_tb(exception.__traceback__)[-20:]
    places = (
        (frame.name, Position(frame.filename, frame.lineno or 0, 0, frame.line or None))
        for frame in frames
        if not is_toolkit_file(frame.filename)
    )
    return list(dict.fromkeys(places))  # a recursion repeats its frames


def is_toolkit_file(filename: str) -> bool:
    """Whether a frame in this file is noise to someone who debugs their own code."""
    toolkit = os.path.dirname(__file__)
    folder = os.path.dirname(filename)
    inner = [os.path.join(toolkit, name) for name in ("define", "rewriting", "pipeline")]
    inner.append(os.path.dirname(importlib.__file__))
    return folder == toolkit or folder in inner or filename.startswith(("<frozen ", "<optpy"))


def suggestion(name: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """The end of a message, which offers the nearest known name. Empty if none is near."""
    import difflib

    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=likeness)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def _position(location: ir.Location) -> Position | None:
    source = getattr(location.context, "source", None)
    for part in parts(location):
        if isinstance(part, ir.FileLineColLoc):
            if source and part.filename in ("-", source.name):
                position: Position = source.position(part.start_line, part.start_col)
                return position
            return Position(part.filename, part.start_line, part.start_col)
    return Position(source.name) if source else None
