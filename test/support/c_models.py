"""Builds a model that was written as C source or as a bundle, and calls it."""

import ctypes
import os
import re
import shlex
import subprocess
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
from system_tools import system_tool

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Werror"]
# The compiler and further flags, to try others: OPTPY_CC="clang -O2 -fsanitize=undefined".
COMPILER = shlex.split(os.environ.get("OPTPY_CC", "cc"))

# A bundle's functions are in its header, so a library needs these to reach them.
_BRIDGE = """\
#include "model.h"
int bridge_run(void **arrays, const void *weights, void *arena)
{{ (void)arrays; return model_run({arguments}weights, arena); }}
const char *bridge_error(int status) {{ return model_error(status); }}
"""
_PORT = re.compile(r": (\w+)\[([\d, ]*)\] \*/\n#define MODEL_(IN|OUT)_")


class Failure(Exception):
    """The run function returned an error status."""


def build(folder, *arguments):
    command = [system_tool(COMPILER[0]), *COMPILER[1:], *STRICT, *map(str, arguments), "-lm"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"in {folder}:\n{done.stderr[:4000]}"


def aligned(size, fill=0xFF):
    """Its default content is NaN, which shows any read of what was not written."""
    memory = np.full(size + 64, fill, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size]


class CModel:
    """Knows the model only by its header, as a C programmer does."""

    def __init__(self, module, folder, format="c", flags=(), **options):
        self.folder = folder = Path(mkdtemp(dir=folder))
        self.file = folder / ("model.c" if format == "c" else "model.o")
        module.save(self.file, format, **options)
        header = (folder / "model.h").read_text(encoding="utf-8")
        self.ports = [
            (side, np.dtype(dtype), tuple(map(int, re.findall(r"\d+", shape))))
            for dtype, shape, side in _PORT.findall(header)
        ]
        arguments = "".join(f"arrays[{number}], " for number in range(len(self.ports)))
        (folder / "bridge.c").write_text(_BRIDGE.format(arguments=arguments))
        build(folder, *flags, "-shared", "-fPIC", "bridge.c", self.file.name, "-o", "model.so")
        self._library = ctypes.CDLL(str(folder / "model.so"))
        self._library.bridge_error.restype = ctypes.c_char_p
        sizes = {name: int(size) for name, size in re.findall(r"MODEL_(\w+)_BYTES (\d+)", header)}
        self.arena = aligned(sizes["ARENA"])
        if "MODEL_WEIGHTS_FILE" in header:
            self.weights = aligned(sizes["WEIGHTS"])
            self.weights[:] = np.fromfile(folder / "model.weights", np.uint8)
            self._weights = self.weights.ctypes.data
        else:
            self._weights = ctypes.c_void_p.in_dll(self._library, "model_weights").value

    def run(self, *inputs):
        """The list of outputs."""
        arrays = [np.require(x, requirements="C") for x in inputs]
        expected = [(dtype, shape) for side, dtype, shape in self.ports if side == "IN"]
        assert [(x.dtype, x.shape) for x in arrays] == expected
        outputs = [np.ones(shape, dtype) for side, dtype, shape in self.ports if side == "OUT"]
        pointers = (ctypes.c_void_p * len(self.ports))(*(x.ctypes.data for x in arrays + outputs))
        memory = map(ctypes.c_void_p, (self._weights, self.arena.ctypes.data))
        if status := self._library.bridge_run(pointers, *memory):
            raise Failure(self._library.bridge_error(status).decode())
        return outputs
