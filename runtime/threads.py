"""Helper threads. They sleep between calls, and all programs share them.

A helper enters the same entry function as the caller, and they share out its tasks as
passes/codegen/team.mlir describes. The caller never waits for a helper to arrive or to leave.
"""

import ctypes
import math
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from numbers import Integral
from pathlib import Path
from queue import SimpleQueue

from optpy.errors import Error
from optpy.supervisor import FORK_SAFE

Job = Callable[[int], None]

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")

_queues: list[SimpleQueue[Job]] = []
_starting = threading.Lock()


def usable_cores() -> int:
    """How many cores this process may run on, and, in a container, has the quota to keep busy."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    quota, _, period = (_CPU_QUOTA.read_text() if _CPU_QUOTA.exists() else "max").partition(" ")
    return min(cores, math.ceil(int(quota) / int(period))) if quota.isdigit() else cores


def thread_count(wanted: int | None) -> int:
    """More threads than cores could only take turns, so there are never more."""
    if wanted is not None and not (isinstance(wanted, Integral) and wanted >= 1):
        raise Error(f"the number of threads must be a whole number from 1 up, not {wanted!r}")
    return min(wanted or usable_cores(), usable_cores())


@cache
def yield_address() -> int:
    """A C function that lets another thread have the core."""
    return ctypes.cast(ctypes.CDLL(None).sched_yield, ctypes.c_void_p).value or 0


def wake(helpers: int, job: Job) -> None:
    """Has helpers 1 to `helpers` each call `job` with their number, when they can."""
    if len(_queues) < helpers:
        with _starting:
            while len(_queues) < helpers:
                queue: SimpleQueue[Job] = SimpleQueue()
                number = len(_queues) + 1
                name = f"{FORK_SAFE}-{number}"
                threading.Thread(
                    target=_serve, args=(queue, number), name=name, daemon=True
                ).start()
                _queues.append(queue)
    for queue in _queues[:helpers]:
        queue.put(job)


def _serve(queue: SimpleQueue[Job], number: int) -> None:
    while True:
        queue.get()(number)


def _forget_helpers() -> None:
    global _starting
    _queues.clear()
    _starting = threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_helpers)
