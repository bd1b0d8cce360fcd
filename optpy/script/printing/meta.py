"""The `meta` section: what is too large or too opaque to stand where it is used."""

import re

from optpy.generic.tree import RESOURCES, Tree
from optpy.script.syntax import write_string

_MENTION = re.compile(r"[#!][\w$.-]+")


class Meta:
    """Its entries are MLIR's aliases, and further ones that the printer asks for."""

    def __init__(self, tree: Tree) -> None:
        self.entries = dict(tree.aliases)
        self._resources = tree.resources
        self._added: dict[str, str] = {}

    def alias_for(self, attribute: str, stem: str) -> str:
        if attribute not in self._added:
            name = f"#{stem}_{len(self._added)}"
            while name in self.entries:
                name += "_"
            self._added[attribute], self.entries[name] = name, attribute
        return self._added[attribute]

    def lines(self, script: str) -> list[str]:
        """An entry for everything that the script mentions, directly or through another entry."""
        needed = set(_MENTION.findall(script))
        kept = []
        for name, definition in reversed(self.entries.items()):
            if name in needed:
                needed.update(_MENTION.findall(definition))
                kept.append((name, definition))
        kept.reverse()
        if self._resources:
            kept.append((RESOURCES, self._resources))
        return [f"    {write_string(name)}: {write_string(value)},\n" for name, value in kept]
