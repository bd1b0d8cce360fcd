"""The index of a dump directory: what it holds, reading it, and writing it as the run goes."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypeVar

from optpy.errors import Error
from optpy.output import whole_file, writing

FORMAT_VERSION = 1
SUFFIX = ".index.json"


@dataclass
class Record:
    """One execution. It is still "running" if the process died in it."""

    number: int
    name: str  # "pass" in the file
    options: str
    anchor: str  # the name of the op that it ran on
    symbol: str
    stages: list[str]  # the named pipelines that it came from, outermost first
    pipeline: str  # replays it
    status: Literal["running", "done", "skipped", "failed"] = "running"
    changed: bool | None = None
    seconds: float = 0.0
    ops_before: int | None = None
    ops_after: int | None = None
    op_counts: dict[str, int] | None = None  # by op name, after a pass that changed something
    files: dict[str, str] = field(default_factory=dict)  # by "before", "after", "failed", "diff"
    diagnostic: str | None = None
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass
class Start:
    """A module as a pipeline got it, after execution `number`. A split input has one a chunk."""

    number: int
    op_counts: dict[str, int]
    file: str | None = None
    pipeline: str | None = None  # the whole of it


@dataclass
class Index:
    """All that one input left in a dump directory."""

    path: Path
    source: str  # the input, as it was named
    identity: str  # its resolved path, or a hash of its content
    executions: list[Record] = field(default_factory=list)
    inputs: list[Start] = field(default_factory=list)
    constants: list[str] = field(default_factory=list)
    error: str | None = None  # what ended the run early

    @property
    def stem(self) -> str:
        return self.path.name.removesuffix(SUFFIX)

    def files(self) -> list[str]:
        """The names of its dumps, which stand beside the index."""
        inputs = [start.file for start in self.inputs if start.file]
        return inputs + [name for record in self.executions for name in record.files.values()]

    def pipeline_of(self, file: str) -> str | None:
        """The pipeline that a text dump of this name has in its header."""
        pipelines = [start.pipeline for start in self.inputs if start.file == file]
        pipelines += [row.pipeline for row in self.executions if file in row.files.values()]
        return pipelines[0] if pipelines else None


Row = TypeVar("Row", Record, Start, Index)


def read_index(path: str | os.PathLike[str]) -> Index:
    try:
        data = json.loads(Path(path).read_bytes())
        if data["version"] > FORMAT_VERSION:
            message = f"this index has format version {data['version']}: it needs a newer opt-py"
            raise Error(message, at=path)
        executions = [_load(Record, row | {"name": row["pass"]}) for row in data["executions"]]
        inputs = [_load(Start, row) for row in data["inputs"]]
        return _load(Index, data | {"path": Path(path), "executions": executions, "inputs": inputs})
    except OSError as error:
        raise Error(f"cannot read the index: {error.strerror}", at=path) from error
    except (ValueError, KeyError, TypeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise Error(f"this is not the index of a dump directory: {reason}", at=path) from error


def index_paths(directory: str | os.PathLike[str]) -> list[Path]:
    """The indexes in a dump directory, one for each input."""
    return sorted(Path(directory).glob(f"*{SUFFIX}"))


def readable_indexes(directory: Path) -> Iterator[Index]:
    """Those of the indexes in a directory that are whole, and of a version that is known."""
    for path in index_paths(directory):
        with suppress(Error):
            yield read_index(path)


def _load(kind: type[Row], row: dict[str, Any]) -> Row:
    return kind(**{known.name: row[known.name] for known in fields(kind) if known.name in row})


class IndexWriter:
    """Keeps an index's file valid JSON at all times. Each update rewrites only its end."""

    def __init__(self, index: Index) -> None:
        self.index = index
        head = {"version": FORMAT_VERSION, "source": index.source, "identity": index.identity}
        opening = f'{json.dumps(head)[:-1]},\n"executions": ['.encode()
        self._settled_bytes, self._settled_records = len(opening), 0
        self._ending = b""
        self._ending_of: object = None
        with whole_file(index.path) as stream:
            stream.write(opening + self._end())

    def update(self) -> None:
        """Writes the records that are new, and the latest one again."""
        records = self.index.executions
        lines = [_line(records[at], at) for at in range(self._settled_records, len(records))]
        text = b"".join(lines) + self._end()
        with writing(self.index.path), self.index.path.open("r+b") as stream:
            # Room first: if the disk is full, the file has only gained spaces.
            spare = stream.seek(0, os.SEEK_END) - self._settled_bytes - len(text)
            stream.write(b" " * -spare)
            stream.seek(self._settled_bytes)
            stream.write(text + b" " * spare)
        self._settled_bytes += sum(map(len, lines[:-1]))
        self._settled_records += len(lines[:-1])

    def _end(self) -> bytes:
        index = self.index
        latest = index.inputs and index.inputs[-1].file
        state = (len(index.inputs), latest, len(index.constants), index.error)
        if state != self._ending_of:
            inputs = [vars(start) for start in index.inputs]
            rest = {"inputs": inputs, "constants": index.constants, "error": index.error}
            self._ending, self._ending_of = f"\n],\n{json.dumps(rest)[1:]}\n".encode(), state
        return self._ending


def _line(record: Record, position: int) -> bytes:
    row = {"pass" if key == "name" else key: value for key, value in vars(record).items()}
    return (",\n" if position else "\n").encode() + json.dumps(row).encode()
