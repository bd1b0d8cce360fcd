"""A diff of printed IR that is blind to the renumbering of values, blocks and aliases.

Lines are matched by what they compute rather than by how they read. A matched pair counts as
unchanged only if its values correspond too, so a use that moved to another value still shows.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from optpy.generic.text import ALIAS, ALIAS_DEFINITION, STRING, cut_locations

_CONTEXT = 3  # the unchanged lines that are shown around a change


class Notation(NamedTuple):
    """How a text format names its values."""

    tokens: re.Pattern[str]  # a string or an alias in its first group, or a name in its second
    results: re.Pattern[str]  # the start of a line that names results, with commas between them


MLIR = Notation(
    tokens=re.compile(rf"({STRING}|{ALIAS})|([%^][\w$.-]+)"),
    results=re.compile(r"\s*%[^=\"(]*= "),
)


class Row(NamedTuple):
    """A line of an alignment, by its index in each text. A changed line is in only one."""

    old: int | None
    new: int | None


def same_lines(old: "Listing", new: "Listing") -> list[tuple[int, int]]:
    """The indices of each line that both have, in order. Locations play no part."""
    return list(_consistent(_Matcher(old, new).pairs(), old, new))


def align(old: Sequence[str], new: Sequence[str], notation: Notation = MLIR) -> list[Row]:
    """Every line of both texts once, in order."""
    rows: list[Row] = []
    next_old = next_new = 0
    same = same_lines(Listing(old, notation), Listing(new, notation))
    for i, j in [*same, (len(old), len(new))]:
        rows += [Row(k, None) for k in range(next_old, i)]
        rows += [Row(None, k) for k in range(next_new, j)]
        rows.append(Row(i, j))
        next_old, next_new = i + 1, j + 1
    return rows[:-1]


def unified(old: str, new: str, notation: Notation = MLIR) -> str:
    """The changes as unified-diff hunks, or "" if the texts differ only in their numbering."""
    before, after = old.splitlines(), new.splitlines()
    rows = align(before, after, notation)
    changes = [at for at, row in enumerate(rows) if None in row]
    shown = {near for at in changes for near in range(at - _CONTEXT, at + _CONTEXT + 1)}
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


class Listing:
    """Each line of a text as a shape, which has its names blanked, and the values that it names."""

    def __init__(self, lines: Sequence[str], notation: Notation) -> None:
        self.shapes: list[int] = []
        self.values: list[list[int]] = []
        self.feeders: list[list[int]] = []  # the earlier lines that first name those values
        self._notation = notation
        self._origins: list[int] = []  # by value: the line that first names it
        self._aliases: dict[str, str] = {}
        self._visible: dict[str, int] = {}
        self._scopes: list[tuple[int, str]] = []  # (depth, name), innermost last
        depths = [_depth(line) for line in lines]
        for line, depth, next_depth in zip(lines, depths, [*depths[1:], 0], strict=False):
            self._read(line, depth, next_depth if next_depth > depth else depth)
        self.keys = self._keys()

    def _read(self, line: str, depth: int, inner_depth: int) -> None:
        visible, scopes, origins = self._visible, self._scopes, self._origins
        while scopes and scopes[-1][0] > depth:
            visible.pop(scopes.pop()[1], None)
        if alias := ALIAS_DEFINITION.fullmatch(line):
            line = alias[2]
        line = (cut_locations(line)[0] if "loc(" in line else line).lstrip()
        parts = self._notation.tokens.split(line)
        names = parts[2::3]
        del parts[2::3]
        shape = hash(tuple(map(self._aliases.get, parts, parts) if self._aliases else parts))
        if alias:
            self._aliases[alias[1]] = f"#{shape}"

        results = self._notation.results.match(line)
        result_count = results[0].count(",") + 1 if results else 0
        number = len(self.shapes)
        values: list[int] = []
        feeders = []
        for name in filter(None, names):
            is_result = len(values) < result_count
            if is_result or name not in visible:
                visible[name] = len(origins)
                origins.append(number)
                scopes.append((depth if is_result else inner_depth, name))
            values.append(value := visible[name])
            if origins[value] != number:
                feeders.append(origins[value])
        self.shapes.append(shape)
        self.values.append(values)
        self.feeders.append(feeders)

    def _keys(self) -> list[list[int]]:
        """Ways to tell lines apart, the most telling first: by all that feeds a line, by all that
        it feeds, by its feeders four steps back and one step back, and by its shape alone."""
        with_feeders = [itemgetter(line, *feeders) for line, feeders in enumerate(self.feeders)]
        upstream = list(self.shapes)
        for line, keys_of in enumerate(with_feeders):
            upstream[line] = hash(keys_of(upstream))
        downstream = list(self.shapes)
        for line in reversed(range(len(self.feeders))):
            for position, feeder in enumerate(self.feeders[line]):
                downstream[feeder] = hash((downstream[feeder], position, downstream[line]))
        near = [self.shapes]
        for _ in range(4):
            nearer = near[-1]
            near.append([hash(keys_of(nearer)) for keys_of in with_feeders])
        return [upstream, downstream, near[4], near[1], self.shapes]


def _depth(line: str) -> int:
    """A block's label is printed level with the op that holds it, but belongs inside."""
    text = line.lstrip()
    return len(line) - len(text) + (2 if text.startswith("^") else 0)


class _Matcher:
    """A patience diff: lines that surely correspond split the rest into smaller problems."""

    def __init__(self, old: Listing, new: Listing) -> None:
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
            if set(_part(self._old.shapes, left)).isdisjoint(_part(self._new.shapes, right)):
                continue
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
            olds, news = Counter(_part(old, left)), Counter(_part(new, right))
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


def _part(keys: list[int], lines: range) -> list[int]:
    return keys[lines.start : lines.stop]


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
    pairs: list[tuple[int, int]], old: Listing, new: Listing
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
