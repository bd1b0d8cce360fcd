"""Finds inputs on which a function is well defined, by running it on them."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from optpy import Error
from optpy.arrays import Array
from optpy.ports import accept
from optpy.runtime.check.comparing import Tolerance
from optpy.runtime.check.executable import Executable, Outputs, Unrunnable
from optpy.runtime.check.guards import Guarding
from optpy.runtime.check.programs import Program
from optpy.runtime.check.running import Broke, Ran, run
from optpy.runtime.check.samples import LEAST_SIZE, Sample, Sampler

Trial: TypeAlias = tuple[list[Sample], Ran]

# With more bytes of constants and inputs than this, one sample tells enough and costs enough.
_MOST_BYTES_FOR_MANY_SAMPLES = 1 << 20
# A check holds several copies of a sample, and must not be what exhausts the memory.
_MOST_MADE_UP_BYTES = 1 << 29
# In seconds. A run that is over the short limit is dropped if another sample has done without it.
_SHORT_LIMIT, _LONG_LIMIT = 1.0, 60.0
# Each crash or hang costs a compilation, so after these the samples before it have to do.
_MOST_RESTARTS = 8


class NoValidInputs(Exception):
    """The original program can be compiled, but gives no results to rely on."""


class Trials:
    """Runs of the original program. `is_guarded` says that the samples keep within its bounds."""

    def __init__(self, program: Program, tolerance: Tolerance, timeout: float | None) -> None:
        self._program, self._tolerance = program, tolerance
        self._limit = timeout or _LONG_LIMIT
        self._gave_up_waiting = False
        self.is_guarded = True
        try:
            self._executable = Executable(program)
        except Error as error:
            raise NoValidInputs(f"the original is faulty: {error.message}") from None

    def given(self, inputs: Mapping[str, Any]) -> Trial:
        ports, program = self._executable.inputs, self._program
        sample = {port.name: x for port, x in zip(ports, accept(ports, inputs), strict=True)}
        try:
            ran = run(program, [sample], self._limit, Guarding.ASSERTIONS)
        except Broke as broke:
            raise Error(f"on the given inputs, the original @{program.entry} {broke.how}") from None
        try:
            if self._executable.is_plain:
                run(program, [sample], self._limit, Guarding.EVERYTHING)
        except (Broke, Unrunnable):
            self.is_guarded = False
        return [sample], ran

    def made_up(self, seed: int, preferred: Mapping[str, Array]) -> Trial:
        executable = self._executable
        sampler = Sampler(executable.inputs, executable.index_limits(), seed, preferred)
        if (size := sampler.bytes_at(LEAST_SIZE)) > _MOST_MADE_UP_BYTES:
            raise NoValidInputs(f"its inputs take {size >> 20:,} MiB; give them with --inputs")
        if size + _bytes(self._program.parcel.constants) > _MOST_BYTES_FOR_MANY_SAMPLES:
            return self._best_one(sampler.alike())
        bolder = _affordable(sampler.mixed(executable.function)) if executable.is_plain else []
        if executable.function.operation.name == "func.func":  # LLVM's types have no bounds
            bolder += _affordable(sampler.resized())
        return self._well_defined(list(sampler.alike()), bolder)

    def _best_one(self, drawn: Iterable[Sample]) -> Trial:
        with_nan, refusals = [], []
        for sample in drawn:
            try:
                trial = self._well_defined([sample], [])
            except NoValidInputs as refusal:
                refusals.append(refusal)
                if self._gave_up_waiting:
                    break
                continue
            if not any(np.isnan(array).any() for array in trial[1].outputs[0].arrays()):
                return trial
            with_nan.append(trial)  # a last resort, since NaN hides faults
        if with_nan:
            return with_nan[0]
        raise refusals[0]

    def _well_defined(self, drawn: list[Sample], bolder: list[Sample]) -> Trial:
        """Plain code must satisfy the guards, which `bolder` rely on, and do the same without."""
        if not self._executable.is_plain:
            return self._survivors(drawn + bolder, Guarding.ASSERTIONS)
        try:
            drawn, first = self._survivors(drawn + bolder, Guarding.EVERYTHING)
        except Unrunnable:
            self.is_guarded = False
            drawn, first = self._survivors(drawn, Guarding.ASSERTIONS)
        earlier = dict(zip(map(id, drawn), first.outputs.values(), strict=True))
        drawn, ran = self._survivors(drawn, Guarding.ASSERTIONS)
        changes = {n: self._change(x, earlier[id(x)], ran.outputs[n]) for n, x in enumerate(drawn)}
        steady = [number for number, change in changes.items() if not change]
        if 2 * len(steady) <= len(drawn):  # the rest may have agreed by chance
            change = next(filter(None, changes.values()))
            raise NoValidInputs(f"in the original, {change} changes from run to run")
        return _only(steady, drawn, ran)

    def _change(self, sample: Sample, one: Outputs, other: Outputs) -> str | None:
        for label, _, old, new in one.paired_with(other, sample):
            if old.shape != new.shape or self._tolerance.compare(old, new):
                return label
        is_same = not self._tolerance.compare_text(one.printed or "", other.printed or "")
        return None if is_same else "the printed text"

    def _survivors(self, drawn: list[Sample], guarding: Guarding) -> Trial:
        """The samples on which the program ends normally."""
        limit = min(self._limit, _SHORT_LIMIT) if len(drawn) > 1 else self._limit
        slow: list[Sample] = []
        failures: list[Broke] = []
        while drawn:
            try:
                ran = run(self._program, drawn, limit, guarding, sift=True)
            except Broke as broke:
                failures.append(broke)
                slow += [drawn[broke.sample]] * broke.timed_out
                rest = drawn[broke.sample + 1 :] if len(failures) <= _MOST_RESTARTS else []
                drawn = drawn[: broke.sample] + rest
                continue
            if ran.outputs:
                return _only(list(ran.outputs), drawn, ran)
            drawn, failures = [], ran.failures + failures
        if slow and limit < self._limit:
            return self._survivors(slow[:1], guarding)
        self._gave_up_waiting = bool(slow)
        problem = f"on made-up inputs, the original {failures[0].how}"
        raise NoValidInputs(f"{problem}; give valid ones with --inputs")


def _only(numbers: list[int], drawn: list[Sample], ran: Ran) -> Trial:
    outputs = dict(enumerate(ran.outputs[number] for number in numbers))
    return [drawn[number] for number in numbers], ran._replace(outputs=outputs)


def _bytes(arrays: Mapping[str, Array]) -> int:
    return sum(array.nbytes for array in arrays.values())


def _affordable(drawn: Iterable[Sample]) -> list[Sample]:
    taken, room = [], 4 * _MOST_BYTES_FOR_MANY_SAMPLES
    for sample in drawn:
        if (room := room - _bytes(sample)) < 0:
            break
        taken.append(sample)
    return taken
