"""Locations in comments: `# loc("layer") i: loc(unknown)`. Python's `ast` drops comments."""

import re
from functools import lru_cache

from optpy.generic import text

_COMMENT = re.compile(
    r"""(?:[^"'#]++|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')*+#\s*((?:\S+: )?loc\(.*)"""
)
OP = ""  # the key of the statement's own location


def locations_in(lines: list[str]) -> dict[str, str]:
    """The locations that these lines give: the op's, and those of block arguments by name."""
    found: dict[str, str] = {}
    for line in lines:
        if "loc(" in line and (comment := _COMMENT.match(line)):
            found |= _parse(comment[1])
    return found


@lru_cache(maxsize=1024)
def _parse(comment: str) -> dict[str, str]:
    found = {}
    owner = OP
    for word in text.split(comment.rstrip(), " "):
        if word.startswith("loc("):
            found[owner] = word.removeprefix("loc(").removesuffix(")")
        elif word.endswith(":"):
            owner = word[:-1]
        elif word:  # the rest is prose
            break
    return found
