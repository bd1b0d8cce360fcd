"""The bytes of one input, and where they came from."""

import codecs
import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from optpy.errors import Error, Position

BYTECODE_MAGIC = b"ML\xefR"


@dataclass
class Source:
    """An input. `name` is what messages call it; `path` is `None` for a pipe or a string."""

    name: str
    data: bytes
    path: Path | None = None
    part_of: "Source | None" = None
    start: tuple[int, int] = (0, 0)  # the line and column that MLIR gives an implicit module

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Source":
        """Reads a file, or standard input for `-`."""
        name = os.fspath(path)
        try:
            data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        except OSError as error:
            raise Error(f"cannot read the file: {error.strerror}", at=name) from error
        source = cls("<stdin>", data) if name == "-" else cls(name, data, Path(name))
        if data.startswith(b"version https://git-lfs"):
            raise Error("this is a Git LFS pointer, not the file: run 'git lfs pull'", source.name)
        return source

    def part(self, data: bytes, start: tuple[int, int] | None = None) -> "Source":
        """A source with the same origin and lines, but only some of the data, such as a chunk."""
        return Source(self.name, data, self.path, self.whole, start or self.start)

    @property
    def whole(self) -> "Source":
        return self.part_of or self

    @property
    def stem(self) -> str:
        return self.path.stem if self.path else self.name.strip("<>")

    @property
    def is_bytecode(self) -> bool:
        return self.data.startswith(BYTECODE_MAGIC)

    def utf8(self) -> bytes:
        """The data of a text input, without a byte-order mark."""
        is_padded = b"\0\0\0\0" in (self.data[0:8:2], self.data[1:8:2]) and any(self.data[:8])
        if is_padded or self.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise Error("the file is UTF-16 text: save it as UTF-8", at=self.name)
        return self.data.removeprefix(codecs.BOM_UTF8)

    def position(self, line: int, byte_column: int) -> Position:
        """The place that MLIR means by this line and column, with the line's text."""
        line, byte_column = (line, byte_column) if line else self.start
        lines = self.whole._lines
        if not 0 < line <= len(lines):
            return Position(self.name, line, byte_column)
        text = lines[line - 1].rstrip(b"\r")
        column = byte_column and len(text[: byte_column - 1].decode(errors="replace")) + 1
        return Position(self.name, line, column, text.decode(errors="replace"))

    def position_of(self, offset: int) -> Position:
        """The place of that byte of `utf8()`."""
        data = self.utf8()
        line, start = data.count(b"\n", 0, offset) + 1, data.rfind(b"\n", 0, offset) + 1
        return self.position(line, offset - start + 1)

    @cached_property
    def _lines(self) -> list[bytes]:
        return [] if self.is_bytecode else self.utf8().split(b"\n")
