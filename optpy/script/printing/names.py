"""Identifiers for values: cleaned from their hints, and unique among those in scope."""

import keyword
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from optpy.script.syntax import is_identifier
from optpy.script.types import named_type

_LONGEST = 32
RESERVED = {"inf", "nan", "inout", "unit", "meta", *keyword.kwlist}


@lru_cache(maxsize=4096)
def clean(hint: str) -> str:
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", hint))
    if not is_identifier(f"_{name}"):
        name = re.sub(r"\W+", "_", name, flags=re.ASCII)
    name = name.strip("_")
    if len(name) > _LONGEST:
        # A long name is a path, whose end says most. Keep its last whole words.
        tail = re.search(r"(?<=_)[^\W\d_].*", name[-_LONGEST - 1 :])
        name = tail[0] if tail else name[-_LONGEST:]
    if name in RESERVED or named_type(name):
        return f"{name}_"
    return name if name.isidentifier() else f"v{name}"


class Names:
    def __init__(self) -> None:
        self._taken: dict[str, tuple[str, int]] = {}  # name: (stem, where its search began)
        self._next: dict[str, int] = {}

    def fresh(self, hint: str) -> str:
        stem = clean(hint)
        first = number = self._next.get(stem, 0)
        while (name := f"{stem}_{number}" if number else stem) in self._taken:
            number += 1
        self._taken[name] = (stem, first)
        self._next[stem] = number + 1
        return name

    def loop_letter(self) -> str:
        return next((letter for letter in "ijklmn" if letter not in self._taken), "i")

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Names made inside are free again afterwards, so each loop nest starts with `i`."""
        count = len(self._taken)
        yield
        while len(self._taken) > count:
            _, (stem, self._next[stem]) = self._taken.popitem()
