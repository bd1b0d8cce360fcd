"""Runs a program in a child process, where it can crash or hang and do no harm."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from optpy import Error
from optpy.runtime.check.executable import Executable, Outputs, Unrunnable
from optpy.runtime.check.guards import Guarding
from optpy.runtime.check.programs import Program
from optpy.runtime.check.samples import Sample
from optpy.supervisor import Crash, doing, silence, supervised

# For all of a child's work, by the clock. A run's own limit is in processor time, so that a busy
# machine does not make a right program look endless.
LONGEST_WAIT = 3600.0
# Sifting ends once so many samples have passed, or after so many seconds of running.
_ENOUGH_SAMPLES, _ENOUGH_SECONDS = 96, 4.0


class Broke(Exception):
    """The program failed, crashed or did not end on the sample of this number."""

    def __init__(self, sample: int, how: str, timed_out: bool = False) -> None:
        super().__init__(sample, how, timed_out)
        self.sample, self.how, self.timed_out = sample, how, timed_out


class Ran(NamedTuple):
    outputs: dict[int, Outputs]  # by the number of the sample
    failures: list[Broke]  # that were sifted out
    seconds: float  # of the longest run
    is_interpreted: bool


def run(
    program: Program,
    samples: Sequence[Sample],
    limit: float,
    guarding: Guarding,
    sift: bool = False,
) -> Ran:
    """The outputs for each sample, each within `limit` seconds. Raises `Broke` or `Unrunnable`.

    With `sift`, it leaves out the samples that fail without ending the child, which may be all.
    """
    try:
        wait = LONGEST_WAIT + limit * len(samples)
        return supervised(_run_here, program, samples, limit, guarding, sift, timeout=wait)
    except Crash as crash:
        if not crash.activity.isdigit():
            raise Unrunnable(str(crash)) from None
        how = crash.advice or crash.cause
        raise Broke(int(crash.activity), how, bool(crash.advice) or crash.timed_out) from None


def _run_here(
    program: Program, samples: Sequence[Sample], limit: float, guarding: Guarding, sift: bool
) -> Ran:
    silence()
    doing("compiling it")
    with _breaking(0):
        executable = Executable(program)
        executable.prepare(guarding)
    outputs, failures, times = {}, [], [0.0]
    for number, sample in enumerate(samples):
        try:
            with _breaking(number), time_limit(limit, str(number)) as elapsed:
                outputs[number] = executable.run(sample)
        except Broke as broke:
            if not sift:
                raise
            failures.append(broke)
        times.append(elapsed())
        if sift and outputs and (len(outputs) == _ENOUGH_SAMPLES or sum(times) > _ENOUGH_SECONDS):
            break
    return Ran(outputs, failures, max(times), executable.is_interpreted)


@contextmanager
def _breaking(sample: int) -> Iterator[None]:
    try:
        yield
    except Error as error:
        layers = error.diagnostics[0].layers
        where = f" in layer '{layers[0]}'" if layers else ""
        raise Broke(sample, f"failed{where}: {error.message}") from None
    except (ValueError, MemoryError) as error:  # as on reading a memref whose sizes are nonsense
        raise Broke(sample, f"failed: {error}") from None


@contextmanager
def time_limit(seconds: float, activity: str = "") -> Iterator[Callable[[], float]]:
    """Ends the process if the block takes more processor time. Compiled code frees the GIL."""
    start, done = time.process_time(), threading.Event()

    def elapsed() -> float:
        return time.process_time() - start

    def watch() -> None:
        while not done.wait(0.05):
            if elapsed() > seconds:
                doing(activity, f"did not end within {seconds:.3g} s")
                os._exit(1)

    doing(activity)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield elapsed
    finally:
        done.set()
