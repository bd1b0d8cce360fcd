"""What is known of MLIR's own passes: the generated table, and what their parser will tell."""

import io
import json
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from optpy.bindings import PassManager, ir
from optpy.pipeline.text import with_options

TABLE = Path(__file__).with_name("native.json")

# Passes that change the level of the IR. Later passes count on them, so bisection runs them all.
_REQUIRED = re.compile(
    r"(^|-)(convert|lower|lowering|finalize|to|bufferize|bufferization|legalize|outlining)(-|$)"
    r"|^(reconcile-unrealized-casts|expand-strided-metadata|sparsifier)$"
)

# Its passes carry settings that their option text does not show, so it cannot be taken apart.
INDIVISIBLE_PIPELINES = ("sparsifier",)

_stderr_lock = threading.RLock()


class Table(NamedTuple):
    llvm: str
    dialects: list[str]
    anchors: list[str]  # the ops that are isolated from above
    pipelines: list[str]
    passes: dict[str, dict[str, str]]  # name -> "title" (the C++ name) and "anchor"


@cache
def table() -> Table:
    return Table(**json.loads(TABLE.read_bytes()))


def is_required(name: str) -> bool:
    return _REQUIRED.search(name) is not None


def spelt_out(name: str, options: str) -> str:
    """The pass with all its options, or the passes of a pipeline. Bad options are a ValueError."""
    manager = PassManager("any", _scratch_context())
    try:
        with captured_stderr() as complaint:
            manager.add(with_options(name, options))
    except ValueError as refusal:
        reason = (complaint.getvalue() or str(refusal)).strip().splitlines()[0]
        raise ValueError(re.sub(r"^(<Pass-Options-Parser>)?.*?: ", "", reason, count=1)) from None
    return str(manager).removeprefix("any(").removesuffix(")")


def defaults(name: str) -> dict[str, str]:
    """The options of a pass that have a default value. Lists that start empty are not shown."""
    if name not in table().passes:
        return {}
    return dict(re.findall(r"[{ ]([\w-]+)=(\S*?)(?= |}$)", spelt_out(name, "")))


@contextmanager
def captured_stderr() -> Iterator[io.StringIO]:
    """Collects what C++ writes straight to the process's stderr."""
    from tempfile import TemporaryFile

    text = io.StringIO()
    with _stderr_lock, TemporaryFile() as file:
        sys.stderr.flush()
        original = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            yield text
        finally:
            os.dup2(original, 2)
            os.close(original)
            file.seek(0)
            text.write(file.read().decode(errors="replace"))


@cache
def _scratch_context() -> ir.Context:
    return ir.Context(load_on_create_dialects=[])
