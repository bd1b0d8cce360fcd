"""Unique names that stay as close as they can to the wanted ones."""

from collections import Counter
from collections.abc import Iterable


class Names:
    """Hands out each name once. A made-up name is never one of `reserved`."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._reserved = set(reserved)
        self._taken: set[str] = set()
        self._suffixes = Counter[str]()

    def claim(self, wanted: str, made_up: bool = False) -> str:
        """`wanted` itself the first time, then `wanted_1`, and so on."""
        name = wanted
        while name in self._taken or ((made_up or name != wanted) and name in self._reserved):
            self._suffixes[wanted] += 1
            name = f"{wanted}_{self._suffixes[wanted]}"
        self._taken.add(name)
        return name
