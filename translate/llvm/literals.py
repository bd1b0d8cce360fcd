"""Floats in LLVM IR, spelt so that the `opt` and `llc` of earlier releases read them too.

LLVM 23 brought `f0x3F800000`, `inf`, `qnan` and decimals that need rounding. It still reads the
classic form, the bits of a double.
"""

import re

import numpy as np

_TOKEN = re.compile(
    r'"[^"]*"|;.*|[%@!][-\w.$]+'  # strings, comments and names stay as they are
    r"|\b(?P<type>half|bfloat|float|double|x86_fp80|fp128|ppc_fp128)\b"
    r"|(?P<number>\bf0x[0-9A-F]+|[-+](?:inf|qnan)\b|[-+]s?nan\(\w+\)|-?\b\d\.\d+e[-+]\d+)"
)
_DTYPES = {"half": "f2", "bfloat": "f4", "float": "f4", "double": "f8"}


def with_classic_floats(ir: str) -> str:
    kind = ""

    def respell(token: re.Match[str]) -> str:
        nonlocal kind
        kind = token["type"] or kind  # a number's type is the last that was named
        return _classic(token[0], kind) if token["number"] and kind in _DTYPES else token[0]

    return _TOKEN.sub(respell, ir)


def _classic(text: str, kind: str) -> str:
    dtype = np.dtype(_DTYPES[kind])
    unsigned, unused = f"u{dtype.itemsize}", 16 * (kind == "bfloat")
    if text.startswith("f0x"):
        bits = int(text[3:], 16)
    else:
        value = np.array(float(text[0] + "inf" if "n" in text else text), dtype)
        bits = (int(value.view(unsigned)) + (1 << unused >> 1)) >> unused
        if "nan" in text:
            quiet = ("snan" not in text) << np.finfo(dtype).nmant - unused - 1
            bits |= quiet | int(text.partition("(")[2].rstrip(")") or "0", 0)
        elif "n" not in text and float(value) == float(text) and not unused:
            return text
    if kind in ("half", "bfloat"):
        return f"0x{'H' if kind == 'half' else 'R'}{bits:04X}"
    if kind == "float" and bits >> 23 & 0xFF == 0xFF:  # converting would quieten a NaN
        bits = bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    elif kind == "float":
        bits = int(np.uint32(bits).view(np.float32).astype(np.float64).view(np.uint64))
    return f"0x{bits:016X}"
