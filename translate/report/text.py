"""The timeline of a run, and the history of one layer, as text for a terminal."""

from collections.abc import Iterator
from itertools import groupby

from optpy.errors import Error, suggestion
from optpy.instruments.dump_index import Index, Record
from optpy.translate.report.history import History
from optpy.translate.report.listing import MLIR
from optpy.translate.report.points import pass_of, points_of, stage_of

MOST_LINES = 8


def timeline(index: Index, unchanged: bool = False) -> Iterator[str]:
    """One line for each execution that changed something or failed, by stage."""
    yield f"{index.source}: {len(index.executions)} executions, {_time(index.executions)}"
    for stage, group in groupby(index.executions, stage_of):
        records = list(group)
        shown = [record for record in records if unchanged or _is_notable(record)]
        folded = len(records) - len(shown)
        yield f"{stage}: {_time(records)}" + (f", {folded} unchanged" if folded else "")
        for record in shown:
            yield _row(record)
            yield from (f"        {line}" for line in (record.diagnostic or "").splitlines())
    if index.error and not any(record.diagnostic for record in index.executions):
        yield index.error


def layer_history(index: Index, name: str) -> Iterator[str]:
    """For each pass that changed the layer, the lines of it that went and came."""
    history, known, found = History(MLIR), set[str](), False
    for point in points_of(index):
        lines = list(history.add(point.text, point.symbol).layer_lines())
        known.update(layer for _, line in lines for layer in line.layers)
        if lines := [(sign, line) for sign, line in lines if name in line.layers]:
            found = True
            yield f"// {point.title}"
        for sign, group in groupby(lines, lambda entry: entry[0]):
            texts = [line.text.strip() for _, line in group]
            yield from (f"{sign} {text}" for text in texts[:MOST_LINES])
            if len(texts) > MOST_LINES:
                yield f"{sign} ... and {len(texts) - MOST_LINES:,} more lines"
    if not found:
        raise Error(f"no dump has a layer '{name}'{suggestion(name, known)}", at=index.path)


def _is_notable(record: Record) -> bool:
    return record.changed is not False or record.status != "done"


def _time(records: list[Record]) -> str:
    return f"{sum(record.seconds for record in records) * 1000:,.1f} ms"


def _row(record: Record) -> str:
    name = pass_of(record)
    counted = record.ops_before is not None and record.ops_after is not None
    ops = f"{record.ops_before:,} -> {record.ops_after:,} ops" if counted else ""
    status = {"done": "", "running": "did not finish"}.get(record.status, record.status)
    if check := record.notes.get("check"):
        status = f"check {check['status']}: {check['summary']}"
    return f"{record.number:>6}  {name:<38} {_time([record]):>11}  {ops:<22} {status}".rstrip()
