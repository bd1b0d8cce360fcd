"""Runs a command: its work in a supervised child, and any failure as a message and status 1."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NoReturn

from optpy.supervisor import Crash, supervised
from optpy.terminal import print_diagnostic

INTERRUPTED = 130


def run_command(work: str, arguments: Sequence[str] | None = None) -> NoReturn:
    """Exits with the status that `work`, a `module:function` of the arguments, returns.

    It is given by name so that only the child pays for importing MLIR.
    """
    signal.signal(signal.SIGTERM, _leave)
    try:
        status = supervised(_call, work, list(sys.argv[1:] if arguments is None else arguments))
    except Crash as crash:
        notes = "".join(f"\nnote: {line}" for line in crash.advice.splitlines())
        print_diagnostic(f"error: {crash}{notes}")
        status = 1
    except KeyboardInterrupt:
        status = INTERRUPTED
    sys.exit(status)


def status_of(work: Callable[[list[str]], int | None], arguments: list[str]) -> int:
    """Calls `work` in this process. What it raises for the user to act on is printed."""
    from optpy.errors import Error

    try:
        status = work(arguments) or 0
        sys.stdout.flush()
        return status
    except Error as error:
        print_diagnostic(error)
    except BrokenPipeError:
        # Whoever read our output has seen enough. This keeps the last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print_diagnostic(Error(error.strerror or str(error), at=error.filename))
    except MemoryError:
        print_diagnostic(Error("out of memory"))
    return 1


def _leave(number: int, frame: object) -> NoReturn:
    """Leaving by an exception lets the supervisor stop the child and tidy up after it."""
    signal.signal(number, signal.SIG_IGN)  # `timeout` sends its signal twice
    sys.exit(128 + number)


def _call(work: str, arguments: list[str]) -> int:
    module, _, function = work.partition(":")
    gc.disable()  # importing makes many objects and no garbage
    imported = import_module(module)
    gc.freeze()
    gc.enable()
    return status_of(getattr(imported, function), arguments)
