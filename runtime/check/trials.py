"""Finds inputs on which a function is well defined, by running it on them."""

from collections.abc import Mapping
from math import prod
from typing import Any, TypeAlias

import numpy as np

from optpy import Error
from optpy.arrays import Array
from optpy.runtime.check.comparing import Tolerance
from optpy.runtime.check.executable import Executable, Unrunnable
from optpy.runtime.check.programs import Program
from optpy.runtime.check.running import Broke, Ran, run
from optpy.runtime.check.samples import Sample, samples, takes_any_integer
from optpy.runtime.inputs import accept

Trial: TypeAlias = tuple[list[Sample], Ran]

# With more bytes of constants and inputs than this, one sample tells enough and costs enough.
_MOST_BYTES_FOR_MANY_SAMPLES = 1 << 20
# In seconds. A run that is over the short limit is dropped if another sample has done without it.
_SHORT_LIMIT, _LONG_LIMIT = 1.0, 60.0


class NoValidInputs(Exception):
    """The original program can be compiled, but gives no results to rely on."""


class Trials:
    """Runs of the original program."""

    def __init__(self, program: Program, tolerance: Tolerance, timeout: float | None) -> None:
        self._program, self._tolerance = program, tolerance
        self._limit = timeout or _LONG_LIMIT
        self._gave_up_waiting = False
        try:
            self._executable = Executable(program)
        except Error as error:
            raise NoValidInputs(f"the original is faulty: {error.message}") from None

    def given(self, inputs: Mapping[str, Any]) -> Trial:
        ports = self._executable.inputs
        sample = {port.name: x for port, x in zip(ports, accept(ports, inputs), strict=True)}
        try:
            return [sample], run(self._program, [sample], self._limit)
        except Broke as broke:
            entry = self._program.entry
            raise Error(f"on the given inputs, the original @{entry} {broke.how}") from None

    def made_up(self, seed: int, preferred: Mapping[str, Array]) -> Trial:
        ports = self._executable.inputs
        wide = takes_any_integer(self._executable.function)
        drawn = samples(ports, self._executable.index_limits(), seed, preferred, wide)
        if not ports:
            return self._well_defined([next(drawn)])
        size = sum(array.nbytes for array in self._program.parcel.constants.values())
        size += sum(abs(prod(port.shape)) * port.dtype.itemsize for port in ports)
        if size <= _MOST_BYTES_FOR_MANY_SAMPLES:
            return self._well_defined(list(drawn))
        with_nan, refusals = [], []
        for sample in drawn:
            try:
                trial = self._well_defined([sample])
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

    def _well_defined(self, drawn: list[Sample]) -> Trial:
        """Plain code must also stay within its memrefs, and give the same results twice."""
        if not self._executable.is_plain:
            return self._survivors(drawn, guarded=False)
        try:
            drawn, first = self._survivors(drawn, guarded=True)
        except Unrunnable:
            drawn, first = self._survivors(drawn, guarded=False)
        earlier = dict(zip(map(id, drawn), first.outputs, strict=True))
        drawn, ran = self._survivors(drawn, guarded=False)
        for sample, outputs in zip(drawn, ran.outputs, strict=True):
            for label, _, one, other in earlier[id(sample)].paired_with(outputs, sample):
                if one.shape != other.shape or self._tolerance.compare(one, other):
                    raise NoValidInputs(f"in the original, {label} changes from run to run")
        return drawn, ran

    def _survivors(self, drawn: list[Sample], guarded: bool) -> Trial:
        """The samples on which the program ends normally."""
        limit = min(self._limit, _SHORT_LIMIT) if len(drawn) > 1 else self._limit
        slow: list[Sample] = []
        failures: list[Broke] = []
        while drawn:
            try:
                return drawn, run(self._program, drawn, limit, guarded)
            except Broke as broke:
                failures.append(broke)
                slow += [drawn[broke.sample]] * broke.timed_out
                drawn = drawn[: broke.sample] + drawn[broke.sample + 1 :]
        if slow and limit < self._limit:
            return self._survivors(slow[:1], guarded)
        self._gave_up_waiting = bool(slow)
        problem = f"on made-up inputs, the original {failures[0].how}"
        raise NoValidInputs(f"{problem}; give valid ones with --inputs")
