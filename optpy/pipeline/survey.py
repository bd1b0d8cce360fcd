"""Writes native.json, the table of MLIR's own passes: `python -m optpy.pipeline.survey`.

The bindings cannot list what is registered, but they can say whether a name is. Every name is a
C string in their library, so this offers each such string to the parser and keeps those it knows.
"""

import io
import json
import re
import string
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from optpy.bindings import PassManager, extension, ir
from optpy.pipeline import native
from optpy.pipeline.text import parse

_LONGEST_NAME = 80
_NAME_BYTES = (string.ascii_lowercase + string.digits + "_.-").encode()


def survey() -> dict[str, Any]:
    """The passes, pipelines, dialects and anchors that the installed bindings hold."""
    names = sorted(_strings_of_library())
    with ir.Context(load_on_create_dialects=[]) as context:
        context.load_all_available_dialects()
        ops = [name for name in names if "." in name and context.is_registered_operation(name)]
        words = [name for name in names if "." not in name]
        expansions = dict(_expansions([word for word in words if "_" not in word]))
        passes = [
            name for name, text in expansions.items() if [e.name for e in parse(text)] == [name]
        ]
        return {
            "llvm": _llvm_version(),
            "dialects": [word for word in words if context.is_dialect_loaded(word)],
            "anchors": [name for name in ops if _is_isolated(name)],
            "pipelines": [name for name in expansions if name not in passes],
            "passes": {name: _describe(name) for name in passes},
        }


def _strings_of_library() -> set[str]:
    """Every tail of every C string that could be a name: the linker lets strings share tails."""
    library = max(Path(extension.__file__).parent.iterdir(), key=lambda file: file.stat().st_size)
    data = library.read_bytes()
    fits = np.frombuffer(data.translate(bytes(b in _NAME_BYTES for b in range(256))), np.bool_)
    ends = np.flatnonzero((np.frombuffer(data, np.uint8)[2:] == 0) & fits[1:-1] & fits[:-2]) + 2
    before_ends = {data[max(end - _LONGEST_NAME, 0) : end] for end in ends.tolist()}
    runs = {text[len(text.rstrip(_NAME_BYTES)) :].decode() for text in before_ends}
    return {run[start:] for run in runs for start in range(len(run) - 1) if run[start].isalpha()}


def _llvm_version() -> str:
    """Bytecode names its producer."""
    stream = io.BytesIO()
    ir.Module.create(ir.Location.unknown()).operation.write_bytecode(stream)
    return re.findall(rb"MLIR([\w.]+)", stream.getvalue())[0].decode()  # type: ignore[no-any-return]


def _expansions(words: list[str]) -> Iterator[tuple[str, str]]:
    manager = PassManager("any")
    for word in words:
        try:
            manager.add(word)
        except ValueError:
            continue
        yield word, native.spelt_out(word, "")


def _is_isolated(name: str) -> bool:
    op = ir.Operation.create(name, loc=ir.Location.unknown())
    return bool(op.has_trait(ir.IsIsolatedFromAboveTrait))


def _describe(name: str) -> dict[str, str]:
    """A pass's C++ name and anchor, which MLIR gives away only in its complaints and banners."""
    try:
        PassManager("no.op").add(name)
    except ValueError as refusal:
        (title, anchor), *_ = re.findall(r"add pass '(.*)' restricted to '(.*?)'", str(refusal))
        return {"title": title, "anchor": anchor}
    manager = PassManager.parse(f"any({name})")
    manager.enable_ir_printing(print_before_all=True, print_after_all=False)
    complaint = ""
    with native.captured_stderr() as banner:
        try:
            manager.run(ir.Module.create(ir.Location.unknown()).operation)
        except ir.MLIRError as failure:
            complaint = str(failure)
    titles = re.findall(
        r"(?:Dump Before |schedule pass ')([\w:]*\w)", banner.getvalue() + complaint
    )
    return {"title": titles[0] if titles else name, "anchor": "any"}


def render(table: dict[str, Any]) -> str:
    """JSON with a line for each pass, so that an upgrade gives a readable diff."""
    passes = ",\n".join(f'  "{name}": {json.dumps(row)}' for name, row in table["passes"].items())
    lists = "".join(f' "{key}": {json.dumps(table[key])},\n' for key in table if key != "passes")
    return f'{{\n{lists} "passes": {{\n{passes}\n }}\n}}\n'


if __name__ == "__main__":
    native.TABLE.write_text(render(survey()))
