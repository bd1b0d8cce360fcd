"""Reproducers in MLIR's format: a module with the pipeline to run on it in a trailing resource."""

import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from optpy.bindings import ir
from optpy.context import Context
from optpy.errors import Error
from optpy.formats import Printing
from optpy.generic.text import STRING
from optpy.instruments.dump_index import readable_indexes
from optpy.mlir_formats import Text
from optpy.module import Module
from optpy.output import Output, draft_of, writing
from optpy.pipeline import Execution, Instrument, PassFailure, Run
from optpy.source import Source
from optpy.supervisor import if_killed

FORMAT_VERSION = 1
PIPELINE_COMMENT = "// pipeline: "  # the second line of a dump, which makes it a reproducer too

# MLIR refuses keys that it does not know, so the version stands in a comment.
_VERSION = re.compile(rb"// opt-py reproducer, format (\d{1,9})")
_COMMENT = r"//[^\r\n]*"
_INERT = f"{STRING}|{_COMMENT}"
_RESOURCE = re.compile(
    rf'{_INERT}|\bmlir_reproducer\s*:\s*\{{((?:{_INERT}|[^"}}])*+)\}}(?:\s*,)?'.encode()
)
_ENTRY = re.compile(rf"{_COMMENT}|([^\s,:]+)\s*:?\s*({STRING}|[^\s,]*)".encode())
_DUMP_HEADER = re.compile(
    rb"(\S+ )?// -----// IR Dump .*\n(?:\1)?%b(.*)" % PIPELINE_COMMENT.encode()
)


class Recipe(NamedTuple):
    """What a reproducer says to do."""

    pipeline: str
    verify_each: bool = True


def write_reproducer(path: str | os.PathLike[str], module: Module, recipe: Recipe) -> None:
    """Writes one complete file that `opt-py --run-reproducer` and `mlir-opt` can run."""
    with Output.open(path) as output:
        output.stream.write(f"// opt-py reproducer, format {FORMAT_VERSION}\n".encode())
        Text().write(module, output, Printing(debuginfo=True, generic=not recipe.verify_each))
        output.stream.write(
            "\n{-#\n  external_resources: {\n    mlir_reproducer: {\n"
            f"      pipeline: {ir.StringAttr.get(recipe.pipeline, module.context)},\n"
            "      disable_threading: true,\n"
            f"      verify_each: {str(recipe.verify_each).lower()}\n"
            "    }\n  }\n#-}\n".encode()
        )


def take_recipe(source: Source) -> tuple[Recipe, Source]:
    """The recipe of a reproducer or a dump, and the source without it: MLIR would warn of it."""
    if source.is_bytecode:
        return _indexed_recipe(source), source
    data = source.utf8()
    if (version := _VERSION.match(data)) and int(version[1]) > FORMAT_VERSION:
        message = f"this reproducer has format version {int(version[1])}: it needs a newer opt-py"
        raise Error(message, at=source.name)
    tokens = _RESOURCE.finditer(data) if b"mlir_reproducer" in data else ()
    if resource := next((token for token in tokens if token.lastindex), None):
        blank = b"\n" * resource[0].count(b"\n")
        rest = source.part(data[: resource.start()] + blank + data[resource.end() :])
        return _stored_recipe(resource, source), rest
    if header := _DUMP_HEADER.match(data):
        return Recipe(header[2].decode(errors="replace").strip()), source
    raise Error("this is no reproducer or dump: it holds no pipeline", at=source.name)


def _indexed_recipe(source: Source) -> Recipe:
    """Bytecode has no room for a header, so the index beside it tells."""
    if path := source.path and source.path.resolve():
        for index in readable_indexes(path.parent):
            if pipeline := index.pipeline_of(path.name):
                return Recipe(pipeline)
    message = "this bytecode holds no pipeline, and no index of dumps beside it gives one"
    raise Error(message, at=source.name)


def _stored_recipe(resource: re.Match[bytes], source: Source) -> Recipe:
    recipe = Recipe("any()")
    for entry in _ENTRY.finditer(resource.string, *resource.span(1)):
        match entry.groups():
            case (None, None) | (b"disable_threading", b"true" | b"false"):
                pass
            case b"verify_each", b"true" | b"false" as word:
                recipe = recipe._replace(verify_each=word == b"true")
            case b"pipeline", literal if (text := _string_in(literal)) is not None:
                recipe = recipe._replace(pipeline=text)
            case _:
                wanted = 'pipeline: "TEXT", verify_each: BOOL or disable_threading: BOOL'
                raise Error(f"expected {wanted}", at=source.position_of(entry.start()))
    return recipe


def _string_in(literal: bytes) -> str | None:
    context = Context()
    with suppress(Error, ValueError), context.reporting():
        return str(ir.StringAttr(ir.Attribute.parse(literal.decode(), context)).value)
    return None


class Reproducer(Instrument):
    """Leaves a reproducer at `path` if a pass fails or, under the supervisor, crashes.

    It holds the input and the whole pipeline, or if `local`, the failing pass and what it got.
    A crash leaves no time to write, so a draft is always ready.
    """

    def __init__(self, path: str | os.PathLike[str], local: bool = False) -> None:
        self.path = Path(path)
        self._local = local
        self._whole = draft_of(self.path)
        self._draft = draft_of(self.path) if local else self._whole
        self._kept = False

    def start(self, run: Run) -> None:
        self._kept = False
        with writing(self.path):
            if self.path.exists() and not self.path.is_file():
                raise Error("cannot write the reproducer: this is not a file", at=self.path)
            self._whole.touch()
        with ExitStack() as cleanup:
            for draft in dict.fromkeys([self._whole, self._draft]):  # on a crash, the last wins
                cleanup.callback(draft.unlink, missing_ok=True)
                cleanup.enter_context(if_killed(draft, keep_as=self.path))
            write_reproducer(self._whole, run.module, Recipe(str(run.pipeline), run.verify_each))
            self._cleanup = cleanup.pop_all()

    def before(self, execution: Execution) -> None:
        execution.saved_input = self.path
        if self._local and not self._kept:
            recipe = Recipe(execution.replay, execution.run.verify_each)
            write_reproducer(self._draft, Module(execution.before.copy()), recipe)

    def failed(self, execution: Execution) -> None:
        if execution.error:
            # A failure that shows only after its nest was never seen by `before`.
            self._keep(self._draft if execution.saved_input else self._whole, execution.error)

    def finish(self, run: Run, error: BaseException | None) -> None:
        with self._cleanup:
            if isinstance(error, PassFailure):
                self._keep(self._whole, error)

    def _keep(self, draft: Path, error: Error) -> None:
        if not self._kept:
            self._kept = True
            with writing(self.path):
                draft.replace(self.path)
            error.note(f"reproducer generated at `{self.path}`; run it with --run-reproducer")
