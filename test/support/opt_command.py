"""Runs `opt-py` for tests: in this process where that will do, else as a command."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import sample_passes

from optpy.driver import opt as driver
from optpy.driver.command import status_of

COMMAND = [sys.executable, "-m", "optpy.tools.opt", f"--load={sample_passes.__file__}"]

CALLS = """\
func.func @f(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.muli %0, %1 : i32
  %3 = func.call @g(%2) : (i32) -> i32
  return %3 : i32
}
func.func @g(%a: i32) -> i32 {
  return %a : i32
}
"""


class Outcome(NamedTuple):
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()


def opt(*arguments, stdin=CALLS):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    given = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
    with patch("sys.stdin", given), redirect_stdout(out), redirect_stderr(err):
        status = status_of(driver.opt, list(map(str, arguments)))
    return Outcome(status, out.buffer.getvalue(), err.getvalue())


def refusal(*arguments, stdin=CALLS):
    """The one message with which `opt-py` refuses."""
    status, _, err = opt(*arguments, stdin=stdin)
    assert status == 1 and err.count("error: ") == 1, err
    return err


def opt_process(*arguments, stdin=CALLS, **options):
    command = [*COMMAND, *map(str, arguments)]
    run = subprocess.run(command, input=stdin.encode(), capture_output=True, timeout=120, **options)
    return Outcome(run.returncode, run.stdout, run.stderr.decode())


def listing(folder):
    return sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
    )
