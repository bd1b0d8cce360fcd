"""What the report must parse a dump for: its script, its picture and its memory plan."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict
from multiprocessing import get_context
from typing import Any

from optpy.bindings import ir
from optpy.errors import Error
from optpy.formats import Printing, find_format
from optpy.module import Module
from optpy.supervisor import can_fork
from optpy.translate.report.points import Point

# Graphviz takes minutes beyond this, for a picture that nobody could read.
MOST_PICTURED_LINES = 1200
FEWEST_SHARED_BYTES = 1 << 19
MOST_WORKERS = 4

_inherited: list[tuple[Point, bool]] = []  # a worker's jobs


@contextmanager
def drawing(points: Sequence[Point], ends: Sequence[bool]) -> Iterator[Iterator[dict[str, Any]]]:
    """Each point's drawings. For a large run, other processes make them during the block."""
    jobs = list(zip(points, ends, strict=True))
    if not can_fork() or sum(len(point.text) for point in points) < FEWEST_SHARED_BYTES:
        yield (_draw(*job) for job in jobs)
        return
    workers = min(len(os.sched_getaffinity(0)), MOST_WORKERS)
    pool = ProcessPoolExecutor(workers, get_context("fork"), _inherited.extend, (jobs,))
    try:
        started = [pool.submit(_draw_inherited, at) for at in range(len(jobs))]
        yield (future.result() for future in started)
    finally:
        pool.shutdown(cancel_futures=True)


def _draw_inherited(at: int) -> dict[str, Any]:
    return _draw(*_inherited[at])


def _draw(point: Point, ends_stage: bool) -> dict[str, Any]:
    try:
        op = point.load_unverified()
    except Error as error:
        return {"unreadable": str(error)}
    drawn: dict[str, Any] = {"script": _rendered(op, "script")}
    if ends_stage and point.text.count("\n") <= MOST_PICTURED_LINES:
        with suppress(Error):  # such as that the extra is not installed
            drawn["picture"] = _rendered(op, "svg")
    if ends_stage and "arena_offset" in point.text:
        with suppress(Error):
            drawn["plans"] = _memory_plans(point.load())
    return drawn


def _rendered(op: ir.OpView, format: str) -> str:
    return find_format(format).render(op, Printing(debuginfo=True)).decode()


def _memory_plans(module: Module) -> list[dict[str, Any]]:
    from optpy.dialects.low import is_low
    from optpy.passes.low.plan import memory_plan

    with module.context:
        plans = [memory_plan(function) for function in module.body if is_low(function)]
    return [asdict(plan) | {"arena": plan.arena_bytes, "peak": plan.peak_bytes} for plan in plans]
