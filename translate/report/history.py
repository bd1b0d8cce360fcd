"""The module at every dump of a run, with each line followed from one dump to the next.

A line that a pass leaves alone keeps its id, however it is renumbered. So the difference between
any two points is the ids that only one of them has.
"""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from optpy.diff import Listing, same_lines
from optpy.pipeline.standalone import CONTEXT_MARK
from optpy.translate.report.listing import Line, Syntax, Unit

SHORT_UNIT = 100
_OP_NAME = re.compile(r'= "?([a-z_]+\.[\w.]+)')


class Version(NamedTuple):
    """One state of a unit, with an id for each line."""

    unit: Unit
    ids: list[int]


class Change(NamedTuple):
    """What one dump does to the module: `added` takes the place of `removed`, from unit `start`."""

    start: int
    removed: list[Version]
    added: list[Version]

    def layer_lines(self) -> Iterator[tuple[str, Line]]:
        """`("-", line)` and `("+", line)` for each line that went, came or changed its layers."""
        old, new = _by_id(self.removed, self.added), _by_id(self.added, self.removed)
        for sign, lines, others in (("-", old, new), ("+", new, old)):
            for id, line in lines.items():
                layers = line.layers
                if other := others.get(id):
                    layers = tuple(name for name in layers if name not in other.layers)
                if layers:
                    yield sign, Line(line.text, layers)


class History:
    """Takes the dumps of one input in order."""

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.versions: list[Version] = []
        self._ids = count()
        self._listings: dict[tuple[str, ...], tuple[Unit, Listing]] = {}  # the latest of each key

    def add(self, text: str, symbol: str = "") -> Change:
        """Takes a whole module or, from a nested pass's dump, the op that is named `symbol`."""
        units = self.syntax.units(text)
        start, stop = 0, len(self.versions)
        own = [unit for unit in units if symbol in unit.key and not _is_context(unit)]
        if symbol and own:
            depth = own[0].key.index(symbol) + 1
            # The dump leaves out its op's siblings, so nameless parents count differently there.
            wanted = _named(own[0].key[:depth])
            paths = [version.unit.key[:depth] for version in self.versions]
            path = next((p for p in paths if p[-1] == symbol and _named(p) == wanted), None)
            start, stop = (
                (at := paths.index(path), at + paths.count(path)) if path else (stop, stop)
            )
            units = [unit._replace(key=(path or wanted) + unit.key[depth:]) for unit in own]
        removed = self.versions[start:stop]
        earlier = {version.unit.key: version for version in removed}
        added = [self._follow(unit, earlier.pop(unit.key, None)) for unit in units]
        self.versions[start:stop] = added
        return Change(start, removed, added)

    def _follow(self, unit: Unit, earlier: Version | None) -> Version:
        if earlier and earlier.unit == unit:
            return earlier
        kept = {}
        if earlier and _resembles(unit, earlier.unit):
            same = same_lines(self._listing(earlier.unit), self._listing(unit))
            kept = {new: earlier.ids[old] for old, new in same}
        ids = [kept[at] if at in kept else next(self._ids) for at in range(len(unit.lines))]
        return Version(unit, ids)

    def _listing(self, unit: Unit) -> Listing:
        """The new side of one comparison is the old side of the next."""
        latest = self._listings.get(unit.key)
        if latest is None or latest[0] is not unit:
            texts = [line.text for line in unit.lines]
            latest = self._listings[unit.key] = unit, Listing(texts, self.syntax.notation)
        return latest[1]


def _is_context(unit: Unit) -> bool:
    """Whether a nested dump holds this only to declare a symbol that its op uses."""
    return any(CONTEXT_MARK in line.text for line in (*unit.lines[:2], unit.lines[-1]))


def _named(path: tuple[str, ...]) -> tuple[str, ...]:
    return tuple("=" if part.startswith("=") else part for part in path)


def _resembles(unit: Unit, earlier: Unit) -> bool:
    """False for a long unit that a lowering has rewritten whole, where aligning finds nothing."""
    if len(unit.lines) < SHORT_UNIT:
        return True
    old, new = (_OP_NAME.findall("\n".join(t for t, _ in u.lines)) for u in (earlier, unit))
    known = set(old)
    return sum(name in known for name in new) >= len(new) / 20


def _by_id(versions: list[Version], others: list[Version]) -> dict[int, Line]:
    """The lines of those `versions` that are not among `others`."""
    shared = set(map(id, others))
    own = (version for version in versions if id(version) not in shared)
    return {number: line for v in own for number, line in zip(v.ids, v.unit.lines, strict=True)}
