"""Names, comments and numbers as C text. Whatever a model calls its layers, they stay inert."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from optpy.filling import filled

INDENT = "    "
WIDTH = 100

_LONGEST_NAME = 48  # with a prefix and a number, this is within the 63 characters that C99 compares
_FLOATS = {2: "uint16_t", 4: "float", 8: "double"}


def identifier(text: str) -> str:
    """The end of `text`, which tells layers apart best, in the characters of a C name."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text)[-_LONGEST_NAME:].strip("_")


class Names:
    """Gives out names that differ by more than their case, since macros are made from some."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in reserved}
        self._counts: dict[str, int] = {}

    def unique(self, stem: str) -> str:
        return self.numbered(f"{stem}_") if stem.lower() in self._taken else self._take(stem)

    def numbered(self, stem: str) -> str:
        while True:
            count = self._counts[stem.lower()] = self._counts.get(stem.lower(), 0) + 1
            if f"{stem}{count}".lower() not in self._taken:
                return self._take(f"{stem}{count}")

    def for_user(self, role: str, text: str) -> str:
        """A name after the user's `text`. With `role` before it, it is no keyword and no macro."""
        return self.unique(f"{role}_{identifier(text) or 'unnamed'}")

    def _take(self, name: str) -> str:
        self._taken.add(name.lower())
        return name


def _escaped(text: str, dangerous: str) -> str:
    def octal(characters: str) -> str:
        return "".join(f"\\{byte:03o}" for byte in characters.encode(errors="backslashreplace"))

    if not text.isprintable():
        text = "".join(c if c.isprintable() and c != "\\" else octal(c) for c in text)
    else:
        text = text.replace("\\", octal("\\"))
    return re.sub(dangerous, lambda found: octal(found[0]), text)


def comment(*lines: str) -> str:
    """Nothing in `lines` can end it, begin another, or spell a trigraph."""
    inert = (_escaped(line, r"\*(?=/)|(?<=/)\*|\?(?=\?)") for line in lines)
    return "/* " + "\n   ".join(inert) + " */"


def string(text: str) -> str:
    return '"' + _escaped(text, r'"|\?(?=\?)') + '"'


def stored_type(dtype: np.dtype[Any]) -> str:
    """The type of an array's elements. A bool is a byte, and a float16 its bits."""
    if dtype.kind == "f":
        return _FLOATS[dtype.itemsize]
    return f"{'' if dtype.kind == 'i' else 'u'}int{8 * dtype.itemsize}_t"


def literal(number: float, c_type: str) -> str:
    """Text that C reads back exactly, except for the sign and payload of a NaN."""
    if c_type in ("float", "double"):
        if not np.isfinite(number):
            return "NAN" if number != number else "INFINITY" if number > 0 else "-INFINITY"
        return f"{np.float32(number)!s}f" if c_type == "float" else repr(float(number))
    if c_type == "bool":
        return "true" if number else "false"
    if number in (-(2**31), -(2**63)):  # C has no literal for their magnitudes
        return "INT32_MIN" if number == -(2**31) else "INT64_MIN"
    return f"{int(number)}{'u' if c_type in ('uint32_t', 'uint64_t') else ''}"


def literals(array: np.ndarray[Any, Any]) -> list[str]:
    """The elements of `array`, as values of its stored type."""
    c_type, flat = stored_type(array.dtype), array.reshape(-1)
    if c_type == "float" and np.isfinite(flat).all():
        return [f"{text}f" for text in flat.astype(str).tolist()]
    stored = flat.view(np.uint16) if array.dtype == np.float16 else flat
    return [literal(number, c_type) for number in stored.tolist()]


def listed(opening: str, items: Sequence[str], closing: str, indent: str = "") -> list[str]:
    """`opening`, the items with commas, and `closing`: on one line, or else filling several."""
    if len(line := f"{indent}{opening}{', '.join(items)}{closing}") <= WIDTH or not items:
        return [line]
    inner = indent + INDENT
    *lines, last = filled([*items[:-1], items[-1] + closing], WIDTH - len(f"{inner},"))
    return [indent + opening, *(f"{inner}{line}," for line in lines), inner + last]


def function(head: str, parameters: Sequence[str], body: Iterable[str]) -> list[str]:
    indented = (line and INDENT + line for line in body)
    return [*listed(f"{head}(", parameters or ["void"], ")"), "{", *indented, "}"]
