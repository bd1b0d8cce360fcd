"""The `script` format."""

import io
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

from optpy.bindings import ir
from optpy.context import Context
from optpy.formats import Format, Printing
from optpy.generic.reading import tree_of
from optpy.generic.tree import collection_paused
from optpy.mlir_formats import keys_to_write, shows_locations
from optpy.output import Output
from optpy.script import data
from optpy.script.printing.script import write_script
from optpy.script.reading.source import read_source
from optpy.source import Source

if TYPE_CHECKING:
    from optpy.module import Module


class Script(Format, name="script"):
    """IR in Python's syntax: for people to read, and it parses back."""

    comment = "#"

    def render(self, op: ir.OpView, printing: Printing) -> bytes:
        stream = io.BytesIO()
        _write(op, stream, printing, keys=[])
        return stream.getvalue()

    def write(self, module: "Module", output: Output, printing: Printing) -> None:
        _write(module.operation, output.stream, printing, keys_to_write(module, output, printing))

    def read(self, source: Source, context: Context, dims: Mapping[str, int]) -> ir.Operation:
        return read_source(source, context)


def _write(op: ir.OpView, stream: BinaryIO, printing: Printing, keys: list[str]) -> None:
    locations = shows_locations(op, printing)
    with collection_paused():
        tree = tree_of(op, replace(printing, debuginfo=locations))
        script, entries = write_script(tree, locations, valid=not printing.generic)
        del tree  # or the collector would look through it once more
    stream.write(script.encode())
    if entries or keys:
        stream.write("".join(["\nmeta = {\n", *entries]).encode())
        data.write_entries(stream, Context.of(op.context).constants, keys)
        stream.write(b"}\n")
