"""Dumps in the tree of folders that MLIR's `--mlir-print-ir-tree-dir` makes."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from optpy.bindings import ir
from optpy.instruments import names
from optpy.instruments.printing import Printer, Selection, When, banner
from optpy.output import whole_file, writing
from optpy.pipeline import Execution, Run
from optpy.pipeline.ops import symbol_of

_DUMP_NAME = re.compile(r"(\d+_)+[\w.+=-]+\.mlir")


class DumpTree(Printer):
    """A folder for each op, and in it `COUNTS_PASS.mlir`. It clears out an earlier run's dumps."""

    def __init__(self, directory: str | os.PathLike[str], **selection: Unpack[Selection]) -> None:
        super().__init__(**(selection | {"format": "mlir"}))
        self.directory = Path(directory)
        self._counts: dict[Path, int] = {}
        self._spellings: dict[tuple[Path, str], str] = {}
        self._cleared: set[Path] = set()

    def start(self, run: Run) -> None:
        top = self._folder(self.directory, run.module.operation)
        if top not in self._cleared:
            self._cleared.add(top)
            with writing(self.directory, "cannot use the dump directory"):
                _remove_dumps(top)
                top.mkdir(parents=True, exist_ok=True)
                if not os.access(top, os.W_OK):
                    raise PermissionError(0, "Permission denied")
        super().start(run)

    def show_input(self, run: Run) -> None:
        """MLIR's layout has no place for the input."""

    def show(self, execution: Execution, when: When) -> None:
        printing = replace(self.printing, debuginfo=self.readable(execution.run).debuginfo)
        text = self.subject(execution).alone(self.format, printing)
        self._write(execution, self.banner(execution, when).encode() + text + b"\n\n")

    def show_diff(self, execution: Execution, diff: str) -> None:
        self._write(execution, (self.banner(execution, "after") + diff).encode())

    def _write(self, execution: Execution, content: bytes) -> None:
        folders = [self.directory]
        for op in execution.path:
            folders.append(self._folder(folders[-1], op))
        *parents, own = folders[1:]
        self._counts[own] = self._counts.get(own, -1) + 1
        counts = [*(self._counts.setdefault(parent, 0) for parent in parents), self._counts[own]]
        name = "_".join([*map(str, counts), names.safe(execution.step.name, 80)])
        with writing(own):
            own.mkdir(parents=True, exist_ok=True)
        with whole_file(own / f"{name}.mlir") as stream:
            stream.write(content)

    def _folder(self, parent: Path, op: ir.Operation) -> Path:
        wanted = f"{op.name.replace('.', '_')}_{symbol_of(op) or 'no-symbol-name'}"
        name = names.safe(wanted, names.LONGEST_NAME)
        if self._spellings.setdefault((parent, name.lower()), name) != name:
            name = names.hashed(wanted, wanted, names.LONGEST_NAME)
        return parent / name


def _remove_dumps(top: Path) -> None:
    opening = banner("").partition("Dump")[0].encode()
    for folder, _, files in os.walk(top, topdown=False):
        for file in (Path(folder, name) for name in files if _DUMP_NAME.fullmatch(name)):
            with file.open("rb") as stream:
                is_dump = stream.read(len(opening)) == opening
            if is_dump:
                file.unlink()
        if not os.listdir(folder):
            os.rmdir(folder)
