"""Dumps as files in one flat directory, with an index, which many processes can share."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from optpy.constant_store import constant_file, keys_in
from optpy.errors import Error
from optpy.formats import Format
from optpy.instruments import names
from optpy.instruments.dump_index import (
    SUFFIX,
    Index,
    IndexWriter,
    Record,
    Start,
    index_paths,
    read_index,
    readable_indexes,
)
from optpy.instruments.printing import Printer, Selection, When, banner
from optpy.instruments.reproducer import PIPELINE_COMMENT
from optpy.mlir_formats import Text
from optpy.module import Module
from optpy.output import whole_file, writing
from optpy.pipeline import Execution, Run
from optpy.pipeline.snapshot import Snapshot

# An index says what to remove on a rerun. It is not trusted to name anything but dumps.
_DUMP_NAME = re.compile(r"\d{6,}-[\w.+=-]+")
_CONSTANT_KEY = re.compile(r"[0-9a-f]+")


class DumpDirectory(Printer):
    """Writes dumps to files. With no selection: the input, and the IR after each change.

    Used again on the same module, it adds to its dumps. On a new load, it replaces them.
    """

    def __init__(self, directory: str | os.PathLike[str], **selection: Unpack[Selection]) -> None:
        super().__init__(**selection)
        self.directory = Path(directory)
        self.printing = replace(self.printing, debuginfo=True, pretty_debuginfo=False)
        self._origin: object = None

    @property
    def index(self) -> Index:
        """The index of the latest input."""
        return self._writer.index

    def resume(self, module: Module) -> int:
        continues = self._origin is _origin(module) and self.index.executions
        return self.index.executions[-1].number if continues else 0

    def start(self, run: Run) -> None:
        if self._origin is not _origin(run.module):
            with writing(self.directory, "cannot use the dump directory"):
                if self.directory.exists() and not self.directory.is_dir():
                    raise Error("cannot use the dump directory: it is a file", at=self.directory)
                self.directory.mkdir(parents=True, exist_ok=True)
                with _locked(self.directory):
                    self._claim(run)
            self._origin = _origin(run.module)
        counts = dict(run.snapshot().op_counts)
        self.index.inputs.append(Start(run.count, counts, pipeline=str(run.pipeline)))
        super().start(run)
        self._update()

    def skipped(self, execution: Execution) -> None:
        record = self._add_record(execution)
        record.status, record.changed = "skipped", False
        self._update()

    def before(self, execution: Execution) -> None:
        _ = execution.before.text
        self._add_record(execution).ops_before = execution.before.op_counts.total()
        super().before(execution)
        self._update()

    def after(self, execution: Execution) -> None:
        self._complete_record(execution).status = "done"
        super().after(execution)
        self._update()

    def failed(self, execution: Execution) -> None:
        record = self._complete_record(execution)
        record.status, record.diagnostic = "failed", str(execution.error)
        self.show(execution, "failed")
        self._update()

    def finish(self, run: Run, error: BaseException | None) -> None:
        if error is not None:
            self.index.error = str(error) or type(error).__name__
        try:
            if any(record.notes for record in self.index.executions):
                self._writer = IndexWriter(self.index)  # a note may come after its record
            self._update()
            self._remove_unused_constants()
        except Error:
            if error is None:  # a full disk is reported once
                raise
        super().finish(run, error)

    def show_input(self, run: Run) -> None:
        name = names.dump_name(run.count, self.index.stem, "", "", "input", self.format.extension)
        content = self._content(run, run.snapshot(), banner("At Start"), str(run.pipeline))
        with self._new_file(name, content) as name:
            self.index.inputs[-1].file = name

    def show(self, execution: Execution, when: When) -> None:
        heading, snapshot = self.banner(execution, when), self.subject(execution)
        content = self._content(execution.run, snapshot, heading, execution.replay)
        name = self._name(execution, when, self._format_for(snapshot).extension)
        with self._new_file(name, content) as name:
            self.index.executions[-1].files[when] = name
        if when == "before" and self.format.name in ("mlir", "bytecode", "script"):
            execution.saved_input = self.directory / name

    def show_diff(self, execution: Execution, diff: str) -> None:
        if "after" not in self.index.executions[-1].files:
            self.show(execution, "after")
        content = (self.banner(execution, "after") + diff).encode()
        with self._new_file(self._name(execution, "after", "diff"), content) as name:
            self.index.executions[-1].files["diff"] = name

    def add_later_dump(self, count: int, name: str, extension: str, content: bytes) -> None:
        """The input of pass `count` of a tool that takes over from the last execution."""
        record = self.index.executions[-1]
        file = names.dump_name(
            record.number + count, self.index.stem, "", name, "before", extension
        )
        with self._new_file(file, content) as file:
            record.files[f"later-{count}"] = file

    def _name(self, execution: Execution, when: When, extension: str) -> str:
        stem, name = self.index.stem, execution.step.name
        return names.dump_name(execution.number, stem, execution.symbol, name, when, extension)

    def _content(self, run: Run, snapshot: Snapshot, heading: str, pipeline: str) -> bytes:
        self.store_constants(run, snapshot)
        format = self._format_for(snapshot)
        lines = [heading.rstrip(), PIPELINE_COMMENT + " ".join(pipeline.splitlines())]
        lead = "" if format.comment == "//" else f"{format.comment} "
        header = "".join(f"{lead}{line}\n" for line in lines) if format.comment else ""
        return header.encode() + snapshot.standalone(format, self.printing)

    def _format_for(self, snapshot: Snapshot) -> Format:
        """Invalid IR cannot be read back, so it is never written in a binary format."""
        return Text() if self.format.binary and not snapshot.valid else self.format

    def store_constants(self, run: Run, snapshot: Snapshot) -> None:
        store = run.module.context.constants
        used = keys_in(snapshot.text) if store.arrays else []
        if new := [key for key in used if key not in self._stored and key in store.arrays]:
            # Listed first, so that another input's rerun does not take them for unused.
            self._stored.update(new)
            self.index.constants += new
            self._update()
        for key in new:
            if not (file := constant_file(self.directory, key)).exists():
                with whole_file(file) as stream:
                    np.save(stream, store[key])

    @contextmanager
    def _new_file(self, name: str, content: bytes) -> Iterator[str]:
        """Writes a dump. The block enters its name in the index."""
        with _locked(self.directory):
            # Stems `a` and `a-b` can spell the same name, and so can two inputs of one run.
            indexes = readable_indexes(self.directory)
            if (self.directory / name).exists() and any(name in index.files() for index in indexes):
                base, ending = name.rsplit("-", 1)
                identity = f"{self.index.identity}{len(self.index.inputs)}{base}"
                room = names.LONGEST_NAME - len(f"-before{Path(name).suffix}")
                name = f"{names.hashed(base, identity, room)}-{ending}"
            with whole_file(self.directory / name) as stream:
                stream.write(content)
            yield name
            self._writer.update()

    def _claim(self, run: Run) -> None:
        """Finds this input's stem, removes its earlier dumps, and begins its index."""
        module, source = run.module, run.module.source and run.module.source.whole
        if source and source.path and source.path.is_file():
            identity = str(source.path.resolve())
        else:
            identity = names.digest(source.data if source else run.snapshot().text, digits=32)
        plain = names.safe_start(module.name, names.LONGEST_STEM)
        apart = names.hashed(module.name, identity, names.LONGEST_STEM)
        taken = {path.name.lower(): path for path in index_paths(self.directory)}
        earlier = None
        for stem in (apart, plain):
            with suppress(Error, KeyError):
                if (index := read_index(taken[f"{stem}{SUFFIX}".lower()])).identity == identity:
                    earlier = index
        stem = earlier.stem if earlier else apart if f"{plain}{SUFFIX}".lower() in taken else plain
        for name in filter(_DUMP_NAME.fullmatch, earlier.files() if earlier else []):
            (self.directory / name).unlink(missing_ok=True)
        self._inherited = set(filter(_CONSTANT_KEY.fullmatch, earlier.constants if earlier else []))
        self._stored: set[str] = set()
        path = self.directory / f"{stem}{SUFFIX}"
        self._writer = IndexWriter(Index(path, source.name if source else module.name, identity))

    def _remove_unused_constants(self) -> None:
        """Those of an earlier run stay until now, since most are wanted again."""
        if stale := self._inherited - self._stored:
            with writing(self.directory), _locked(self.directory):
                in_use = (index.constants for index in readable_indexes(self.directory))
                for key in stale.difference(*in_use):
                    constant_file(self.directory, key).unlink(missing_ok=True)
        self._inherited = set()

    def _add_record(self, execution: Execution) -> Record:
        step = execution.step
        record = Record(
            execution.number,
            step.name,
            step.options,
            execution.op.name,
            execution.symbol,
            list(step.stages),
            execution.replay,
            notes=execution.notes,
        )
        self.index.executions.append(record)
        return record

    def _complete_record(self, execution: Execution) -> Record:
        record, counts = self.index.executions[-1], execution.after.op_counts
        record.changed = record.changed or execution.changed
        record.seconds += round(execution.seconds, 6)
        record.ops_after = counts.total()
        record.op_counts = None if execution.changed is False else dict(counts)
        return record

    def _update(self) -> None:
        with _locked(self.directory):
            self._writer.update()


def _origin(module: Module) -> object:
    """What the chunks of one input, and successive runs on one module, have in common."""
    return module.source.whole if module.source else module.context


@contextmanager
def _locked(directory: Path) -> Iterator[None]:
    """Keeps other processes and threads out. It leaves no file, and ends with its process."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(directory / ".lock"):
            yield
    else:
        import fcntl

        with writing(directory, "cannot use the dump directory"):
            descriptor = os.open(directory, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
