"""Where the time went, and what the passes counted, laid out as MLIR lays them out."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from optpy.pipeline import Execution, Instrument, Nest, Run, Step


def _heading(title: str) -> list[str]:
    rule = f"==={'-' * 73}==="
    return [rule, f"... {title} ...".center(80).rstrip(), rule]


def _outline(nest: Nest, depth: int = 0) -> Iterator[tuple[int, str, Step | Nest]]:
    for child in nest.children:
        if isinstance(child, Step):
            yield depth, child.title, child
        else:
            yield depth, f"'{child.anchor}' Pipeline", child
            yield from _outline(child, depth + 1)


class Timing(Instrument):
    """Adds up the time of each pass, and of any other phase that it is told of."""

    def __init__(self) -> None:
        self._start = perf_counter()
        self._parts: dict[str | Nest, float] = {}  # phases and pipelines, in order of first use
        self.seconds: defaultdict[Step, float] = defaultdict(float)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        start = perf_counter()
        try:
            yield
        finally:
            self._parts[name] = self._parts.get(name, 0.0) + perf_counter() - start

    def start(self, run: Run) -> None:
        self._parts.setdefault(run.pipeline, 0.0)

    def after(self, execution: Execution) -> None:
        self.seconds[execution.step] += execution.seconds

    failed = after

    def report(self, as_list: bool = False, as_json: bool = False) -> str:
        """A tree in the order of the pipeline, or a list by pass with the slowest first."""
        total = perf_counter() - self._start
        rows = list(self._rows())
        rest = total - sum(seconds for depth, _, seconds in rows if depth == 0)
        if as_list:
            by_name: defaultdict[str, float] = defaultdict(float)
            for _, name, seconds in rows:
                by_name[name] += seconds
            rows = sorted(((0, *row) for row in by_name.items()), key=lambda row: -row[2])
        rows += [(0, "Rest", rest), (0, "Total", total)]
        if as_json:
            return json.dumps(_as_tree(rows, total), indent=1) + "\n"
        lines = _heading("Execution time report")
        lines += [f"  Total Execution Time: {total:.4f} seconds", ""]
        lines += ["  ----Wall Time----  ----Name----"]
        for depth, name, seconds in rows:
            lines.append(f"  {seconds:8.4f} ({seconds / total:6.1%})  {'  ' * depth}{name}")
        return "\n".join(lines) + "\n"

    def _rows(self) -> Iterator[tuple[int, str, float]]:
        for part, seconds in self._parts.items():
            if isinstance(part, str):
                yield 0, part, seconds
                continue
            for depth, name, node in _outline(part):
                steps = [node] if isinstance(node, Step) else node.steps()
                yield depth, name, sum(self.seconds[step] for step in steps)


def _as_tree(rows: list[tuple[int, str, float]], total: float) -> list[object]:
    levels: list[list[object]] = [[]]
    for depth, name, seconds in rows:
        levels[depth + 1 :] = [[]]
        wall = {"duration": round(seconds, 6), "percentage": round(100 * seconds / total, 1)}
        levels[depth].append({"wall": wall, "name": name, "passes": levels[-1]})
    return levels[0]


class Statistics(Instrument):
    """Adds up each pass's `statistics`, among them the hits of each rule."""

    def __init__(self) -> None:
        self._pipelines: dict[Nest, None] = {}
        self.counts: defaultdict[Step, Counter[str]] = defaultdict(Counter)

    def finish(self, run: Run, error: BaseException | None) -> None:
        self._pipelines[run.pipeline] = None
        for step, counts in run.statistics.items():
            self.counts[step].update(counts)

    def report(self, as_list: bool = False) -> str:
        """A tree in the order of the pipeline, or a list that merges the uses of each pass."""
        rows = [
            (depth, name, self.counts[node] if isinstance(node, Step) else Counter[str]())
            for pipeline in self._pipelines
            for depth, name, node in _outline(pipeline)
        ]
        if as_list:
            merged: defaultdict[str, Counter[str]] = defaultdict(Counter)
            for _, name, counts in rows:
                merged[name].update(counts)
            rows = [(0, name, merged[name]) for name in sorted(merged) if merged[name]]
        lines = _heading("Pass statistics report")
        for depth, name, counts in rows:
            indent, width = "  " * depth, len(str(max(counts.values(), default=0)))
            lines.append(indent + name)
            lines += [f"{indent}  (S) {counts[key]:{width}} {key}" for key in sorted(counts)]
        return "\n".join(lines) + "\n\n"
