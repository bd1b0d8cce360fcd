"""File names that are legal, short and distinct on every platform, whatever they are made from."""

import hashlib
import re

LONGEST_NAME = 120
LONGEST_STEM = 64
_SHORTEST_PART = 12

_PLAIN = re.compile(r"[A-Za-z0-9_]([A-Za-z0-9_.+=-]*[A-Za-z0-9_])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def digest(data: str | bytes, digits: int = 8) -> str:
    data = data.encode(errors="backslashreplace") if isinstance(data, str) else data
    return hashlib.sha256(data).hexdigest()[:digits]


def safe(name: str, limit: int) -> str:
    """`name` itself if it can be part of a file name, else cut and cleaned, with a hash."""
    return name if len(name) <= limit and _PLAIN.fullmatch(name) else hashed(name, name, limit)


def safe_start(name: str, limit: int) -> str:
    """As `safe`, for the start of a file name, where Windows reserves some words."""
    return hashed(name, name, limit) if _WINDOWS_DEVICE.fullmatch(name) else safe(name, limit)


def hashed(name: str, identity: str, limit: int) -> str:
    """`name`, cleaned, with a hash of `identity` that keeps it apart from its namesakes."""
    suffix = f"-{digest(identity)}"
    return re.sub(r"^-|[^A-Za-z0-9_+=-]+", "_", name)[: limit - len(suffix)] + suffix


def dump_name(number: int, stem: str, symbol: str, name: str, when: str, extension: str) -> str:
    """`NNNNNN-MODULE[-SYMBOL]-PASS-WHEN.EXT`. Where it is cut does not depend on WHEN."""
    room = LONGEST_NAME - len(f"{number:06}-{stem}---before.{extension}")
    name = safe(name, room - _SHORTEST_PART if symbol else room) if name else ""
    symbol = safe(symbol, room - len(name)) if symbol else ""
    return "-".join(filter(None, [f"{number:06}", stem, symbol, name, when])) + f".{extension}"
