"""Which IR to show around passes, and showing it on a stream."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, TextIO, TypedDict, Unpack, get_args

from optpy import terminal
from optpy.bindings import ir
from optpy.errors import Diagnostic, Error, suggestion
from optpy.formats import Format, Printing, find_format
from optpy.mlir_formats import MODEL_VERSION
from optpy.pipeline import Execution, Instrument, Run
from optpy.pipeline.ops import children, symbol_of
from optpy.pipeline.snapshot import Snapshot
from optpy.pipeline.tree import known_passes

When = Literal["before", "after", "failed"]
Changes = Literal["quiet", "diff", "diff-quiet", "cdiff", "cdiff-quiet"]

# What is meant to be read gets no bulk data, unless the printing flags set their own limits.
READABLE_ELEMENTS = READABLE_RESOURCE_CHARACTERS = 1024


class Selection(TypedDict, total=False):
    """What to print, as keywords of any printer. Passes are named as in a pipeline."""

    before: bool | Iterable[str]  # all passes, or these
    after: bool | Iterable[str]
    before_numbers: Iterable[int]
    after_numbers: Iterable[int]
    changed: bool | Changes  # after each pass that changes the IR
    only_changed: bool  # narrows `after`; alone, it is for all passes
    only_failed: bool  # after any pass that fails, in place of `after`
    functions: Iterable[str]  # only executions on, or on ops that hold, these symbols
    passes: Iterable[str]  # only executions of these
    module_scope: bool  # the whole module, whichever op the pass ran on
    format: str | Format
    printing: Printing


class Printer(Instrument):
    """Decides what is printed. Subclasses say where it goes."""

    def __init__(self, **selection: Unpack[Selection]) -> None:
        if unknown := selection.keys() - Selection.__annotations__.keys():
            name = unknown.pop()
            raise TypeError(
                f"no such keyword '{name}'{suggestion(name, Selection.__annotations__)}"
            )
        self._only_changed = selection.get("only_changed", False)
        self._only_failed = selection.get("only_failed", False)
        self._before = _passes(selection.get("before", False))
        self._after = _passes(selection.get("after", False))
        self._before_numbers = frozenset(selection.get("before_numbers", ()))
        self._after_numbers = frozenset(selection.get("after_numbers", ()))
        is_chosen = any((self._before, self._after, self._before_numbers, self._after_numbers))
        if self._only_failed or (self._only_changed and not is_chosen):
            self._after = is_chosen = True
        self._passes = _passes(selection.get("passes", ())) or True
        functions = selection.get("functions", ())
        self.functions = frozenset([functions] if isinstance(functions, str) else functions)
        self._functions_seen: set[str] = set()
        self.module_scope = selection.get("module_scope", False)
        self.printing = selection.get("printing", Printing())
        self.format = find_format(selection.get("format", "mlir"))
        if type(self.format).render is Format.render:
            raise Error(f"IR cannot be dumped as '{self.format.name}'")
        changed = selection.get("changed", False)
        if changed not in (False, True, *get_args(Changes)):
            raise Error(f"'changed' is True or one of {get_args(Changes)}, not {changed!r}")
        self._changes = bool(changed) or not is_chosen
        self._verbose = self._changes and "quiet" not in str(changed)
        self._diffs = "diff" in str(changed)
        self._colours_diffs = "cdiff" in str(changed)

    def show_input(self, run: Run) -> None:
        raise NotImplementedError

    def show(self, execution: Execution, when: When) -> None:
        raise NotImplementedError

    def show_diff(self, execution: Execution, diff: str) -> None:
        raise NotImplementedError

    def show_omission(self, execution: Execution, reason: str) -> None:
        """Says why a listing of changes has nothing for this execution."""

    def start(self, run: Run) -> None:
        self._functions_seen |= {name for name, _ in self.functions_in(run.module.operation)}
        if self._verbose:
            self.show_input(run)

    def before(self, execution: Execution) -> None:
        self._admitted = _among(execution, self._passes) and self._concerns_functions(execution)
        if not self._admitted:
            return
        if self._changes or self._only_changed:
            _ = execution.before.text
        if self._diffs:
            self._old_text = self._comparable(execution.before)
        if _among(execution, self._before) or execution.number in self._before_numbers:
            self.show(execution, "before")

    def after(self, execution: Execution) -> None:
        if self._admitted:
            diff = self._diff(execution) if self._diffs and execution.changed else None
            is_change = self._changes and execution.changed and not self._diffs
            passes_over = self._only_failed or (self._only_changed and not execution.changed)
            if is_change or (self._wants_after(execution) and not passes_over):
                self.show(execution, "after")
            if diff:
                self.show_diff(execution, diff)
            elif self._verbose and not is_change:
                self.show_omission(execution, "omitted because no change")
        elif self._verbose:
            self.show_omission(execution, "filtered out")

    def failed(self, execution: Execution) -> None:
        if self._admitted and (self._changes or self._wants_after(execution)):
            self.show(execution, "failed")

    def finish(self, run: Run, error: BaseException | None) -> None:
        if error is None and self.functions and not self._functions_seen:
            names = [name for name, _ in _symbols(run.module.operation)]
            wanted = min(self.functions)
            message = f"nothing was printed: there is no '@{wanted}'{suggestion(wanted, names)}"
            terminal.print_diagnostic(Diagnostic("warning", message))

    def functions_in(self, op: ir.Operation) -> list[tuple[str, ir.Operation]]:
        """The symbols within `op` that the selection names."""
        symbols = _symbols(op) if self.functions else []
        return [(name, symbol) for name, symbol in symbols if name in self.functions]

    def subject(self, execution: Execution) -> Snapshot:
        """What to show of the IR as it is now."""
        snapshots = execution.run.snapshots
        return snapshots.of(execution.path[0] if self.module_scope else execution.op)

    def banner(self, execution: Execution, when: When) -> str:
        step = execution.step
        words = {"before": "Before {}", "after": "After {}", "failed": "After {} Failed"}[when]
        scope = ""
        if self.module_scope:
            symbol = f": @{execution.symbol}" if execution.symbol else ""
            scope = f" ('{execution.op.name}' operation{symbol})"
        return banner(f"{words.format(step.title)}: {step.spelt_out}{scope}")

    def readable(self, run: Run) -> Printing:
        """The printing flags for any op of this module, where no bulk data is wanted."""
        printing = without_bulk(self.printing)
        if printing.debuginfo is None:
            return replace(printing, debuginfo=MODEL_VERSION in run.module.operation.attributes)
        return printing

    def _wants_after(self, execution: Execution) -> bool:
        return _among(execution, self._after) or execution.number in self._after_numbers

    def _concerns_functions(self, execution: Execution) -> bool:
        if not self.functions:
            return True
        around = {symbol_of(op) for op in execution.path} & self.functions
        found = around or {name for name, _ in self.functions_in(execution.op)}
        self._functions_seen |= found
        return bool(found)

    def _comparable(self, snapshot: Snapshot) -> str:
        """The text that diffs are made of: the selected functions alone, with no locations."""
        printing = replace(without_bulk(self.printing), debuginfo=False, local_scope=True)
        format = find_format("mlir") if self.format.binary else self.format
        if self.functions and symbol_of(snapshot.op) not in self.functions:
            parts = [format.render(op.opview, printing) for _, op in self.functions_in(snapshot.op)]
            return b"\n".join(parts).decode() or snapshot.alone(format, printing).decode()
        return snapshot.alone(format, printing).decode()

    def _diff(self, execution: Execution) -> str:
        from optpy.diff import MLIR, unified
        from optpy.script.notation import SCRIPT

        notation = SCRIPT if self.format.name == "script" else MLIR
        return unified(self._old_text, self._comparable(execution.after), notation)


class PrintIR(Printer):
    """Prints IR to a text stream, by default stderr. With no selection, it prints what changes."""

    def __init__(self, stream: TextIO | None = None, **selection: Unpack[Selection]) -> None:
        super().__init__(**selection)
        self._stream = stream
        if self.format.binary:
            message = f"'{self.format.name}' dumps are binary: they need -ir-dump-directory"
            raise Error(message)

    def show_input(self, run: Run) -> None:
        self._show(banner("At Start"), run.snapshot(), run)

    def show(self, execution: Execution, when: When) -> None:
        self._show(self.banner(execution, when), self.subject(execution), execution.run)

    def show_diff(self, execution: Execution, diff: str) -> None:
        step = execution.step
        title = banner(f"After {step.title}: {step.spelt_out} on {execution.target}")
        self._write(f"{title}{diff}\n", is_diff=True)

    def show_omission(self, execution: Execution, reason: str) -> None:
        step = execution.step
        self._write(banner(f"After {step.title}: {step.name} on {execution.target} {reason}"))

    def _show(self, title: str, snapshot: Snapshot, run: Run) -> None:
        within = [] if self.module_scope else self.functions_in(snapshot.op)
        parts = [run.snapshots.of(op) for _, op in within] or [snapshot]
        texts = [part.alone(self.format, self.readable(run)).decode() for part in parts]
        self._write(title + "".join(f"{text}\n\n" for text in texts))

    def _write(self, text: str, is_diff: bool = False) -> None:
        stream = self._stream or sys.stderr
        if terminal.wants_colour(stream) or (is_diff and self._colours_diffs):
            text = terminal.colour_diff(text) if is_diff else terminal.colour_ir(text)
        stream.write(text)
        stream.flush()


class PassNumbers(Instrument):
    """Prints each execution's number, which the selectors and bisection take."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self._stream = stream

    def before(self, execution: Execution) -> None:
        line = f" Running pass {execution.number} {execution.step.name} on {execution.target}"
        print(line, file=self._stream or sys.stderr, flush=True)


def banner(words: str) -> str:
    return f"// -----// IR Dump {' '.join(words.splitlines())} //----- //\n"


def without_bulk(printing: Printing) -> Printing:
    if printing.elide_elements is None:
        printing = replace(printing, elide_elements=READABLE_ELEMENTS)
    if printing.elide_resources is None:
        printing = replace(printing, elide_resources=READABLE_RESOURCE_CHARACTERS)
    return printing


def _passes(choice: bool | Iterable[str]) -> bool | frozenset[str]:
    return choice if isinstance(choice, bool) else known_passes(choice)


def _among(execution: Execution, choice: bool | frozenset[str]) -> bool:
    return choice if isinstance(choice, bool) else execution.step.is_among(choice)


def _symbols(top: ir.Operation) -> list[tuple[str, ir.Operation]]:
    """The named ops within `top`, and within the modules that it holds."""
    found, pending = [], [top]
    for holder in pending:
        if holder.has_trait(ir.NoTerminatorTrait):
            pending += children(holder)
        if holder is not top and (name := symbol_of(holder)):
            found.append((name, holder))
    return found
