"""Ready-made answers to "is this module still interesting?"."""

import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import optpy
from optpy.errors import Error
from optpy.instruments.status import CrashNotes
from optpy.module import Module
from optpy.pipeline import Execution, Instrument, PassFailure, Pipeline
from optpy.pipeline.tree import Nest
from optpy.supervisor import Crash, if_killed, silence, supervised

_FIRST_LIMIT = 600.0
_FILE_MARK = re.compile(r"""(?<![^\s'"<(])\{\}(?![^\s'";|)])""")
# When our end of stdin closes, however we end, this kills all that the command has started.
_LEASH = 'exec 3<&0 </dev/null; (read _ <&3; kill -s KILL 0) & sh -c "$1" 3<&-'
# What changes in a message as the IR shrinks: sizes, types, lists and the names of values.
_INCIDENTAL = re.compile(r"<.*>|\[.*\]|\(.*\)|[%@][\w.$-]+|-?\d+")


class _Clock:
    """The time that a test may take: what was asked for, or several times the first test's."""

    def __init__(self, timeout: float | None) -> None:
        self._is_fixed = timeout is not None
        self.limit = timeout or _FIRST_LIMIT

    def calibrate(self, start: float) -> None:
        if not self._is_fixed:
            self.limit = min(10 + 5 * (time.monotonic() - start), _FIRST_LIMIT)


class CommandSucceeds:
    """Interesting if a command exits with 0 on a file that holds the module.

    A string is for the shell. The file's name replaces each `{}`, or else is added at the end.
    Its `suffix` picks the format. If the first module is not interesting, an `Error` says why.
    """

    def __init__(
        self, command: str | Sequence[str], suffix: str = ".mlir", timeout: float | None = None
    ) -> None:
        self._command = command if isinstance(command, str) else _joined(command)
        self._suffix, self._clock = suffix, _Clock(timeout)
        self._has_succeeded = False

    def __call__(self, module: Module) -> bool:
        start = time.monotonic()
        try:
            self._test(module)
        except Error:
            if self._has_succeeded:
                return False
            raise
        if not self._has_succeeded:
            self._clock.calibrate(start)
        self._has_succeeded = True
        return True

    def _test(self, module: Module) -> None:
        descriptor, name = tempfile.mkstemp(self._suffix, "opt-py-reduce-")
        os.close(descriptor)
        try:
            with if_killed(Path(name)), tempfile.TemporaryFile() as log:
                module.save(name)
                quoted = _joined([name])
                line, marks = _FILE_MARK.subn(lambda _: quoted, self._command)
                status = _run(line if marks else f"{line} {quoted}", log, self._clock.limit)
                if status != 0:
                    log.seek(max(log.seek(0, os.SEEK_END) - 2000, 0))
                    said = log.read().decode(errors="replace").strip()
                    how = f"exits with status {status}"
                    how = f"takes over {self._clock.limit:g} s" if status is None else how
                    error = Error(f"the test must succeed on the input, but it {how}")
                    raise error.note(f"it printed:\n{said}") if said else error
        finally:
            Path(name).unlink(missing_ok=True)


def _joined(words: Sequence[str]) -> str:
    if sys.platform == "win32":
        return subprocess.list2cmdline(words)
    return " ".join(word if word == "{}" else shlex.quote(word) for word in words)


def _run(line: str, log: IO[bytes], limit: float) -> int | None:
    """The exit status, or `None` if it takes too long."""
    is_posix = sys.platform != "win32"
    with subprocess.Popen(
        ["sh", "-c", _LEASH, "sh", line] if is_posix else line,
        shell=not is_posix,
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        start_new_session=True,
    ) as process:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(limit)
        process.kill()
        return None


class Symptom(NamedTuple):
    """How a pipeline goes wrong. Two are the same fault if their first three fields are equal."""

    kind: str
    pass_name: str
    gist: str
    message: str


class PipelineFails:
    """Interesting if the pipeline goes wrong as it does on the first module that it is given.

    The same pass must give the same error, crash or hang, or else miscompile. `check` has options
    for `CheckEach`. With `miscompile=True` only that counts, and with `False` it does not.
    """

    def __init__(
        self,
        pipeline: Pipeline | str,
        miscompile: bool | None = None,
        timeout: float | None = None,
        **check: Any,
    ) -> None:
        self._pipeline = str(Pipeline(pipeline) if isinstance(pipeline, str) else pipeline)
        self._miscompile, self._check, self._clock = miscompile, check, _Clock(timeout)
        self.symptom: Symptom | None = None

    def __call__(self, module: Module) -> bool:
        if self.symptom is None:
            self.symptom = self._diagnose(module)
            return True
        # The arguments change as the module shrinks, so the given inputs serve only where they fit.
        check = self._check | {"partial_inputs": True} if self._miscompile else None
        with suppress(Error):
            seen = self._observe(module, check)
            return seen is not None and seen[:3] == self.symptom[:3]
        return False

    def _diagnose(self, module: Module) -> Symptom:
        start = time.monotonic()
        symptom = None if self._miscompile else self._observe(module, None)
        if symptom:
            self._miscompile = False
        elif self._miscompile is not False:
            self._miscompile, symptom = True, self._observe(module, self._check)
        if symptom is None:
            raise Error("the pipeline runs on the input, and no result is found to change")
        self._clock.calibrate(start)
        pipeline = Pipeline(self._pipeline)
        if _end_with(pipeline.root, symptom.pass_name):
            self._pipeline = str(pipeline)
        return symptom

    def _observe(self, module: Module, check: Mapping[str, Any] | None) -> Symptom | None:
        # A check has its own limits, and waits them out on code that does not end.
        limit = self._clock.limit if check is None else self._clock.limit + _FIRST_LIMIT
        try:
            return supervised(_symptom, module, self._pipeline, check, timeout=limit)
        except Crash as crash:
            culprit = re.match(r"pass '(.*?)'", crash.activity)
            kind = "does not end" if crash.timed_out else "crashes"
            gist = "" if crash.timed_out else crash.cause
            return Symptom(kind, culprit[1] if culprit else "", gist, str(crash))


class _Culprit(Instrument):
    name = ""

    def failed(self, execution: Execution) -> None:
        self.name = self.name or execution.step.name


def _symptom(module: Module, pipeline: str, check: Mapping[str, Any] | None) -> Symptom | None:
    silence()
    culprit = _Culprit()
    instruments: list[Instrument] = [culprit, CrashNotes()]
    checker = None if check is None else optpy.CheckEach(True, stream=io.StringIO(), **check)
    if checker:
        instruments.insert(0, checker)
    try:
        Pipeline(pipeline).run(module, instruments)
    except PassFailure as failure:
        gist = _INCIDENTAL.sub("", failure.message.partition("\n")[0])
        who = f"pass '{culprit.name}'" if culprit.name else "the pipeline"
        return Symptom("fails", culprit.name, gist, f"{who} failed: {failure.message}")
    except Error as error:
        if check is None or not isinstance(error, optpy.CheckFailure):
            raise
        kind = "miscompiles" if error.is_mismatch else "breaks"
        return Symptom(kind, error.pass_name, "", error.message)
    if checker and checker.gaps:
        message = "the pipeline runs on the input, but not all of its results could be checked"
        raise Error(message, notes=checker.gaps)
    return None


def _end_with(nest: Nest, name: str) -> bool:
    """Drops all that comes after the last use of a pass, which cannot matter to its fault."""
    for position, child in reversed(list(enumerate(nest.children))):
        if _end_with(child, name) if isinstance(child, Nest) else child.name == name:
            del nest.children[position + 1 :]
            return True
    return False
