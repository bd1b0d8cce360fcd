"""Instruments for the author of a pass: each rewrite as it happens, and a debugger on failure."""

import sys
from typing import TYPE_CHECKING, Any, TextIO

from optpy import terminal
from optpy.bindings import ir
from optpy.errors import Diagnostic
from optpy.pipeline import Execution, Instrument, Run

if TYPE_CHECKING:
    from optpy.rewriting.rules import Rule


class RewriteLog(Instrument):
    """Prints each application of a Python rule: where the rule is written, and what it did."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self._stream = stream

    def start(self, run: Run) -> None:
        run.module.context.on_rewrite = self._log

    def before(self, execution: Execution) -> None:
        self._execution = execution

    def finish(self, run: Run, error: BaseException | None) -> None:
        run.module.context.on_rewrite = None

    def _log(self, rule: "Rule", op: ir.OpView, outcome: Any) -> None:
        place = Diagnostic.at(op, "").position
        matched = f"'{op.name}' at {place}" if place else f"'{op.name}'"
        lines = [f"{rule.position}: rule '{rule.name}' on {matched}, in {self._execution}"]
        if isinstance(outcome, list | tuple):
            lines += [f"- {_one_line(op)}", *(f"+ {_definition(value)}" for value in outcome)]
        else:
            lines.append(f"{'-' if outcome.name == 'ERASE' else '+'} {_one_line(op)}")
        stream, text = self._stream or sys.stderr, "\n".join(lines)
        print(terminal.colour_diff(text) if terminal.wants_colour(stream) else text, file=stream)


def _definition(value: ir.Value) -> str:
    return str(value.get_name()) if isinstance(value.owner, ir.Block) else _one_line(value.owner)


def _one_line(op: ir.OpView) -> str:
    # Generic, because the IR is often invalid between two rewrites.
    flags = {"use_local_scope": True, "skip_regions": True, "large_elements_limit": 16}
    return str(op.get_asm(print_generic_op_form=True, **flags))


class PostMortem(Instrument):
    """Opens `pdb` where the first failing pass raised, with the IR as the pass left it."""

    _opened = False

    def failed(self, execution: Execution) -> None:
        import pdb

        if execution.error and not self._opened:
            self._opened = True
            terminal.print_diagnostic(execution.error)
            pdb.post_mortem((execution.error.__cause__ or execution.error).__traceback__)
