"""A module with its context and its origin, and the ways to get one."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from optpy.bindings import ir
from optpy.context import Context, verify
from optpy.errors import Error
from optpy.formats import Format, Printing, extension_of, find_format
from optpy.mlir_formats import MODEL_VERSION, Text
from optpy.output import Output
from optpy.registry import FORMATS
from optpy.source import Source

NEWEST_MODEL_VERSION = 1
# How to know a format without an extension, as in a pipe or among a download cache's blobs.
_STARTS = {
    "script": re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|# .*\n)*+script_version\b"),
    "onnx": re.compile(rb"\x08"),  # the tag of a model's first field, which starts no text
}


class Module:
    """A top-level op. It keeps alive its context and the stored constants that it refers to."""

    def __init__(
        self, op: ir.OpView | ir.Module, name: str = "module", source: Source | None = None
    ) -> None:
        self.operation: ir.Operation = op.operation
        self.context = Context.of(op.context)
        self.name = name
        self.source = source
        self._owner = op
        self.context.constants.modules.add(self)

    @classmethod
    def create(cls, name: str = "module", context: Context | None = None) -> "Module":
        """An empty module, in a new context unless one is given."""
        context = context or Context()
        context.prepare_for_building()
        return cls(context.adopt(ir.Module.create(ir.Location.unknown(context))), name)

    @property
    def body(self) -> ir.Block:
        return self.operation.regions[0].blocks[0]

    @contextmanager
    def building(self) -> Iterator[None]:
        """Within the block, builders append to this module."""
        self.context.prepare_for_building()
        with self.context, ir.Location.unknown(), ir.InsertionPoint(self.body):
            yield

    def clone(self) -> "Module":
        """A copy in the same context. The two share stored constants."""
        return Module(self.operation.clone(ip=False), self.name, self.source)

    def verify(self) -> None:
        verify(self.operation)

    def save(
        self, path: str | os.PathLike[str], format: str | Format | None = None, **options: Any
    ) -> None:
        """Writes a complete file. By default its extension picks the format, else it is MLIR."""
        if format is None:
            extension = extension_of(path)
            kinds = [Text] if extension == "mlir" else FORMATS.all().values()
            format = next((kind.name for kind in kinds if kind.extension == extension), "mlir")
        writer = find_format(format, **options)
        self.verify()
        with Output.open(path) as output:
            writer.write(self, output, Printing())

    def __reduce__(self) -> tuple[Any, ...]:
        """A module pickles with its constants, and comes back in a context of its own."""
        from optpy.parcel import Parcel

        return Parcel.open, (Parcel.of(self.operation), self.name)

    def __str__(self) -> str:
        """MLIR text, without the data of stored constants."""
        try:
            self.verify()
        except Error:
            # Custom printers may crash on invalid IR.
            return Text().render(self.operation, Printing(generic=True)).decode()
        return Text().render(self.operation, Printing()).decode()


def emit(module: Module, format: str | Format = "mlir", **options: Any) -> str | bytes:
    """What `--emit=FORMAT` writes: text, or bytes for a binary format."""
    writer, stream = find_format(format, **options), io.BytesIO()
    module.verify()
    writer.write(module, Output(stream), Printing())
    return stream.getvalue() if writer.binary else stream.getvalue().decode()


def load(
    path: str | os.PathLike[str],
    dims: Mapping[str, int] | None = None,
    context: Context | None = None,
) -> Module:
    """Reads MLIR text or bytecode, `.onnx` or `.script`. `dims` binds symbolic dimensions."""
    return read(Source.read(path), dims, context)


def parse(text: str | bytes, format: str = "mlir", context: Context | None = None) -> Module:
    """Reads a module from a string."""
    data = text.encode() if isinstance(text, str) else text
    return read(Source("<string>", data), context=context, format=format)


def read(
    source: Source,
    dims: Mapping[str, int] | None = None,
    context: Context | None = None,
    format: str | Format | None = None,
) -> Module:
    """Reads `source` in `format`, by default the one that its extension names."""
    context = Context.of(context) if context else Context()
    context.source = source
    reader = find_format(format) if format else _reader_of(source)
    if not isinstance(reader, Text):
        context.prepare_for_building()
    module = Module(reader.read(source, context, dims or {}), source.stem, source)
    # The toolkit's own attribute is checked by the op that holds it, which saves this walk.
    if any(d.types or d.attributes for d in context.python_dialects.values() if d.name != "optpy"):
        from optpy.define.parsed import check_parameters

        check_parameters(module.operation)
    version = module.operation.attributes.get(MODEL_VERSION)
    if isinstance(version, ir.IntegerAttr) and version.value > NEWEST_MODEL_VERSION:
        message = f"this module has format version {version.value}: it needs a newer opt-py"
        raise Error(message, at=source.name)
    return module


def _reader_of(source: Source) -> Format:
    extension = extension_of(source.path) if source.path else ""
    name = extension or next((x for x, start in _STARTS.items() if start.match(source.data)), "")
    kind = FORMATS.get(name) if name not in ("", "mlirbc") else None
    return (kind or Text)()
