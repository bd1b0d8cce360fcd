"""MLIR's own formats: text and bytecode."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from optpy import constant_embedding as embedding
from optpy.bindings import ir
from optpy.constant_store import keys_in, keys_of
from optpy.context import Context, is_native_dialect, verify
from optpy.errors import Diagnostic, Error, Position
from optpy.formats import Format, Printing
from optpy.nesting_limit import check_nesting
from optpy.op_text import printed
from optpy.output import Output
from optpy.registry import DIALECTS
from optpy.source import BYTECODE_MAGIC, Source

if TYPE_CHECKING:
    from optpy.module import Module

MODEL_VERSION = "optpy.model_version"

# One pattern for each sigil: `re` skips to a literal first character far faster than to a set.
_DIALECT_USES = [re.compile(sigil + rb"([A-Za-z_]\w*)\.") for sigil in (b'"', b"!", b"#")]
_UNNAMED_SOURCE = re.compile(rb'"-"(?=:\d)(?<!\\"-")')


class Text(Format, name="mlir"):
    """MLIR text."""

    comment = "//"

    def render(self, op: ir.OpView, printing: Printing) -> bytes:
        debuginfo = shows_locations(op, printing)
        text = printed(
            op,
            assume_verified=True,
            enable_debug_info=debuginfo,
            pretty_debug_info=printing.pretty_debuginfo,
            print_generic_op_form=printing.generic,
            use_local_scope=printing.local_scope,
            use_name_loc_as_prefix=printing.name_loc_as_prefix,
            skip_regions=printing.skip_regions,
            large_elements_limit=printing.elide_elements,
            large_resource_limit=printing.elide_resources,
        )
        source = Context.of(op.context).source
        if debuginfo and source:
            # The bindings call every source "-" that they do not read from a file themselves.
            name = str(ir.StringAttr.get(source.name, op.context)).encode()
            text = _UNNAMED_SOURCE.sub(lambda _: name, text) if b'"-":' in text else text
        return text

    def write(self, module: "Module", output: Output, printing: Printing) -> None:
        op, store = module.operation, module.context.constants
        keys = keys_to_write(module, output, printing)
        if not keys:
            output.stream.write(self.render(op, printing))
            return
        # Parsing the table would claim the resources' names in this context, so it goes in as text.
        marker = op.attributes[embedding.TABLE] = ir.StringAttr.get(keys[0], op.context)
        try:
            text = self.render(op, printing)
        finally:
            del op.attributes[embedding.TABLE]
        entry = f"{embedding.TABLE} = ".encode()
        table = embedding.table_text(store, keys)
        output.stream.write(text.replace(entry + str(marker).encode(), entry + table, 1))
        embedding.write_blobs(output.stream, store, keys)

    def read(self, source: Source, context: Context, dims: Mapping[str, int]) -> ir.Operation:
        data = source.data
        if not source.is_bytecode:
            data = embedding.cut_blobs(source.utf8(), context.constants, source.name)
            check_nesting(data, source)
        # The data inside bytecode can be had only after parsing, which verifies.
        data_inside = source.is_bytecode and embedding.TABLE.encode() in data
        store = context.constants
        lenient, store.lenient = store.lenient, store.lenient or data_inside
        store.restore_beside(keys_in(data), source.path, source.name)
        try:
            op = self.parse(data, context, source)
        finally:
            store.lenient = lenient
        embedding.detach_table(op, store, source.name)
        if data_inside:
            verify(op)
        return op

    def parse(self, data: bytes, context: Context, source: Source) -> ir.Operation:
        """The top-level op in `data`, which is `source` less the data of stored constants."""
        on_disk = data is source.whole.data and source.path and source.path.is_file()
        source.data = data
        return parse_module(data, context, source.name if on_disk else None)


class Bytecode(Text, name="bytecode", extension="mlirbc", binary=True):
    """MLIR bytecode."""

    comment = ""
    version: int | None = None

    def render(self, op: ir.OpView, printing: Printing) -> bytes:
        stream = io.BytesIO()
        self._encode(op, stream)
        return stream.getvalue()

    def write(self, module: "Module", output: Output, printing: Printing) -> None:
        op, store = module.operation, module.context.constants
        if keys := keys_of(op) if store.arrays else []:
            scratch = Context(module.context.allow_unregistered_dialects)
            scratch.constants = store
            op = parse_module(self.render(op, printing), scratch)
            embedding.attach_table(op, store, keys)
        self._encode(op, output.stream)

    def _encode(self, op: ir.OpView, stream: BinaryIO) -> None:
        with Context.of(op.context).reporting():
            try:
                op.write_bytecode(stream, self.version)
            except ValueError as refusal:  # its reason came as a diagnostic
                raise ir.MLIRError(str(refusal)) from None


def shows_locations(op: ir.OpView, printing: Printing) -> bool:
    """An imported model's text has its locations, unless they are turned off."""
    return MODEL_VERSION in op.attributes if printing.debuginfo is None else printing.debuginfo


def keys_to_write(module: "Module", output: Output, printing: Printing) -> list[str]:
    """The stored constants whose data goes into a text. A terminal gets none."""
    elided = printing.elide_resources is not None or output.stream.isatty()
    return keys_of(module.operation) if module.context.constants.arrays and not elided else []


def parse_module(data: bytes, context: Context, file: str | None = None) -> ir.Operation:
    """Parses and verifies text or bytecode. `file`, which holds the same data, names locations."""
    if file is None and data.startswith(BYTECODE_MAGIC):
        # Resources in bytecode must be aligned in memory, which they are only if read from a file.
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            Path(file := f"{folder}/input.mlirbc").write_bytes(data)
            try:
                return parse_module(data, context, file)
            except Error as error:
                first = error.diagnostics[0]
                if first.position and first.position.file == file and context.source:
                    error.diagnostics[0] = first._replace(position=Position(context.source.name))
                raise
    load_dialects_used(data, context)
    try:
        with context.reporting():
            parsed = ir.Module.parseFile(file, context) if file else ir.Module.parse(data, context)
    except Error as error:
        from optpy.define.parsed import explained

        first = error.diagnostics[0]
        if first.position is None and not first.layers and context.python_dialects:
            first = _error_without_python_dialects(data, context) or first
        error.diagnostics[0] = explained(first)
        raise
    return context.adopt(parsed)


def _error_without_python_dialects(data: bytes, context: Context) -> Diagnostic | None:
    """Custom syntax for a Python op fails without a word, unless MLIR does not know the op."""
    bare = Context(allow_unregistered_dialects=True)
    bare.source = context.source
    try:
        with bare.reporting():
            ir.Module.parse(data, bare)
    except Error as error:
        return error.diagnostics[0]
    return None


def load_dialects_used(data: bytes, context: Context) -> None:
    """Loads the Python dialects that text or bytecode names. MLIR loads its own as it parses."""
    if data.startswith(BYTECODE_MAGIC):
        names = [name for name in DIALECTS.names() if f"{name}\0".encode() in data]
    else:
        names = sorted({name.decode() for use in _DIALECT_USES for name in set(use.findall(data))})
    for name in names:
        if not is_native_dialect(name) and (dialect := DIALECTS.get(name)):
            dialect.load(context)
