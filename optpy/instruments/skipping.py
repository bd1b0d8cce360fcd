"""Instruments that keep optional passes from running."""

import sys
from collections.abc import Iterable
from typing import TextIO

from optpy.errors import Error
from optpy.pipeline import Execution, Instrument, Run
from optpy.pipeline.tree import known_passes


class BisectLimit(Instrument):
    """Skips each optional execution whose number is above `limit`, and lists them all."""

    def __init__(self, limit: int, stream: TextIO | None = None) -> None:
        self._limit = limit
        self._stream = stream

    def should_run(self, execution: Execution) -> bool:
        return self._limit < 0 or execution.number <= self._limit

    def before(self, execution: Execution) -> None:
        self._say("running", execution, " (required)" if execution.step.required else "")

    def skipped(self, execution: Execution) -> None:
        self._say("NOT running", execution, "")

    def _say(self, verdict: str, execution: Execution, reason: str) -> None:
        what = f"({execution.number}) {execution.step.name} on {execution.target}"
        print(f"BISECT: {verdict} pass {what}{reason}", file=self._stream or sys.stderr, flush=True)


class Disable(Instrument):
    """Skips these passes, and the optional passes of these named pipelines."""

    def __init__(self, passes: Iterable[str]) -> None:
        self._names = known_passes(passes)

    def start(self, run: Run) -> None:
        for step in run.pipeline.steps():
            if step.required and step.name in self._names:
                raise Error(f"'{step.name}' is a required pass, so it cannot be disabled")

    def should_run(self, execution: Execution) -> bool:
        return not execution.step.is_among(self._names)
