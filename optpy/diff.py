"""A diff of printed IR that is blind to the renumbering of values, blocks and aliases.

Lines are matched by what they compute rather than by how they read. A matched pair counts as
unchanged only if its values correspond too, so a use that moved to another value still shows.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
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
    same = _consistent(_Matcher(before, after).pairs(), before, after)
    for i, j in [*same, (len(old), len(new))]:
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
        self.feeders = [
            [origin for value in values if (origin := self.origins[value]) != line]
            for line, values in enumerate(self.values)
        ]
        self.keys = self._keys()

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

        shape = hash(_NAME.sub(blank, line).lstrip())
        if alias:
            self._aliases[alias[1]] = f"#{shape}"
        self.shapes.append(shape)
        self.values.append(values)

    def _keys(self) -> list[list[int]]:
        """Ways to tell lines apart, the most telling first: by all that feeds a line, by all that
        it feeds, by its feeders four steps back and one step back, and by its shape alone."""
        upstream: list[int] = []
        for shape, lines in zip(self.shapes, self.feeders, strict=True):
            upstream.append(hash((shape, *(upstream[line] for line in lines))))
        downstream = list(self.shapes)
        for line in reversed(range(len(self.feeders))):
            for position, feeder in enumerate(self.feeders[line]):
                downstream[feeder] = hash((downstream[feeder], position, downstream[line]))
        near = [self.shapes]
        for _ in range(4):
            pairs = zip(near[-1], self.feeders, strict=True)
            near.append([hash((key, *map(near[-1].__getitem__, lines))) for key, lines in pairs])
        return [upstream, downstream, near[4], near[1], self.shapes]


def _depth(line: str) -> int:
    """A block's label is printed level with the op that holds it, but belongs inside."""
    text = line.lstrip()
    return len(line) - len(text) + (2 if text.startswith("^") else 0)


class _Matcher:
    """A patience diff: lines that surely correspond split the rest into smaller problems."""

    def __init__(self, old: _Listing, new: _Listing) -> None:
        self._old, self._new = old, new
        self._matched: dict[int, int] = {}
        self._uses: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for user, feeders in enumerate(old.feeders):
            for position, feeder in enumerate(feeders):
                self._uses[feeder].append((user, position))

    def pairs(self) -> list[tuple[int, int]]:
        gaps = [(range(len(self._old.shapes)), range(len(self._new.shapes)))]
        while gaps:  # the last one first, so that users are matched before what feeds them
            left, right = gaps.pop()
            found = self._by_users(left, right) or self._unique(left, right)
            anchors = _longest_ascent(sorted((found or self._in_turn(left, right)).items()))
            self._matched.update(anchors)
            bounds = [(left.start - 1, right.start - 1), *anchors, (left.stop, right.stop)]
            for (i, j), (next_i, next_j) in pairwise(bounds if anchors else []):
                if next_i > i + 1 and next_j > j + 1:
                    gaps.append((range(i + 1, next_i), range(j + 1, next_j)))
        return sorted(self._matched.items())

    def _by_users(self, left: range, right: range) -> dict[int, int]:
        """Like lines that feed the same operand of a matched pair."""
        found: dict[int, int] = {}
        for i in reversed(left):
            for user, position in self._uses[i]:
                twin = found.get(user, self._matched.get(user))
                feeders = [] if twin is None else self._new.feeders[twin]
                j = feeders[position] if position < len(feeders) else -1
                if j in right and self._old.shapes[i] == self._new.shapes[j]:
                    found[i] = j
                    break
        return found

    def _unique(self, left: range, right: range) -> dict[int, int]:
        """Lines that some key singles out on both sides. A more telling key overrules the rest."""
        found: dict[int, int] = {}
        for old, new in zip(self._old.keys, self._new.keys, strict=True):
            olds, news = Counter(old[i] for i in left), Counter(new[j] for j in right)
            taken = set(found.values())
            where = {
                new[j]: j for j in right if news[new[j]] == 1 == olds[new[j]] and j not in taken
            }
            found = {i: where[old[i]] for i in left if old[i] in where} | found
        return found

    def _in_turn(self, left: range, right: range) -> dict[int, int]:
        """The nth line of a kind with the nth."""
        for old, new in zip(self._old.keys, self._new.keys, strict=True):
            waiting: defaultdict[int, list[int]] = defaultdict(list)
            for j in reversed(right):
                waiting[new[j]].append(j)
            if found := {i: waiting[old[i]].pop() for i in left if waiting[old[i]]}:
                return found
        return {}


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
