"""The base of every format that a module can be written in or read from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from optpy.bindings import ir
from optpy.context import Context
from optpy.errors import Error, suggestion
from optpy.options import Configurable
from optpy.output import Output
from optpy.registry import FORMATS
from optpy.source import Source

if TYPE_CHECKING:
    from optpy.module import Module


@dataclass(frozen=True)
class Printing:
    """MLIR's printing flags. An imported model carries locations unless `debuginfo` is False."""

    debuginfo: bool | None = None
    pretty_debuginfo: bool = False
    generic: bool = False
    local_scope: bool = False
    name_loc_as_prefix: bool = False
    skip_regions: bool = False
    elide_elements: int | None = None
    elide_resources: int | None = None


class Format(Configurable):
    """A way to write IR, and perhaps to read it. Its fields are its options; `name=` registers it.

    Files whose extension is the format's name are read with it, and `-o` writes them with it.
    """

    name: ClassVar[str] = ""
    extension: ClassVar[str] = ""
    binary: ClassVar[bool] = False
    comment: ClassVar[str] = ""  # what starts a line comment, if a file may begin with one

    def __init_subclass__(
        cls, name: str | None = None, extension: str | None = None, binary: bool = False
    ) -> None:
        super().__init_subclass__()
        if name is not None:
            cls.name, cls.extension, cls.binary = name, extension or name, binary
            FORMATS.add(name, cls)

    def render(self, op: ir.OpView, printing: Printing) -> bytes:
        """One op, without the data of stored constants. A format that has this can be dumped."""
        raise Error(f"IR cannot be dumped as '{self.name}'")

    def missing_stages(self, module: "Module") -> str:
        """The pipeline that `write` would first run on a copy. A command runs it, to be watched."""
        return ""

    def write(self, module: "Module", output: Output, printing: Printing) -> None:
        """The whole module, complete."""
        output.stream.write(self.render(module.operation, printing))

    def read(self, source: Source, context: Context, dims: Mapping[str, int]) -> ir.Operation:
        """The verified top-level op in `source`, with symbolic dimensions bound by `dims`."""
        raise Error(f"the '{self.name}' format can be written but not read", at=source.name)


def extension_of(path: str | os.PathLike[str]) -> str:
    return Path(path).suffix.lower().lstrip(".")


def find_format(text: "str | Format", **options: Any) -> Format:
    """The format that `dot` or `dot{title=x}` names, with further options by keyword."""
    if isinstance(text, Format):
        return text
    name, _, rest = text.partition("{")
    kind = FORMATS.get(name)
    if kind is None:
        known = FORMATS.names()
        hint = suggestion(name, known) or f"; the formats are {', '.join(known)}"
        raise Error(f"unknown format '{name}'{hint}")
    return kind(**vars(kind.from_text(rest.removesuffix("}"))) | options)
