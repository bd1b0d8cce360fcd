"""Turns a finding into an error that says all that is known, and into a reproducer."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from optpy import Error
from optpy.bindings import ir
from optpy.instruments.reproducer import Recipe, write_reproducer
from optpy.pipeline.ops import symbol_of
from optpy.pipeline.standalone import CONTEXT_MARK
from optpy.pipeline.text import nested
from optpy.pipeline.tree import MODULE
from optpy.runtime.check.history import Finding
from optpy.runtime.check.layers import first_divergence
from optpy.runtime.npz import save_arrays

_MOST_NAMED = 6


class CheckFailure(Error):
    """A pass changed what the program computes."""

    number = 0  # of the execution
    pass_name = ""
    function = ""  # the one that was run
    layers: Sequence[str] = ()  # of the first op that differs, if layers could be matched
    is_mismatch = True  # or else the code failed, crashed or did not end
    reproducer: Path | None = None


def describe(finding: Finding, source: str | None) -> CheckFailure:
    """The error, after a look for the layer at fault, which also goes into the verdict."""
    *others, guilty = finding.suspects
    verdict, reference = finding.verdict, finding.reference
    culprit = guilty.label + (", or an unchecked pass before it," if others else "")
    failure = CheckFailure(f"{culprit} broke @{finding.function}: {verdict.summary}", at=source)
    failure.number, failure.pass_name, failure.function = (
        guilty.number,
        guilty.name,
        finding.function,
    )
    failure.is_mismatch = "output" in verdict.details
    if others:
        listed = _listed([f"'{change.name}' (number {change.number})" for change in others])
        failure.note(f"the results were last right before {listed}, which could not be checked")
    if failure.is_mismatch and finding.interpreted:
        versions = finding.interpreted, finding.bad
        found = first_divergence(*versions, verdict.sample, reference.tolerance, reference.limit)
        if found:
            failure.layers = verdict.details["layers"] = found.layers
            first, *fused = (f"'{layer}'" for layer in found.layers)
            company = f", which is one op with {_listed(fused)}" if fused else ""
            failure.note(f"the first layer that differs is {first}{company}")
            if found.lost:
                failure.note(f"it was fed by {_listed(list(map(repr, found.lost)))}, now gone")
    return failure


def add_reproducer(
    failure: CheckFailure, finding: Finding, path: Path, flags: Sequence[str]
) -> None:
    """Writes the last right version with the passes that break it, and the inputs beside it."""
    module, suspects = finding.good.parcel.open(), finding.suspects
    if all(change.symbol for change in suspects):
        changed = {change.symbol for change in suspects}
        for op in module.body:
            if symbol_of(op.operation) not in changed:
                op.attributes[CONTEXT_MARK] = ir.UnitAttr.get(module.context)
    # A step that ran on several functions is replayed on them all at once.
    pipelines = {change.step: change.pipeline for change in suspects}.values()
    inputs = path.with_name(f"{path.name.removesuffix('.mlir')}.npz")
    try:
        write_reproducer(path, module, Recipe(nested([MODULE], ",".join(pipelines))))
        save_arrays(inputs, finding.verdict.sample)
    except Error as error:
        failure.note(f"there is no reproducer in '{path}': {error.message}")
        return
    failure.reproducer = path
    suspects[-1].note["reproducer"] = str(path)
    command = [str(path), "--run-reproducer", "--check-each", f"--inputs={inputs}", *flags]
    if finding.good.entry != "main":
        command.append(f"--entry={finding.good.entry}")
    failure.note(f"reproducer written; to repeat this, run: opt-py {shlex.join(command)}")
    failure.note("to shrink it, give opt-py-reduce the same arguments")


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
