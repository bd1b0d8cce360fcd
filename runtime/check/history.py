"""The versions that one function goes through, and the search for the first wrong one."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from optpy.pipeline import Execution
from optpy.pipeline.text import nested
from optpy.pipeline.tree import MODULE
from optpy.runtime.check.executable import Unrunnable
from optpy.runtime.check.programs import Program
from optpy.runtime.check.reference import Reference, Settings, Status, Verdict
from optpy.runtime.check.trials import NoValidInputs
from optpy.terminal import show_status

NOT_RUN = "bisection did not run this step"


class Change:
    """An execution that changed the IR, as it is remembered once that IR is gone."""

    def __init__(self, execution: Execution) -> None:
        self.number, self.name, self.label = execution.number, execution.step.name, str(execution)
        self.step = execution.step
        # A `Program` has no nested modules.
        inner = [op for op in execution.path[1:] if op.name != MODULE]
        self.pipeline = nested([op.name for op in inner], str(execution.step))
        self.symbol = execution.symbol if len(inner) == 1 else ""
        self.note: dict[str, Any] = execution.notes.setdefault("check", {})
        self.verdicts: dict[str, Verdict] = {}

    def write_note(self) -> None:
        """Sums up the verdicts on the functions that it affects."""
        status: Status = "unchecked"
        summary = "no function that can be run uses what it changed"
        order = ["failed", "unchecked", "passed"]
        if self.verdicts:
            function, worst = min(self.verdicts.items(), key=lambda v: order.index(v[1].status))
            alike = sum(verdict.status == worst.status for verdict in self.verdicts.values())
            more = f" (and {alike - 1} more)" if alike > 1 else ""
            status, summary = worst.status, f"@{function}{more}: {worst.summary}"
            if layers := worst.details.get("layers"):
                summary += f"; the first layer that differs is {layers[0]!r}"
            summary = NOT_RUN if worst.summary == NOT_RUN else summary
        functions = {
            function: {"status": verdict.status, "summary": verdict.summary, **verdict.details}
            for function, verdict in self.verdicts.items()
        }
        self.note.update(status=status, summary=summary.partition("\n")[0], functions=functions)


@dataclass
class Version:
    """`changes` begins with the one that made it, if any did. The rest left it as it was."""

    program: Program | None
    changes: list[Change] = field(default_factory=list)
    verdict: Verdict | None = None


class Finding(NamedTuple):
    """A wrong version, and the last that was right."""

    function: str
    reference: Reference
    good: Program
    interpreted: Program | None  # the last right one that shows its layers' results
    bad: Program
    verdict: Verdict
    suspects: list[Change]  # from `good` to `bad`; all but the last could not be checked


class History:
    """The versions of a function since the last one that is known to be right."""

    def __init__(self, function: str, original: Program | None, settings: Settings) -> None:
        self._function, self._settings = function, settings
        self._original = self._latest = Version(original)
        self._versions = [self._original]
        self._reference: Reference | None = None
        self._interpreted: Program | None = None
        self._hopeless: Verdict | None = None
        self._obstacle = ""  # why the first version could not be run

    @property
    def program(self) -> Program | None:
        return self._latest.program

    @property
    def has_changed(self) -> bool:
        return bool(self._latest.changes)

    def add(self, change: Change, program: Program | None) -> None:
        if program != self.program:
            self._versions.append(version := Version(program))
            self._latest = version
        self._latest.changes.append(change)
        change.verdicts[self._function] = self._latest.verdict or Verdict("unchecked", NOT_RUN)

    def establish(self) -> None:
        """Takes as the reference the first version that can be run. Until then it drops them."""
        while self._versions and not self._reference:
            version = self._versions[0]
            self._record(version, self._hopeless or self._try_as_reference(version))
            if not self._reference:
                del self._versions[0]

    def search(self) -> Finding | None:
        """Judges the latest version and, if it is wrong, as few others as show which was first."""
        self.establish()
        if not (reference := self._reference):
            return None
        versions, good, bad = self._versions, 0, None
        unknown = [at for at, version in enumerate(versions) if not version.verdict]
        while unknown:
            probe = unknown.pop(-1 if bad is None else len(unknown) // 2)
            verdict = self._judge(versions[probe], reference)
            if verdict.status == "passed":
                good, unknown = probe, [at for at in unknown if at > probe]
            elif verdict.status == "failed":
                bad, failure, unknown = probe, verdict, [at for at in unknown if at < probe]
        if bad is None:
            del versions[:good]
            return None
        for later in versions[bad + 1 :]:  # a probe that failed there only carried the fault on
            self._record(later, Verdict("unchecked", "the program was wrong before this step"))
        right, wrong = versions[good].program, versions[bad].program
        assert right and wrong
        suspects = [version.changes[0] for version in versions[good + 1 : bad + 1]]
        return Finding(
            self._function, reference, right, self._interpreted, wrong, failure, suspects
        )

    def _try_as_reference(self, version: Version) -> Verdict:
        if not version.program:
            return _GONE
        self._announce(version)
        try:
            self._reference = Reference(version.program, self._settings)
        except Unrunnable as reason:
            self._obstacle = self._obstacle or str(reason)
            return Verdict("unchecked", str(reason))
        except NoValidInputs as reason:
            self._hopeless = Verdict("unchecked", str(reason))
            return self._hopeless
        self._interpreted = version.program if self._reference.is_interpreted else None
        if version is not self._original:
            summary = "it is the reference, since nothing earlier can be run"
            return Verdict("unchecked", f"{summary}: {self._obstacle or _GONE.summary}")
        return Verdict("passed", "its code is that of the input")

    def _judge(self, version: Version, reference: Reference) -> Verdict:
        self._announce(version)
        verdict = reference.judge(version.program) if version.program else _GONE
        if verdict.status == "passed" and verdict.is_interpreted:
            self._interpreted = version.program
        self._record(version, verdict)
        return verdict

    def _record(self, version: Version, verdict: Verdict) -> None:
        version.verdict = verdict
        for change in version.changes:
            change.verdicts[self._function] = verdict
        show_status("")

    def _announce(self, version: Version) -> None:
        when = (
            "as it was given" if version is self._original else f"after {version.changes[0].label}"
        )
        show_status(f"running @{self._function} {when}")


_GONE = Verdict("unchecked", "the function is gone")
