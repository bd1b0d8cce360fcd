"""What a C program sees of a model: a header and the weights. C source and bundles share both."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from pathlib import Path
from typing import BinaryIO

import numpy as np
import xxhash

from optpy.bindings import ir
from optpy.constant_store import as_bytes
from optpy.constants import to_array
from optpy.errors import Error
from optpy.module import Module
from optpy.output import Output
from optpy.passes.arithmetic import round_up
from optpy.passes.codegen.interface import Port
from optpy.passes.entry import find_entry
from optpy.translate.c import reserved
from optpy.translate.c.text import Names, comment, function, identifier, listed, stored_type, string

WEIGHTS_SUFFIX = ".weights"
STAMP_BYTES = 8
_LONGEST_LAYER_NAME = 200  # C99 limits the length of a string
_SUMMARY = re.compile(rb"/\* The model '.*', \w+ by opt-py")  # how each header starts


def choose_prefix(given: str | None, module: Module, output: Output) -> str:
    """What the public names start with: the option, or else the name of the output or model."""
    if given is None:
        stem = identifier(output.path.stem if output.path else module.name)
        is_free = stem[:1].isalpha() and stem not in reserved.PREFIXES
        return stem if is_free else f"model_{stem}".rstrip("_")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", given):
        raise Error(f"the prefix '{given}' is no C name: start with a letter, and use A-Z, 0-9, _")
    return given


def header_suffix(output: Path) -> str:
    """With its folder on the include path, a `math.h` would be taken for the library's."""
    return ".model.h" if output.stem.lower() in reserved.HEADERS else ".h"


def choose_entry(module: Module, name: str | None, format: str) -> ir.OpView:
    """The function to export. It is made public, so that no pass drops it."""
    main = find_entry(module, name, option=f"--emit='{format}{{entry=NAME}}'")
    if "sym_visibility" in main.attributes:
        del main.attributes["sym_visibility"]
    return main


def check_output_name(path: Path) -> None:
    if path.suffix.lower() in (".h", WEIGHTS_SUFFIX):
        raise Error(f"a '{path.suffix}' file is written beside the output: rename it", at=path)


def open_beside(output: Output, suffix: str) -> BinaryIO:
    """The header or the weights. The user never named these, so only our own are replaced."""
    assert output.path
    path, header = (output.path.with_suffix(x) for x in (suffix, header_suffix(output.path)))
    if path.is_file() and not (header.is_file() and _SUMMARY.match(header.read_bytes())):
        problem = "the output would replace this file, which opt-py is not known to have written"
        raise Error(f"{problem}: rename the output, or delete the file", at=path)
    return output.sibling(suffix)


@dataclass(frozen=True)
class Weights:
    """Constants at offsets within `used_bytes`. A stamp follows, by which the code knows them."""

    placed: Sequence[tuple[int, ir.Attribute]]
    used_bytes: int

    @property
    def stamp_offset(self) -> int:
        return round_up(self.used_bytes, STAMP_BYTES)

    @cached_property
    def stamp(self) -> int:
        """The text of a stored constant has the hash of its data."""
        return xxhash.xxh64_intdigest("".join(f"{at}{value}" for at, value in self.placed).encode())

    def write(self, stream: BinaryIO) -> None:
        end = 0
        for offset, attribute in self.placed:
            data = as_bytes(np.ascontiguousarray(to_array(attribute)))
            stream.write(bytes(offset - end))
            stream.write(data.data)
            end = offset + data.size
        stream.write(bytes(self.stamp_offset - end) + np.uint64(self.stamp).tobytes())


def port_names(inputs: Sequence[Port], outputs: Sequence[Port]) -> list[str]:
    names = Names()
    sides = (("in", inputs), ("out", outputs))
    return [names.for_user(role, port.name) for role, ports in sides for port in ports]


def declarations(inputs: Sequence[Port], outputs: Sequence[Port]) -> dict[str, str]:
    """Each input and output as a parameter, by its name in C."""
    named = zip(port_names(inputs, outputs), [*inputs, *outputs], strict=True)
    return {
        name: f"{'const ' * (number < len(inputs))}{stored_type(port.dtype)} *{name}"
        for number, (name, port) in enumerate(named)
    }


@dataclass(frozen=True)
class Header:
    """`checks` has the layer and the message of each positive status."""

    prefix: str
    inputs: Sequence[Port]
    outputs: Sequence[Port]
    weights: Weights
    arena_bytes: int
    alignment: int
    checks: Sequence[tuple[str, str]]

    @cached_property
    def ports(self) -> dict[str, Port]:
        """The inputs and then the outputs, by their names in C."""
        ports = [*self.inputs, *self.outputs]
        return dict(zip(port_names(self.inputs, self.outputs), ports, strict=True))

    def parameters(self) -> list[str]:
        arrays = declarations(self.inputs, self.outputs).values()
        return [*arrays, "const void *weights", "void *arena"]

    def guards(self) -> list[str]:
        """The statements with which the run function begins."""
        slot, stamp = self.weights.stamp_offset // STAMP_BYTES, self.weights.stamp
        return [
            f"if (((uintptr_t)weights | (uintptr_t)arena) % {self.prefix.upper()}_ALIGNMENT)",
            "    return -1;",
            f"if (!weights || ((const uint64_t *)weights)[{slot}] != {stamp:#018x}u)",
            "    return -2;",
        ]

    def lines(self, summary: str, weights_file: str | None, run: Sequence[str] = ()) -> list[str]:
        """The header's text. `run` defines the run function, which is otherwise only declared."""
        guard = f"{self.prefix.upper()}_MODEL_H"
        return [
            comment(summary),
            *(f"#ifndef {guard}", f"#define {guard}", "", "#include <stdint.h>", ""),
            *("#ifdef __cplusplus", 'extern "C" {', "#endif", ""),
            *self._sizes(weights_file),
            "",
            "/* Runs the model on the calling thread, and returns 0 or else an error status.",
            "   Arrays are row-major, and outputs overlap nothing. The arena needs no initial",
            "   content. Calls that have arenas of their own may run at the same time. */",
            *(run or listed(f"int {self.prefix}_run(", self.parameters(), ");")),
            "",
            "/* What a status means. */",
            *function(
                f"static inline const char *{self.prefix}_error", ["int status"], self._messages()
            ),
            *("", "#ifdef __cplusplus", "}", "#endif", "#endif"),
        ]

    def _sizes(self, weights_file: str | None) -> Iterator[str]:
        macro = f"#define {self.prefix.upper()}"
        for name, port in self.ports.items():
            yield comment(f"{port.name}: {port}")
            yield f"{macro}_{name.upper()}_ELEMENTS {prod(port.shape)}"
        yield ""
        yield "/* The caller provides the arena. It and the weights need this alignment. */"
        yield f"{macro}_ALIGNMENT {self.alignment}"
        # C11's aligned_alloc wants a multiple of the alignment.
        yield f"{macro}_ARENA_BYTES {round_up(self.arena_bytes, self.alignment)}"
        yield f"{macro}_WEIGHTS_BYTES {self.weights.stamp_offset + STAMP_BYTES}"
        if weights_file is None:
            yield f"extern const void *const {self.prefix}_weights;"
        else:
            yield f"{macro}_WEIGHTS_FILE {string(weights_file)}"

    def _messages(self) -> Iterator[str]:
        messages = {
            -2: "these are not this model's weights",
            -1: f"the weights or the arena are not aligned to {self.alignment} bytes",
            0: "no error",
        }
        for status, (layer, message) in enumerate(self.checks, 1):
            place = layer and f", in layer '{layer[-_LONGEST_LAYER_NAME:]}'"
            messages[status] = re.sub(r" ?\{\}", "", message) + place
        yield "switch (status) {"
        yield from (f"case {status}: return {string(text)};" for status, text in messages.items())
        yield 'default: return "unknown status";'
        yield "}"


def write_lines(stream: BinaryIO, lines: Sequence[str]) -> None:
    stream.write("\n".join([*lines, ""]).encode())
