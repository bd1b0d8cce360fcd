"""The interface between the runner and whatever watches or steers it."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from optpy.bindings import ir
from optpy.errors import Error, require
from optpy.module import Module
from optpy.pipeline.ops import symbol_of
from optpy.pipeline.snapshot import Snapshot, Snapshots
from optpy.pipeline.text import nested
from optpy.pipeline.tree import Nest, Step


class Run:
    """One pipeline on one module."""

    def __init__(self, pipeline: Nest, module: Module, verify_each: bool) -> None:
        self.pipeline = pipeline
        self.module = module
        self.verify_each = verify_each
        self.count = 0  # the number of the latest execution
        self.statistics: dict[Step, Counter[str]] = {}
        self.snapshots = Snapshots(module.operation)

    def snapshot(self) -> Snapshot:
        """The whole module as it is now."""
        return self.snapshots.of(self.module.operation)


class Place(NamedTuple):
    """An op that passes run on. `path` leads down to it, and `anchors` names each op on the way."""

    path: tuple[ir.Operation, ...]
    anchors: tuple[str, ...]
    symbol: str = ""  # of a nested op that has one

    def within(self, op: ir.Operation, name: str) -> "Place":
        return Place((*self.path, op), (*self.anchors, name), symbol_of(op))


class Execution:
    """One pass on one op."""

    seconds = 0.0
    skipped = False
    changed: bool | None = None  # known only if an instrument has read `before.text`
    error: Error | None = None
    saved_input: Path | None = None  # a file on which `--run-reproducer` repeats this execution
    _before: Snapshot | None = None
    _begun = False

    def __init__(self, run: Run, step: Step, place: Place) -> None:
        self.run = run
        self.number = run.count
        self.step = step
        self.path, self.anchors, self.symbol = place
        self.op = self.path[-1]
        self.notes: dict[str, Any] = {}  # plain JSON data, which a dump directory's index keeps

    @property
    def before(self) -> Snapshot:
        """The IR that the pass was given. Later hooks see what the `before` hooks read of it."""
        if self._before is None:
            require(not self._begun, "the IR has changed since: read this in an earlier hook")
        return self._before or self.run.snapshots.of(self.op)

    @property
    def after(self) -> Snapshot:
        """The IR that the pass left, in the `after` and `failed` hooks."""
        return self.run.snapshots.of(self.op)

    @property
    def target(self) -> str:
        """The op, for messages: `func.func @main`."""
        return f"{self.anchors[-1]} @{self.symbol}" if self.symbol else self.anchors[-1]

    @cached_property
    def replay(self) -> str:
        """The pipeline that repeats this execution on `before.text`."""
        return nested(self.anchors, self.step.text)

    def __str__(self) -> str:
        return f"pass '{self.step.name}' (number {self.number}) on {self.target}"


class Instrument:
    """Hooks around each execution of a pass. Override any of them; none may change the IR.

    Hooks that come before a pass are called in the order that the instruments were given, the
    others in reverse. An exception in a hook ends the run.
    """

    # Whether it looks at the IR. If none does, a compile for running is verified only at its ends.
    reads_ir = True

    def resume(self, module: Module) -> int:
        """The number that executions on `module` count on from."""
        return 0

    def start(self, run: Run) -> None:
        """Before the first pass."""

    def should_run(self, execution: Execution) -> bool:
        """Whether the pass runs. A required pass does, whatever the answer."""
        return True

    def skipped(self, execution: Execution) -> None:
        """In place of the hooks below, when an instrument said no."""

    def before(self, execution: Execution) -> None:
        """Read `execution.before.text` here to learn later whether the pass `changed` the IR."""

    def after(self, execution: Execution) -> None:
        """The pass succeeded and its result is valid."""

    def failed(self, execution: Execution) -> None:
        """The pass failed or left invalid IR: `execution.error` says how.

        Invalid IR around the ops of a nest, such as a call of a missing function, shows only when
        the nest ends. It is laid at the last execution's door, with the op around as `op`.
        """

    def review(self, run: Run) -> None:
        """After the last pass has succeeded. An `Error` raised here still fails the run."""

    def finish(self, run: Run, error: BaseException | None) -> None:
        """After the last pass, or when `error` ends the run."""
