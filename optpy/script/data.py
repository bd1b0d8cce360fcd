"""The data of stored constants in `meta`: `"KEY": data("BASE64")`.

It bypasses the printer and `ast`, which would each copy it several times.
"""

import binascii
import re
from typing import BinaryIO

import numpy as np

from optpy.constant_store import KEY_DIGITS, ConstantStore, as_bytes
from optpy.errors import Error, Position

_META = re.compile(rb"meta(?<![^\r\n]meta)\s*=")
_ENTRY = re.compile(rb"""["']([0-9a-f]{%d})["']\s*:\s*data\(\s*(["'])""" % KEY_DIGITS)


def write_entries(stream: BinaryIO, store: ConstantStore, keys: list[str]) -> None:
    for key in keys:
        stream.write(f'    "{key}": data("'.encode())
        stream.write(binascii.b2a_base64(as_bytes(store[key]).data, newline=False))
        stream.write(b'"),\n')


def cut_entries(script: bytes, store: ConstantStore, file: str) -> bytes:
    """Moves the data into `store`, and leaves `data("")` in its place."""
    pieces: list[bytes] = []
    start = 0
    position = meta.end() if (meta := _META.search(script)) else len(script)
    while entry := _ENTRY.search(script, position):
        key, position = entry[1].decode(), script.find(entry[2], entry.end())
        pieces.append(script[start : entry.end()])
        try:
            data = binascii.a2b_base64(memoryview(script)[entry.end() : position])
            store.restore(key, np.frombuffer(data, np.uint8), file)
        except (binascii.Error, Error):
            line = sum(piece.count(b"\n") for piece in pieces) + 1
            message = f"the data of constant {key} is damaged or cut short"
            raise Error(message, at=Position(file, line)) from None
        start = position
    return b"".join([*pieces, script[start:]])
