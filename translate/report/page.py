"""The report: one HTML page that holds its own data, styles and code."""

import base64
import gzip
import hashlib
import html
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from typing import Any

from optpy.errors import Error
from optpy.generic.tree import collection_paused
from optpy.instruments.dump_directory import DumpDirectory
from optpy.instruments.dump_index import Index, Record, index_paths
from optpy.output import Output
from optpy.pipeline import Instrument, Run
from optpy.pipeline.snapshot import Snapshot
from optpy.supervisor import after_death, if_killed
from optpy.terminal import show_status
from optpy.translate.report.drawings import drawing
from optpy.translate.report.history import Change, History
from optpy.translate.report.listing import MLIR, SCRIPT, Syntax
from optpy.translate.report.points import Point, find_index, points_of, stage_of

SCRIPTS = ("model.js", "code.js", "views.js", "app.js")


def write_report(
    dumps: str | os.PathLike[str], path: str | os.PathLike[str], module: str | None = None
) -> None:
    """Writes the page for a dump directory. `module` picks one of several inputs in it."""
    with Output.open(path) as output:
        output.stream.write(page(find_index(Path(dumps), module)).encode())


@contextmanager
def reporting(path: str | os.PathLike[str]) -> Iterator[Instrument]:
    """Gives an instrument, and writes the page of what it saw when the block ends, or fails.

    Under the supervisor, the page is also written if the process crashes or is stopped.
    """
    failure: Exception | None = None
    with (
        Output.open(path) as output,
        TemporaryDirectory(prefix="opt-py-report-") as folder,
        if_killed(Path(folder)),
    ):
        try:
            with after_death(partial(_write_what_is_left, folder, path)):
                yield (dumps := _DumpsWithoutData(folder))
        except (Error, OSError) as error:
            failure = error
        if failure and not index_paths(folder):
            raise failure
        empty = Index(Path(folder, "empty"), "no passes", "")
        output.stream.write(page(dumps.index if index_paths(folder) else empty).encode())
    if failure:
        raise failure


def _write_what_is_left(folder: str, path: str | os.PathLike[str]) -> None:
    if indexes := index_paths(folder):
        write_report(max(indexes, key=os.path.getmtime), path)


class _DumpsWithoutData(DumpDirectory):
    def store_constants(self, run: Run, snapshot: Snapshot) -> None:
        pass


def page(index: Index) -> str:
    assets = files(__package__)
    code = "\n".join(assets.joinpath(name).read_text("utf-8") for name in SCRIPTS)
    with collection_paused():
        contents = _contents(index)
    data = json.dumps(contents, separators=(",", ":"), allow_nan=False).encode()
    return Template(assets.joinpath("page.html").read_text("utf-8")).substitute(
        title=html.escape(Path(index.source).name),
        style=assets.joinpath("page.css").read_text("utf-8"),
        code=code,
        code_hash=base64.b64encode(hashlib.sha256(code.encode()).digest()).decode(),
        # As base64, nothing that a user named can be taken for markup.
        data=base64.b64encode(gzip.compress(data, 1, mtime=0)).decode(),
    )


class _Listings:
    """The history of a run in one format, with each version of a unit written once."""

    def __init__(self, syntax: Syntax, layer_sets: dict[tuple[str, ...], int]) -> None:
        self.history = History(syntax)
        self.data: dict[str, list[Any]] = {"units": [], "splices": []}
        self._layer_sets = layer_sets
        self._numbers: dict[int, tuple[int, object]] = {}  # by identity, so it keeps the object

    def add(self, text: str, symbol: str) -> Change:
        change, units, sets = self.history.add(text, symbol), self.data["units"], self._layer_sets
        for version in change.added:
            if id(version) not in self._numbers:
                self._numbers[id(version)] = len(units), version
                key, lines = version.unit
                layers = [sets.setdefault(line.layers, len(sets)) for line in lines]
                units.append([key, "\n".join(line.text for line in lines), version.ids, layers])
        added = [self._numbers[id(version)][0] for version in change.added]
        self.data["splices"].append([change.start, len(change.removed), added])
        return change


def _contents(index: Index) -> dict[str, Any]:
    points, layer_sets = points_of(index), dict[tuple[str, ...], int]()
    mlir, script = _Listings(MLIR, layer_sets), _Listings(SCRIPT, layer_sets)
    touched = defaultdict(set)
    described = []
    ends = [*(one.stage != other.stage for one, other in pairwise(points)), True][: len(points)]
    with drawing(points, ends) as drawings:
        for at, point in enumerate(points):
            for _, line in mlir.add(point.text, point.symbol).layer_lines():
                for name in line.layers:
                    touched[name].add(at)
        for point, is_end, drawn in zip(points, ends, drawings, strict=True):
            show_status(f"report: {point.title}")
            if "script" in drawn:
                script.add(drawn.pop("script"), point.symbol)
            else:
                script.data["splices"].append([0, 0, []])
            described.append(_point(point) | {"ends": is_end} | drawn)
    show_status("")
    return {
        "source": index.source,
        "error": index.error,
        "executions": [_execution(record) for record in index.executions],
        "points": described,
        "listings": {"mlir": mlir.data, "script": script.data},
        "layerSets": list(layer_sets),
        "layers": sorted((name, sorted(where)) for name, where in touched.items()),
    }


def _point(point: Point) -> dict[str, Any]:
    shown = {name: getattr(point, name) for name in ("title", "when", "stage", "follows")}
    return shown | {"number": point.record.number if point.record else None}


def _execution(record: Record) -> dict[str, Any]:
    shown = "number name options symbol status changed seconds ops_before ops_after diagnostic"
    check = record.notes.get("check")
    return {name: getattr(record, name) for name in shown.split()} | {
        "stage": stage_of(record),
        "check": check and {"status": check["status"], "summary": check["summary"]},
    }
