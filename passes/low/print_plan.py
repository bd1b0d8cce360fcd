"""`--print-memory-plan`."""

import sys
from typing import TextIO

from optpy.bindings import ir
from optpy.dialects import low
from optpy.passes.low.plan import PlanMemory, memory_plan
from optpy.passes.pipelines import Level, level_of, lower
from optpy.pipeline import Execution, Instrument, Run


class PrintMemoryPlan(Instrument):
    """Prints each function's arena, beside its peak of live bytes, once it has been planned.

    If the pipeline plans nothing, it prints the plan that compiling the result would give.
    """

    def __init__(self, stream: TextIO | None = None) -> None:
        self._stream = stream
        self._printed = False
        self._context: object = None

    def start(self, run: Run) -> None:
        # An output format may take the module further, in a second run.
        self._repeats = self._printed and self._context is run.module.context
        self._printed, self._context = self._repeats, run.module.context

    def after(self, execution: Execution) -> None:
        if execution.step.name == PlanMemory.name and not self._repeats:
            self._print(execution.op.opview)

    def finish(self, run: Run, error: BaseException | None) -> None:
        if error or self._printed:
            return
        module = run.module
        if level_of(module) == Level.GRAPH:
            lower(module := module.clone(), Level.LOW)
        for function in module.body:
            self._print(function)
        if not self._printed:
            note = "There is no memory plan: this module has no graph and no low instructions."
            print(note, file=self._stream or sys.stderr)

    def _print(self, function: ir.OpView) -> None:
        if low.is_low(function):
            print(memory_plan(function), file=self._stream or sys.stderr)
            self._printed = True
