"""What a function did before the passes, and whether a later version of it still does that."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, Literal

from optpy import Error
from optpy.arrays import Array
from optpy.errors import blame
from optpy.runtime.check import running
from optpy.runtime.check.comparing import Difference, Tolerance, scale_of
from optpy.runtime.check.executable import Outputs, Unrunnable
from optpy.runtime.check.guards import Guarding
from optpy.runtime.check.programs import Program
from optpy.runtime.check.running import Broke, Ran
from optpy.runtime.check.samples import Sample
from optpy.runtime.check.trials import NoValidInputs, Trials

Status = Literal["passed", "failed", "unchecked"]

_LEAST_LIMIT = 10.0
# Plain loops can be this much slower than the BLAS that the interpreter calls.
_SLOWDOWN = 200


@dataclass
class Verdict:
    """`details` are plain data. `sample` holds the inputs on which it failed."""

    status: Status
    summary: str
    details: dict[str, Any] = field(default_factory=dict)
    sample: Sample = field(default_factory=dict)
    is_interpreted: bool = False


@dataclass(frozen=True)
class Settings:
    """`inputs` are the only ones to run on. `preferred` stand in made-up samples where they fit."""

    tolerance: Tolerance
    seed: int
    timeout: float | None
    inputs: Mapping[str, Any] | None
    preferred: Mapping[str, Array]
    inputs_file: str | None


class Reference:
    """The original's inputs and outputs. Making it raises `Unrunnable` or `NoValidInputs`."""

    def __init__(self, program: Program, settings: Settings) -> None:
        self._is_public = program.is_public
        self.tolerance = settings.tolerance.for_program(program.parcel.text)
        trials = Trials(program, self.tolerance, settings.timeout)
        if settings.inputs is None:
            self._samples, ran = trials.made_up(settings.seed, settings.preferred)
        else:
            try:
                self._samples, ran = trials.given(settings.inputs)
            except Error as error:
                raise blame(error, "checking", settings.inputs_file) from None
        self._outputs, self.is_interpreted = list(ran.outputs.values()), ran.is_interpreted
        self._has_bounds = trials.is_guarded
        self.limit = settings.timeout or _LEAST_LIMIT + _SLOWDOWN * ran.seconds
        # Over all samples, since a scalar that happens to be near zero has no scale of its own.
        rows = [outputs.arrays() for outputs in self._outputs]
        self._scales = [scale_of(column) for column in zip(*rows, strict=True)]
        if not self._scales and not any(outputs.printed for outputs in self._outputs):
            raise NoValidInputs("it has no result, memref argument, global or text to compare")

    def judge(self, program: Program) -> Verdict:
        if self._is_public and not program.is_public:
            return Verdict("unchecked", "it is no longer public, so passes may specialise it")
        try:
            ran = self._run(program)
            verdicts = map(self._mismatch, self._samples, self._outputs, ran.outputs.values())
            verdict = next(filter(None, verdicts), None)
        except Unrunnable as reason:
            return Verdict("unchecked", str(reason))
        except Broke as broke:
            details = {"timed_out": broke.timed_out}
            return Verdict(
                "failed", f"running it {broke.how}", details, self._samples[broke.sample]
            )
        count = len(self._samples)
        verdict = verdict or Verdict(
            "passed", f"same results on {count} input set{'s' * (count > 1)}"
        )
        verdict.is_interpreted = ran.is_interpreted
        return verdict

    def _run(self, program: Program) -> Ran:
        if self._has_bounds:
            with suppress(Unrunnable):  # MLIR cannot add its checks to every op
                return running.run(program, self._samples, self.limit, Guarding.BOUNDS)
        return running.run(program, self._samples, self.limit, Guarding.ASSERTIONS)

    def _mismatch(self, sample: Sample, expected: Outputs, actual: Outputs) -> Verdict | None:
        pairs = expected.paired_with(actual, sample)
        for (label, name, wanted, got), scale in zip(pairs, self._scales, strict=True):
            if wanted.shape != got.shape:
                summary = f"{label} has shape {list(got.shape)}, not {list(wanted.shape)}"
                return Verdict("failed", summary, {"output": name}, sample)
            if difference := self.tolerance.compare(wanted, got, scale):
                return Verdict(
                    "failed", f"{label} {difference}", _details(name, difference), sample
                )
        if expected.printed is None or actual.printed is None:
            return None
        line = self.tolerance.compare_text(expected.printed, actual.printed)
        return Verdict("failed", line, {"output": "stdout"}, sample) if line else None


def _details(output: str, difference: Difference) -> dict[str, Any]:
    def plain(number: float) -> float | str:
        return number if isfinite(number) else str(number)  # JSON has no NaN

    return {
        "output": output,
        "largest_error": plain(difference.absolute),
        "relative_error": plain(difference.relative),
        "tolerance": difference.tolerance,
        "wrong": difference.wrong,
        "elements": difference.elements,
    }
