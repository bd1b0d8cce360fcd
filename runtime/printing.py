"""The functions that `vector.print` calls. MLIR keeps them in a library that the bindings lack."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any


def _printer(text: Callable[..., str], *parameters: Any) -> Any:
    def write(*arguments: Any) -> None:
        sys.stdout.write(text(*arguments))

    return ctypes.CFUNCTYPE(None, *parameters)(write)


PRINTERS = {
    "printI64": _printer(str, ctypes.c_int64),
    "printU64": _printer(str, ctypes.c_uint64),
    "printF32": _printer("{:g}".format, ctypes.c_float),
    "printF64": _printer("{:g}".format, ctypes.c_double),
    "printString": _printer(lambda text: text.decode(errors="replace"), ctypes.c_char_p),
    "printOpen": _printer(lambda: "( "),
    "printClose": _printer(lambda: " )"),
    "printComma": _printer(lambda: ", "),
    "printNewline": _printer(lambda: "\n"),
}
