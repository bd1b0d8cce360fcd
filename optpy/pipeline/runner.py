"""Executes a pipeline pass by pass, in the order and with the checks of MLIR's pass manager."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from time import perf_counter
from typing import Any

from optpy.bindings import PassManager, ir
from optpy.context import verify
from optpy.errors import Error, blame
from optpy.pass_types import AROUND_NATIVE, Pass
from optpy.pipeline.instrument import Execution, Instrument, Place, Run
from optpy.pipeline.ops import children, complaint
from optpy.pipeline.standalone import CONTEXT_MARK
from optpy.pipeline.text import nested
from optpy.pipeline.tree import ANY, MODULE, Nest, Node, Step
from optpy.rewriting.editing import edits


class PassFailure(Error):
    """A pass failed, or left invalid IR. `number` is the first execution that did, or 0."""

    number = 0


class Runner:
    """The state of one run: each step's pass object, made afresh, and the instruments' hooks."""

    def __init__(self, run: Run, instruments: list[Instrument]) -> None:
        self._run = run
        self._context = run.module.context
        self._instruments = instruments
        for instrument in instruments:
            if isinstance(instrument, type):
                raise Error(f"an instrument is an instance: write {instrument.__name__}()")
        self._python: dict[Step, Pass] = {}
        self._native: dict[Step, PassManager] = {}
        self._latest: Step | None = None
        self._fits: dict[tuple[Nest, str], bool] = {}
        self._walks: dict[Nest, list[Step | list[Nest]]] = {}
        self._should_run, self._before = map(self._hooks, ("should_run", "before"))
        self._skipped, self._after, self._failed = (
            self._hooks(name)[::-1] for name in ("skipped", "after", "failed")
        )
        # After a nest that matches nothing, MLIR verifies an op without going into the isolated
        # ops within it. The bindings have no other way to ask for that.
        self._shallow_verifier = PassManager.parse("any(optpy.nothing(cse))", self._context)

    def run(self) -> None:
        run, root = self._run, self._run.module.operation
        with self._context, ExitStack() as started:
            started.callback(self._context.handles.catch_up)
            self._prepare(_native_part(run.pipeline.anchor, run.pipeline.children))
            if any(step.python for step in run.pipeline.steps()):
                self._context.prepare_for_building()
            run.count = max((each.resume(run.module) for each in self._instruments), default=0)
            for instrument in self._instruments:
                _call(instrument.start, run)
                started.push(self._finisher(instrument))
            self._run_nest(run.pipeline, Place((root,), (root.name,)))
            for instrument in reversed(self._instruments):
                _call(instrument.review, run)
            self._context.constants.collect(root, always=bool(run.pipeline.children))

    def _finisher(self, instrument: Instrument) -> Callable[[Any, Any, Any], None]:
        return lambda kind, error, traceback: _call(instrument.finish, self._run, error)

    def _hooks(self, name: str) -> list[Callable[[Execution], Any]]:
        hooks = [getattr(instrument, name) for instrument in self._instruments]
        return [h for h in hooks if getattr(h, "__func__", None) is not getattr(Instrument, name)]

    def _prepare(self, text: str) -> None:
        """Has MLIR load the dialects that its passes need, and check them, as before a real run."""
        empty = ir.Module.create(ir.Location.unknown())
        try:
            with self._context.reporting():
                PassManager.parse(nested([MODULE], text)).run(empty.operation)
        except Error as error:
            raise PassFailure.of(error.diagnostics) from None

    def _run_nest(self, nest: Nest, place: Place) -> None:
        if nest not in self._walks:
            self._walks[nest] = nest.walks()
        for group in self._walks[nest]:
            if isinstance(group, Step):
                self._run.count += 1
                self._execute(Execution(self._run, group, place))
            else:
                self._run_within(group, place)
            if len(place.path) == 1:
                self._context.constants.collect(place.path[0])

    def _run_within(self, nests: list[Nest], place: Place) -> None:
        """Runs each nest on its ops within `place`, going on after a failure."""
        by_anchor = {nest.anchor: nest for nest in nests}
        failures: list[PassFailure] = []
        self._run.snapshots.surroundings.forget()
        for child in children(place.path[-1]):
            name = child.name
            nest = by_anchor.get(name)
            if ANY in by_anchor:
                nest = by_anchor[ANY] if self._fits_any(by_anchor[ANY], child) else None
            if nest and CONTEXT_MARK not in child.attributes:
                try:
                    self._run_nest(nest, place.within(child, name))
                except PassFailure as failure:
                    failures.append(failure)
        self._run.snapshots.surroundings.forget()
        if failures:
            failures[0].diagnostics = [d for failure in failures for d in failure.diagnostics]
            raise failures[0]
        if self._run.verify_each:
            try:
                with self._context.reporting():
                    self._shallow_verifier.run(place.path[-1])
            except Error as error:
                raise self._failure_around(error, nests, place) from None

    def _failure_around(self, error: Error, nests: list[Nest], place: Place) -> PassFailure:
        passes = ",".join(map(str, nests))
        failure = PassFailure.of(error.diagnostics)
        failure.note(f"'{passes}' left invalid IR around the ops that it ran on")
        if self._latest:
            execution = Execution(self._run, self._latest, place)
            execution.error, execution.replay = failure, nested(place.anchors, passes)
            self._run.snapshots.set_aside(())
            self._run.snapshots.verified = False
            for hook in self._failed:
                _call(hook, execution)
        return failure

    def _fits_any(self, nest: Nest, op: ir.Operation) -> bool:
        if (nest, op.name) not in self._fits:
            self._fits[nest, op.name] = self._can_run_on(nest, op)
        return self._fits[nest, op.name]

    def _can_run_on(self, nest: Nest, op: ir.Operation) -> bool:
        steps = [child for child in nest.children if isinstance(child, Step)]
        if not op.has_trait(ir.IsIsolatedFromAboveTrait):
            return False
        if any(step.anchor not in (ANY, op.name) for step in steps):
            return False
        try:  # a native pass may ask for an interface, which only MLIR can check
            self._prepare(_native_part(op.name, steps))
        except Error:
            return False
        return True

    def _execute(self, execution: Execution) -> None:
        refused = self._should_run and False in [_call(ask, execution) for ask in self._should_run]
        if refused and not execution.step.required:
            execution.skipped, execution.changed = True, False
            for hook in self._skipped:
                _call(hook, execution)
            return
        for hook in self._before:
            _call(hook, execution)
        snapshots, self._latest = self._run.snapshots, execution.step
        earlier = snapshots.set_aside(execution.path)
        if earlier and earlier[-1].op == execution.op:
            execution._before = earlier[-1]
        execution._begun, start = True, perf_counter()
        try:
            self._apply(execution)
        except Error as error:
            execution.error = failure = self._failure(error, execution)
        execution.seconds = perf_counter() - start
        if execution.error:
            snapshots.verified = False
            snapshots.successor(execution._before)
            for hook in self._failed:
                _call(hook, execution)
            raise failure
        snapshots.verified = self._run.verify_each
        if execution._before and (after := snapshots.successor(execution._before)):
            execution.changed = after.text != execution.before.text
            if not execution.changed:
                snapshots.restore(earlier)
        for hook in self._after:
            _call(hook, execution)

    def _apply(self, execution: Execution) -> None:
        step, op = execution.step, execution.op
        around = None if step.python else AROUND_NATIVE.get(step.name)
        if not (step.python or around):
            self._run_native(step, op)
            return
        if step.anchor not in (ANY, op.name):
            raise Error(f"pass '{step.name}' runs on '{step.anchor}', not on '{op.name}'", at=op)
        location = op.location
        try:
            with location, self._context.reporting(), edits(execution.path):
                if around:
                    hits = self._run.statistics.setdefault(step, Counter())
                    before = hits.total()
                    around(op.opview, lambda: self._run_native(step, op), hits)
                    touched = hits.total() != before
                else:
                    self._context.handles.catch_up()
                    touched = self._instance(step).run(op.opview) is not False
        except BrokenPipeError:
            raise
        except (Exception, SystemExit) as exception:
            error = blame(exception, f"pass '{step.name}'", location)
            raise error from error.__cause__
        if touched and self._run.verify_each:
            verify(op)

    def _instance(self, step: Step) -> Pass:
        if step.python and step not in self._python:
            self._python[step] = step.python.from_text(step.options)
            self._run.statistics[step] = self._python[step].statistics
        return self._python[step]

    def _run_native(self, step: Step, op: ir.Operation) -> None:
        manager = self._native.get(step)
        if manager is None:
            manager = self._native[step] = PassManager.parse(nested([ANY], str(step)))
            manager.enable_verifier(self._run.verify_each)
        self._context.handles.expose(op)
        try:
            with self._context.reporting():
                manager.run(op)
        finally:
            if self._instruments:
                self._context.handles.catch_up()

    def _failure(self, error: Error, execution: Execution) -> PassFailure:
        verdict = "left invalid IR" if complaint(execution.op) == error.message else "failed"
        failure = PassFailure.of(error.diagnostics)
        failure.note(f"{execution} {verdict}")
        failure.number = execution.number
        failure.__cause__, failure.__traceback__ = error.__cause__, error.__traceback__
        return failure


def _call(hook: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return hook(*arguments)
    except (Error, BrokenPipeError):
        raise
    except Exception as exception:
        raise blame(exception, f"instrument '{hook.__qualname__}'") from exception


def _native_part(anchor: str, nodes: Sequence[Node]) -> str:
    parts = [
        _native_part(child.anchor, child.children) if isinstance(child, Nest) else str(child)
        for child in nodes
        if isinstance(child, Nest) or not child.python
    ]
    inner = ",".join(filter(None, parts))
    return inner and nested([anchor], inner)  # MLIR cannot parse an empty nest
