"""The instrument that checks results."""

import os
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, TextIO

from optpy import Error, Execution, Instrument, Run
from optpy.instruments.names import LONGEST_STEM, safe_start
from optpy.passes.entry import find_entry, functions_of
from optpy.runtime.check.comparing import Tolerance
from optpy.runtime.check.failure import add_reproducer, describe
from optpy.runtime.check.history import NOT_RUN, Change, History
from optpy.runtime.check.programs import Catalog, Symbol
from optpy.runtime.check.reference import Settings
from optpy.runtime.engine import RENAMED_FROM
from optpy.runtime.npz import load_arrays


class CheckEach(Instrument):
    """Runs the public functions after each pass that changes them, and compares their results with
    the input's. A difference, a crash or a hang raises a `CheckFailure` that names the pass.
    If the IR changed and nothing at all could be compared, that is an `Error`.

    With `bisect` it runs the final IR, and earlier IR only to find the pass if that is wrong.
    `entry` names the one function to check. `inputs`, arrays or an `.npz` file, are for that one or
    the main one. With `partial_inputs` they need not fit it: seeded ones make up for them.
    `timeout` is the processor time that a run may take. `reproducer` is a file, or a directory for
    one, and the command that is shown for it ends in `flags`. The summary goes to `stream`.
    """

    def __init__(
        self,
        bisect: bool = False,
        *,
        inputs: Mapping[str, Any] | str | os.PathLike[str] | None = None,
        partial_inputs: bool = False,
        entry: str | None = None,
        rtol: float | None = None,
        atol: float = 0.0,
        seed: int = 0,
        timeout: float | None = None,
        reproducer: str | os.PathLike[str] | None = None,
        flags: Sequence[str] = (),
        stream: TextIO | None = None,
    ) -> None:
        file = None
        if isinstance(inputs, str | os.PathLike):
            file, inputs = os.fspath(inputs), load_arrays(inputs)
        self._inputs, preferred = (None, inputs or {}) if partial_inputs else (inputs, {})
        self._settings = Settings(Tolerance(rtol, atol), seed, timeout, None, preferred, file)
        self._bisect, self._entry, self._flags, self._stream = bisect, entry, flags, stream
        self._reproducer = None if reproducer is None else Path(reproducer)
        self._changes: list[Change] = []

    @property
    def results(self) -> dict[int, dict[str, Any]]:
        """By number, the note on each execution of the latest run that changed the IR."""
        return {change.number: change.note for change in self._changes}

    @property
    def gaps(self) -> list[str]:
        """Sentences that say which executions of the latest run went unchecked, and why."""
        gaps = []
        unchecked = [change for change in self._changes if change.note["status"] == "unchecked"]
        for reason, group in groupby(unchecked, lambda change: change.note["summary"]):
            first, *rest = group
            if reason != NOT_RUN:
                more = f" and {len(rest)} more, up to {rest[-1].label}," if rest else ""
                gaps.append(f"{first.label}{more} went unchecked: {reason}")
        return gaps

    def start(self, run: Run) -> None:
        self._changes = []
        self._catalog = catalog = Catalog(run.module.operation)
        fed = None
        if self._entry or self._inputs is not None:
            chosen = find_entry(run.module, self._entry and _name_now(run, self._entry)).operation
            fed = catalog.add_entry(chosen, alone=bool(self._entry))
        self._histories: dict[Symbol, History] = {}
        for entry, name in catalog.entries.items():
            settings = replace(self._settings, inputs=self._inputs if entry == fed else None)
            function = "::".join([*entry.scope, name])
            self._histories[entry] = History(function, catalog.program(entry), settings)
        if fed and self._inputs is not None:
            self._histories[fed].establish()  # inputs that do not fit are refused before any pass

    def before(self, execution: Execution) -> None:
        _ = execution.before.text  # so that the runner says whether the pass changed it

    def after(self, execution: Execution) -> None:
        if not execution.changed:
            return
        self._changes.append(change := Change(execution))
        programs = {x: self._catalog.program(x) for x in self._catalog.update(execution.path)}
        affected = [x for x, program in programs.items() if program != self._histories[x].program]
        # A pass that has only dropped dead functions, say, is as right as what it was given.
        affected = affected or list(programs)
        for entry in affected:
            self._histories[entry].add(change, programs[entry])
        if self._bisect:
            change.write_note()
        else:
            self._search(execution.run, affected, [change])

    def failed(self, execution: Execution) -> None:
        # The pass may only have tripped over what an earlier one got wrong.
        self._search_all(execution.run)

    def review(self, run: Run) -> None:
        self._search_all(run)
        verdicts = [verdict for change in self._changes for verdict in change.verdicts.values()]
        if self._changes and all(verdict.status == "unchecked" for verdict in verdicts):
            source = run.module.source
            message = "the passes changed the IR, but no results could be compared"
            raise Error(message, source and source.name, self.gaps)
        self._summarise()

    def _search_all(self, run: Run) -> None:
        if self._bisect:
            changed = [entry for entry, history in self._histories.items() if history.has_changed]
            self._search(run, changed, self._changes)

    def finish(self, run: Run, error: BaseException | None) -> None:
        self._histories = {}  # they hold the constants of many versions

    def _search(self, run: Run, entries: list[Symbol], changes: list[Change]) -> None:
        findings = filter(None, [self._histories[entry].search() for entry in entries])
        finding = min(findings, key=lambda finding: finding.suspects[-1].number, default=None)
        source = run.module.source
        failure = finding and describe(finding, source.name if source else None)
        for change in changes:
            change.write_note()
        if finding and failure:
            if path := self._reproducer:
                name = f"{safe_start(run.module.name, LONGEST_STEM)}-reproducer.mlir"
                add_reproducer(
                    failure, finding, path / name if path.is_dir() else path, self._flags
                )
            raise failure

    def _summarise(self) -> None:
        stream = self._stream or sys.stderr
        for gap in self.gaps:
            print(f"warning: {gap}", file=stream)
        counts = Counter(
            "not run" if change.note["summary"] == NOT_RUN else change.note["status"]
            for change in self._changes
        )
        kinds = ["passed", "unchecked", *["not run"] * self._bisect]
        total = len(self._changes)
        tally = ", ".join(f"{counts[kind]} {kind}" for kind in kinds)
        print(f"check-each: {total} pass{'es' * (total != 1)} changed the IR: {tally}", file=stream)


def _name_now(run: Run, name: str) -> str:
    """A compile for the JIT begins by renaming functions that are named like the C library's."""
    for current, function in functions_of(run.module).items():
        if getattr(function.attributes.get(RENAMED_FROM), "value", None) == name:
            return current
    return name
