"""The small functions that expressions call, for what C has no operator for."""

import re
from collections.abc import Iterator

from optpy.translate.c.text import function

_INTEGERS = [f"{sign}int{width}" for sign in ("", "u") for width in (8, 16, 32, 64)]
_TYPES = {name: f"{name}_t" for name in _INTEGERS} | {"index": "ptrdiff_t", "bool": "bool"}

_WIDEN_HALF = [
    "float size = float_of_bits((uint32_t)(half & 0x7fff) << 13) * 0x1p112f;",
    "if ((half & 0x7fff) >= 0x7c00)",
    "    size = half & 0x3ff ? NAN : INFINITY;",
    "return half & 0x8000 ? -size : size;",
]
_NARROW_TO_HALF = [
    "uint32_t sign = bits_of_float(x) >> 16 & 0x8000, size = bits_of_float(x) & 0x7fffffff;",
    "if (size >= 0x47800000) /* 65536, or NaN */",
    "    return (uint16_t)(sign | (size > 0x7f800000 ? 0x7e00 : 0x7c00));",
    "if (size < 0x38800000) /* subnormal: the addition rounds to a multiple of 2^-24 */",
    "    return (uint16_t)(sign | (bits_of_float(fabsf(x) + 0.5f) & 0x7ff));",
    "return (uint16_t)(sign | (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13);",
]


def _definitions() -> Iterator[tuple[str, str, list[str], list[str]]]:
    """The type, name, parameters and body of each. None calls a later one."""
    for real, bits in (("float", "uint32_t"), ("double", "uint64_t")):
        for name, source, to in (
            (f"bits_of_{real}", real, bits),
            (f"{real}_of_bits", bits, real),
        ):
            body = [f"{to} same;", "memcpy(&same, &x, sizeof x);", "return same;"]
            yield to, name, [f"{source} x"], body
    for name, beats in (("max", ">"), ("min", "<")):
        for kind, c_type in (_TYPES | {"float": "float", "double": "double"}).items():
            chosen = f"b {beats} a" if kind in _TYPES else f"b {beats} a || b != b"
            parameters = [f"{c_type} a", f"{c_type} b"]
            yield c_type, f"{name}_{kind}", parameters, [f"return {chosen} ? b : a;"]
    yield "float", "float_of_half", ["uint16_t half"], _WIDEN_HALF
    yield "uint16_t", "half_of_float", ["float x"], _NARROW_TO_HALF
    yield "float", "round_to_half", ["float x"], ["return float_of_half(half_of_float(x));"]


HELPERS = {
    name: function(f"static inline {c_type} {name}", parameters, body)
    for c_type, name, parameters, body in _definitions()
}


def helpers_for(code: list[str]) -> list[str]:
    """The definitions of those that `code` calls."""
    called = _called(code)
    lines: list[str] = []
    for name, definition in reversed(HELPERS.items()):
        if name in called:
            called |= _called(definition)
            lines[:0] = [*definition, ""]
    return lines


def _called(code: list[str]) -> set[str]:
    return set(re.findall(r"\b(\w+)\(", re.sub(r"(?s)/\*.*?\*/", "", "\n".join(code))))
