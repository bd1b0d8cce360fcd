"""The dumps that an index lists, in order, and what can be read from each."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from optpy.bindings import ir
from optpy.context import Context
from optpy.errors import Error, suggestion
from optpy.formats import Printing
from optpy.instruments.dump_index import SUFFIX, Index, Record, index_paths, read_index
from optpy.mlir_formats import Text, load_dialects_used
from optpy.module import Module, read
from optpy.nesting_limit import check_nesting
from optpy.source import Source

READABLE = (".mlir", ".mlirbc", ".script")


@dataclass
class Point:
    """One dump. `record` is the execution that it stands before or after, if any.

    `follows` is the number of the latest execution before it. `chunk` counts a split input's parts.
    """

    path: Path
    when: str
    record: Record | None
    context: Context
    follows: int
    chunk: int | None

    @property
    def symbol(self) -> str:
        return self.record.symbol if self.record else ""

    @property
    def title(self) -> str:
        if self.record:
            return f"{self.when} {self.record.number} {pass_of(self.record)}"
        return f"input {self.chunk}" if self.chunk else "input"

    @property
    def stage(self) -> str:
        return stage_of(self.record) if self.record else "input"

    @cached_property
    def text(self) -> str:
        if self.path.suffix == ".mlir":
            return Source.read(self.path).utf8().decode(errors="replace").replace("\r\n", "\n")
        return Text().render(self.load().operation, Printing(debuginfo=True)).decode()

    def load(self) -> Module:
        """The IR, without the data of its constants, which nothing here shows."""
        return read(Source.read(self.path), context=self.context)

    def load_unverified(self) -> ir.OpView:
        """The IR with Python's ops left unregistered, since verifying them takes most of a load."""
        source = Source(str(self.path), self.text.encode())
        check_nesting(source.data, source)
        load_dialects_used(source.data, self.context)  # their short forms are still wanted
        bare = Context(allow_unregistered_dialects=True)
        bare.source = source
        with bare.reporting():
            return bare.adopt(ir.Module.parse(source.data, bare)).opview

    @property
    def can_be_shown(self) -> bool:
        """A script is listed by way of its IR, which a failed pass may have left invalid."""
        if self.when == "failed" and self.path.suffix == ".script":
            try:
                self.load()
            except Error:
                return False
        return self.path.suffix in READABLE


def pass_of(record: Record) -> str:
    return record.name + (f" @{record.symbol}" if record.symbol else "")


def stage_of(record: Record) -> str:
    """The innermost named pipeline that an execution came from."""
    return record.stages[-1] if record.stages else "passes"


def points_of(index: Index) -> list[Point]:
    """The dumps that show something new: a pass that changed nothing adds none."""
    found = [(start.number, 2, "input", None, start.file) for start in index.inputs]
    seen_latest = False
    starts = {start.number: bool(start.file) for start in index.inputs}
    records: list[tuple[int, int, str, Record | None, str | None]] = []
    for record in index.executions:
        seen_latest = starts.get(record.number - 1, seen_latest)
        if not seen_latest:
            records.append((record.number, 0, "before", record, record.files.get("before")))
        when = "failed" if "failed" in record.files else "after"
        if record.changed is not False or when == "failed":
            records.append((record.number, 1, when, record, record.files.get(when)))
            seen_latest = seen_latest and when in record.files
    context = Context(allow_unregistered_dialects=True)
    context.constants.lenient = True
    points, chunks = [], count(1)
    for number, _, when, owner, file in sorted([*found, *records], key=lambda entry: entry[:2]):
        chunk = next(chunks) if owner is None and len(found) > 1 else None
        if file:
            # An index is not trusted to name anything outside its folder.
            path = index.path.with_name(Path(file).name)
            points.append(Point(path, when, owner, context, number - (when == "before"), chunk))
    return [point for point in points if point.can_be_shown]


def find_index(path: str | Path, module: str | None = None) -> Index:
    """The index at `path`, or that of the input `module` in the dump directory at `path`."""
    if Path(path).is_file():
        return read_index(path)
    if not Path(path).is_dir():
        raise Error("there is no such dump directory", at=path)
    paths = {found.name.removesuffix(SUFFIX): found for found in index_paths(path)}
    if not paths:
        raise Error(f"this is not a dump directory: it has no *{SUFFIX}", at=path)
    if module is None and len(paths) > 1:
        raise Error(f"it holds several inputs: pick one with --module={'|'.join(paths)}", at=path)
    if module is not None and module not in paths:
        raise Error(f"it holds no input '{module}'{suggestion(module, paths)}", at=path)
    return read_index(paths[module or next(iter(paths))])
