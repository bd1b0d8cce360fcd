"""Calls a function in a child process, so that a crash or a hang in native code becomes a message.

The child says what it is doing on a board in shared memory, which outlives it. This module imports
little, and not MLIR: the parent of a command should cost next to nothing.
"""

import atexit
import marshal
import mmap
import os
import pickle
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")

# The room that each record has on the board, and where each starts.
_ROOM = 1 << 18
_ACTIVITY, _WILL, _ERRANDS, _BOARD_SIZE = range(0, 4 * _ROOM, _ROOM)
_PR_SET_PDEATHSIG = 1
# In the name of a thread that holds no lock while it sleeps, and that a child does not count on.
FORK_SAFE = "optpy-helper"

_board: mmap.mmap | None = None
_will: dict[str, str | None] = {}
_errands: list[bytes] = []


class Crash(Exception):
    """The child died or ran out of time. `activity` and `advice` are its last words."""

    def __init__(self, cause: str, activity: str, advice: str, timed_out: bool) -> None:
        super().__init__(cause, activity, advice, timed_out)
        self.cause, self.activity, self.advice, self.timed_out = cause, activity, advice, timed_out

    def __str__(self) -> str:
        return f"{self.activity or 'the process'} {self.cause}"


def supervised(function: Callable[..., T], *args: Any, timeout: float | None = None) -> T:
    """`function(*args)` in a child process: its result, its exception, or a `Crash`.

    Where the child cannot be forked it is a new interpreter, so the function must be importable
    and the arguments must pickle. OPTPY_START_METHOD=spawn asks for that everywhere.
    """
    sys.stdout.flush()
    sys.stderr.flush()
    start = _fork if can_fork() else _spawn
    failed, value = pickle.loads(start(partial(function, *args), timeout))
    if failed:
        raise value
    result: T = value
    return result


def can_fork() -> bool:
    threading = sys.modules.get("threading")
    threads = threading.enumerate() if threading else []
    is_safe = sys.platform == "linux" and sum(FORK_SAFE not in t.name for t in threads) <= 1
    return is_safe and os.environ.get("OPTPY_START_METHOD") != "spawn"


def doing(activity: str, advice: str = "") -> None:
    """Names what a crash from now on is blamed on, and what the user can do about it."""
    _post(_ACTIVITY, (activity[:4096], advice[: _ROOM // 8]))


def silence() -> None:
    """Discards what this child writes to stdout and stderr from now on, native code included."""
    import faulthandler

    faulthandler.disable()  # it may hold a descriptor of its own
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


@contextmanager
def if_killed(temporary: Path, keep_as: Path | None = None) -> Iterator[None]:
    """Should this process die in the block, its supervisor removes the file or folder.

    After a crash, but not after an interruption, it renames it to `keep_as` instead.
    """
    key = os.path.abspath(temporary)
    _will[key] = os.path.abspath(keep_as) if keep_as else None
    _post(_WILL, _will)
    try:
        yield
    finally:
        _will.pop(key, None)
        _post(_WILL, _will)


@contextmanager
def after_death(errand: Callable[[], object]) -> Iterator[None]:
    """Should this process die in the block, its supervisor calls `errand` in another child.

    The errand must pickle. It still finds the files of `if_killed`.
    """
    _errands.append(pickled := pickle.dumps(errand))
    _post(_ERRANDS, _errands)
    try:
        yield
    finally:
        _errands.remove(pickled)
        _post(_ERRANDS, _errands)


def _post(start: int, record: Any) -> None:
    if _board is not None:
        data = marshal.dumps(record)
        _board[start : start + len(data)] = data


def _fork(call: Callable[[], Any], timeout: float | None) -> bytes:
    board = _cleared(mmap.mmap(-1, _BOARD_SIZE))
    read_end, write_end = os.pipe()
    if (child := os.fork()) == 0:
        os.close(read_end)
        _serve(call, board, write_end)
    os.close(write_end)
    deadline = None if timeout is None else time.monotonic() + timeout
    parts: list[bytes] = []
    ended = False
    try:
        while not ended:
            left = None if deadline is None else max(deadline - time.monotonic(), 0)
            if not select.select([read_end], [], [], left)[0]:
                break
            parts.append(os.read(read_end, 1 << 20))
            ended = not parts[-1]
    finally:
        os.close(read_end)
        if not ended:
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        _execute_will(board, crashed=ended and status != -signal.SIGINT)
    return _outcome(b"".join(parts), board, status if ended else None, timeout)


def _spawn(call: Callable[[], Any], timeout: float | None) -> bytes:
    import subprocess
    import tempfile
    from multiprocessing.spawn import get_preparation_data

    with tempfile.TemporaryDirectory(prefix="opt-py-") as name:
        folder = Path(name)
        setting = get_preparation_data("opt-py")
        del setting["authkey"]
        (folder / "call").write_bytes(pickle.dumps(setting) + pickle.dumps(call))
        (folder / "outcome").touch()
        (folder / "board").write_bytes(bytes(_BOARD_SIZE))
        with _cleared(_map(folder / "board")) as board:
            status = None
            try:
                with suppress(subprocess.TimeoutExpired):
                    script = f"import {__name__} as supervisor; supervisor._serve_spawned({name!r})"
                    command = [sys.executable, "-P", "-c", script]
                    status = subprocess.run(command, timeout=timeout, check=False).returncode
            finally:
                _execute_will(board, crashed=status not in (None, -signal.SIGINT))
            return _outcome((folder / "outcome").read_bytes(), board, status, timeout)


def _serve_spawned(folder: str) -> NoReturn:
    from multiprocessing.spawn import prepare

    def call() -> Any:
        with Path(folder, "call").open("rb") as request:
            prepare(pickle.load(request))
            function = pickle.load(request)
        return function()

    _serve(call, _map(Path(folder, "board")), Path(folder, "outcome"))


def _serve(call: Callable[[], Any], board: mmap.mmap, reply_to: int | Path) -> NoReturn:
    """The child's whole life. It ends without freeing its IR, which takes long and helps nobody."""
    global _board
    _board = board
    _will.clear()
    _errands.clear()
    atexit._clear()
    status = 1
    try:
        _bind_to_parent()
        try:
            outcome = pickle.dumps((False, call()))
        except Exception as error:
            outcome = _pickle_failure(error)
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        with open(reply_to, "wb", closefd=isinstance(reply_to, Path)) as reply:
            reply.write(outcome)
        status = 0
    except SystemExit as request:
        status = request.code if isinstance(request.code, int) else 1
    finally:
        os._exit(status)


def _bind_to_parent() -> None:
    """Python's handler for Ctrl-C would wait for native code to return, and an orphan for ever."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _pickle_failure(error: Exception) -> bytes:
    import traceback

    story = "".join(traceback.format_exception(error))
    try:
        error.add_note(f"In the child process:\n{story}")
        return pickle.dumps((True, pickle.loads(pickle.dumps(error))))
    except Exception:
        return pickle.dumps((True, RuntimeError(story)))


def _outcome(reply: bytes, board: mmap.mmap, status: int | None, timeout: float | None) -> bytes:
    if status == 0 and reply:
        return reply
    if status == -signal.SIGINT:
        raise KeyboardInterrupt
    if status is None:
        cause = f"did not end within {timeout:g} s"
    elif status < 0:
        cause = f"crashed: {signal.strsignal(-status)} (signal {-status})"
    else:
        cause = f"crashed: it ended the process with status {status}"
    activity, advice = marshal.loads(board[_ACTIVITY:_WILL])
    raise Crash(cause, activity, advice, timed_out=status is None)


def _execute_will(board: mmap.mmap, crashed: bool) -> None:
    try:
        for errand in marshal.loads(board[_ERRANDS:]):
            try:
                supervised(_call_pickled, errand)
            except Exception as error:  # the death itself is still to be reported
                print(error, file=sys.stderr)
    finally:
        for temporary, keep_as in marshal.loads(board[_WILL:_ERRANDS]).items():
            with suppress(OSError):
                if keep_as and crashed:
                    os.replace(temporary, keep_as)
                elif os.path.isdir(temporary):
                    from shutil import rmtree

                    rmtree(temporary)
                else:
                    os.remove(temporary)


def _call_pickled(errand: bytes) -> None:
    pickle.loads(errand)()


def _map(path: Path) -> mmap.mmap:
    with path.open("r+b") as file:
        return mmap.mmap(file.fileno(), 0)


def _cleared(board: mmap.mmap) -> mmap.mmap:
    for start, record in ((_ACTIVITY, ("", "")), (_WILL, dict[str, str]()), (_ERRANDS, ())):
        blank = marshal.dumps(record)
        board[start : start + len(blank)] = blank
    return board
