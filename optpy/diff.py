"""A diff of printed IR that is blind to the renumbering of values, blocks and aliases.

Lines are matched by what they compute rather than by how they read. A matched pair counts as
unchanged only if its values correspond too, so a use that moved to another value still shows.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*"'
_NAME = re.compile(rf"{_STRING}|([%^][\w$.-]+)|([#!][\w$]+)(?![\w$.<])")
_ALIAS = re.compile(r"([#!][\w$]+) = (.*)")
_RESULTS = re.compile(r"\s*%[^=\"(]*= ")
_LOCATION = re.compile(rf"{_STRING}|( ?(?<![\w.#])loc\()|([()])")


class Row(NamedTuple):
    """A line of an alignment. `old` and `new` index the lines of each text."""

    kind: Literal["same", "removed", "added"]
    old: int | None
    new: int | None


def align(old: Sequence[str], new: Sequence[str]) -> list[Row]:
    """Every line of both texts once, in order. Locations play no part in the comparison."""
    before, after = _Listing(old), _Listing(new)
    rows: list[Row] = []
    next_old = next_new = 0
    for i, j in [*_consistent(_match(before, after), before, after), (len(old), len(new))]:
        rows += [Row("removed", k, None) for k in range(next_old, i)]
        rows += [Row("added", None, k) for k in range(next_new, j)]
        rows.append(Row("same", i, j))
        next_old, next_new = i + 1, j + 1
    return rows[:-1]


def unified(old: str, new: str, context: int = 3) -> str:
    """The changes as unified-diff hunks, or "" if the texts differ only in their numbering."""
    before, after = old.splitlines(), new.splitlines()
    rows = align(before, after)
    changes = [at for at, row in enumerate(rows) if row.kind != "same"]
    shown = {near for at in changes for near in range(at - context, at + context + 1)}
    lines: list[str] = []
    old_line = new_line = 1
    for is_shown, group in groupby(enumerate(rows), key=lambda entry: entry[0] in shown):
        hunk = [row for _, row in group]
        old_count = sum(row.old is not None for row in hunk)
        new_count = sum(row.new is not None for row in hunk)
        if is_shown:
            lines.append(f"@@ -{old_line},{old_count} +{new_line},{new_count} @@")
            for row in hunk:
                if row.new is not None:
                    lines.append(("+" if row.old is None else " ") + after[row.new])
                elif row.old is not None:
                    lines.append("-" + before[row.old])
        old_line, new_line = old_line + old_count, new_line + new_count
    return "".join(f"{line}\n" for line in lines)


def without_locations(text: str) -> str:
    """Printed IR less its `loc(...)` annotations and their aliases."""
    lines = [line for line in text.splitlines() if not line.startswith("#loc")]
    return "".join(f"{_strip_location(line)}\n" for line in lines)


def _strip_location(line: str) -> str:
    if "loc(" not in line:
        return line
    kept: list[str] = []
    resume = depth = 0
    for token in _LOCATION.finditer(line):
        if depth and token.lastindex:
            depth += -1 if token[2] == ")" else 1
            resume = token.end()
        elif token[1]:
            kept.append(line[resume : token.start()])
            depth = 1
    return "".join(kept) + line[resume:]


class _Listing:
    """Each line of a text as a shape, which has its names blanked, and the values that it names."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.shapes: list[int] = []
        self.values: list[list[int]] = []
        self.origins: list[int] = []  # by value: the line that first names it
        self._aliases: dict[str, str] = {}
        self._visible: dict[str, int] = {}
        self._scopes: list[tuple[int, str]] = []  # (depth, name), innermost last
        depths = [_depth(line) for line in lines]
        for line, depth, next_depth in zip(lines, depths, [*depths[1:], 0], strict=False):
            self._read(line, depth, max(depth, next_depth))

    def _read(self, line: str, depth: int, inner_depth: int) -> None:
        while self._scopes and self._scopes[-1][0] > depth:
            self._visible.pop(self._scopes.pop()[1], None)
        alias = _ALIAS.fullmatch(line)
        line = _strip_location(alias[2] if alias else line)
        results = _RESULTS.match(line)
        values: list[int] = []

        def blank(token: re.Match[str]) -> str:
            if not (name := token[1]):
                return self._aliases.get(token[0], token[0])
            is_result = results is not None and token.start() < results.end()
            if is_result or name not in self._visible:
                self._visible[name] = len(self.origins)
                self.origins.append(len(self.shapes))
                self._scopes.append((depth if is_result else inner_depth, name))
            values.append(self._visible[name])
            return name[0]

        shape = hash(_NAME.sub(blank, line))
        if alias:
            self._aliases[alias[1]] = f"#{shape}"
        self.shapes.append(shape)
        self.values.append(values)

    def keys(self) -> list[list[int]]:
        """Ways to tell lines apart, the most telling first: by all that feeds a line, by all that
        it feeds, by its neighbours in the data flow, and by its shape alone."""
        feeders = [
            [origin for value in values if (origin := self.origins[value]) != line]
            for line, values in enumerate(self.values)
        ]
        upstream: list[int] = []
        for shape, lines in zip(self.shapes, feeders, strict=True):
            upstream.append(hash((shape, *(upstream[line] for line in lines))))
        downstream = list(self.shapes)
        for line in reversed(range(len(feeders))):
            for position, feeder in enumerate(feeders[line]):
                downstream[feeder] = hash((downstream[feeder], position, downstream[line]))
        nearby = [
            hash((shape, *(self.shapes[line] for line in lines)))
            for shape, lines in zip(self.shapes, feeders, strict=True)
        ]
        return [upstream, downstream, nearby, self.shapes]


def _depth(line: str) -> int:
    """A block's label is printed level with the op that holds it, but belongs inside."""
    text = line.lstrip()
    return len(line) - len(text) + (2 if text.startswith("^") else 0)


def _match(old: _Listing, new: _Listing) -> list[tuple[int, int]]:
    """Patience diff: lines that are unique on both sides split the rest into smaller problems."""
    keys = list(zip(old.keys(), new.keys(), strict=True))
    pairs: list[tuple[int, int]] = []
    gaps = [(range(len(old.shapes)), range(len(new.shapes)))]
    while gaps:
        left, right = gaps.pop()
        if not (left and right and (anchors := _anchors(keys, left, right))):
            continue
        pairs += anchors
        starts = [(left.start - 1, right.start - 1), *anchors]
        for (i, j), (next_i, next_j) in zip(
            starts, [*anchors, (left.stop, right.stop)], strict=True
        ):
            gaps.append((range(i + 1, next_i), range(j + 1, next_j)))
    return sorted(pairs)


def _anchors(
    keys: list[tuple[list[int], list[int]]], left: range, right: range
) -> list[tuple[int, int]]:
    for old, new in keys:
        old_counts, new_counts = Counter(old[i] for i in left), Counter(new[j] for j in right)
        where = {new[j]: j for j in right if new_counts[new[j]] == 1 == old_counts[new[j]]}
        if where:
            return _longest_ascent([(i, where[old[i]]) for i in left if old[i] in where])
    for old, new in keys:  # nothing is unique: pair the nth of a kind with the nth
        waiting: defaultdict[int, list[int]] = defaultdict(list)
        for j in reversed(right):
            waiting[new[j]].append(j)
        if pairs := [(i, waiting[old[i]].pop()) for i in left if waiting[old[i]]]:
            return _longest_ascent(pairs)
    return []


def _longest_ascent(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs, of those sorted by their first line, whose second lines are in order too."""
    tails: list[int] = []
    lengths: list[int] = []
    for _, j in pairs:
        lengths.append(length := bisect_left(tails, j))
        tails[length : length + 1] = [j]
    chain: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _consistent(
    pairs: list[tuple[int, int]], old: _Listing, new: _Listing
) -> Iterator[tuple[int, int]]:
    """The pairs that keep old and new values one to one. A replaced op's result takes the place
    of the old one at their first common use, so the change does not spread to every user."""
    forward: dict[int, int] = {}
    backward: dict[int, int] = {}
    for i, j in pairs:
        values = list(zip(old.values[i], new.values[j], strict=True))
        if all(forward.get(a, b) == b and backward.get(b, a) == a for a, b in values):
            one_to_one = len(set(values)) == len(set(old.values[i])) == len(set(new.values[j]))
            if one_to_one:
                forward.update(values)
                backward.update((b, a) for a, b in values)
                yield i, j
