"""Fills lines with the items of a list. `textwrap` would break inside them."""

from collections.abc import Iterable


def filled(items: Iterable[str], width: int, separator: str = ", ") -> list[str]:
    """Lines of at most `width` characters, but for an item that is longer by itself."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(separator) + len(item) <= width:
            lines[-1] += separator + item
        else:
            lines.append(item)
    return lines
