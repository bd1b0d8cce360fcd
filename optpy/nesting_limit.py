"""Refuses text that nests so deeply that MLIR's recursive parser would overflow the stack."""

import re

import numpy as np

from optpy.errors import Error
from optpy.source import Source

DEEPEST_NESTING = 1000

_OPENERS, _CLOSERS = b"{([<", b"})]>"
_OTHERS = bytes(set(range(256)) - set(_OPENERS + _CLOSERS + b'"/\n'))
_STRING_OR_COMMENT = re.compile(rb'"[^"\n]*"|//.*')
_TOKEN = re.compile(rb'"(?:[^"\\\n]|\\.)*"|//.*|->|[<>]=|([{(\[<])|([})\]>])')


def check_nesting(text: bytes, source: Source) -> None:
    """Raises an error where one kind of bracket first passes the limit."""
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in text else text
    skeleton = unescaped.translate(None, _OTHERS).replace(b'""', b"")
    brackets = np.frombuffer(_STRING_OR_COMMENT.sub(b"", skeleton).replace(b"\n", b""), np.uint8)
    for opener, closer in zip(_OPENERS, _CLOSERS, strict=True):
        # An estimate at NumPy's speed. It takes arrows for closers, so it goes by the greatest
        # rise rather than the height.
        steps = (brackets == opener).view(np.int8) - (brackets == closer).view(np.int8)
        depths = np.cumsum(steps[steps != 0], dtype=np.int32)
        if depths.size and (depths - np.minimum.accumulate(depths)).max() >= DEEPEST_NESTING:
            _check_exactly(text, source)
            return


def _check_exactly(text: bytes, source: Source) -> None:
    depths = [0] * len(_OPENERS)
    for token in _TOKEN.finditer(text):
        if token[2]:
            kind = _CLOSERS.index(token[2])
            depths[kind] = max(depths[kind] - 1, 0)
        elif token[1]:
            depths[kind := _OPENERS.index(token[1])] += 1
            if depths[kind] > DEEPEST_NESTING:
                place = source.part(text).position_of(token.start())
                raise Error(f"the IR nests deeper than the limit of {DEEPEST_NESTING}", at=place)
