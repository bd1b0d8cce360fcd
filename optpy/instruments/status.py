"""Instruments that say which pass is running: to the supervisor, and to someone at a terminal."""

import shlex
from collections.abc import Sequence
from time import perf_counter

from optpy import terminal
from optpy.module import Module
from optpy.pipeline import Execution, Instrument, Run, Step
from optpy.supervisor import doing

QUIET_SECONDS = 0.5
_LOCAL_REPRODUCER = (
    "--mlir-pass-pipeline-crash-reproducer=crash.mlir --mlir-pass-pipeline-local-reproducer"
)


class CrashNotes(Instrument):
    """Lets the supervisor name the pass that crashed, and say how to replay it. Give it last.

    `flags` are those that the replay needs. It also numbers on from one run to the next, as the
    chunks of a split input do.
    """

    reads_ir = False

    def __init__(self, flags: Sequence[str] = ()) -> None:
        self._flags = shlex.join([*flags, "--run-reproducer"])
        self._unsaved = (
            f"to replay it alone, add {_LOCAL_REPRODUCER} to this command,"
            f" then run: opt-py crash.mlir {self._flags}"
        )
        self._steps: dict[tuple[Step, tuple[str, ...]], str] = {}
        self._count = 0

    def resume(self, module: Module) -> int:
        return self._count

    def before(self, execution: Execution) -> None:
        step = execution.step, execution.anchors
        if step not in self._steps:
            self._steps[step] = f"the step is --pass-pipeline={shlex.quote(execution.replay)}\n"
        advice = self._unsaved
        if execution.saved_input:
            file = shlex.quote(str(execution.saved_input))
            advice = f"to replay it, run: opt-py {file} {self._flags}"
        doing(str(execution), self._steps[step] + advice)

    def finish(self, run: Run, error: BaseException | None) -> None:
        self._count = run.count
        doing("")


class Progress(Instrument):
    """Once work has gone on for a while, shows the running pass on a terminal's last line."""

    reads_ir = False

    def __init__(self) -> None:
        self._start = perf_counter()

    def start(self, run: Run) -> None:
        self._places = {step: at for at, step in enumerate(run.pipeline.steps(), start=1)}

    def before(self, execution: Execution) -> None:
        if (seconds := perf_counter() - self._start) > QUIET_SECONDS:
            place = f"{self._places[execution.step]}/{len(self._places)}"
            terminal.show_status(f"[{place}] {seconds:.0f} s: {execution}")

    def after(self, execution: Execution) -> None:
        terminal.show_status("")

    failed = after
