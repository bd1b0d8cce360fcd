"""From the bytes of a script to verified IR, with every error pointing into the script."""

import ast

from optpy.bindings import ir
from optpy.constant_store import keys_in
from optpy.context import Context
from optpy.errors import Diagnostic, Error, Position
from optpy.generic.tree import Node, collection_paused
from optpy.generic.writing import GenericText
from optpy.mlir_formats import parse_module
from optpy.nesting_limit import check_nesting
from optpy.script import data
from optpy.script.reading.builder import Builder
from optpy.script.reading.properties import dropped_property
from optpy.script.reading.script import read_script
from optpy.script.syntax import Mistake
from optpy.source import Source


def read_source(source: Source, context: Context) -> ir.Operation:
    script_alone = data.cut_entries(source.utf8(), context.constants, source.name)
    source.data = script_alone.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    script = _decode(source)
    builder = Builder(script, source.name, context)
    with collection_paused():
        try:
            read_script(_parse_python(script, source), builder)
        except Mistake as mistake:
            raise Error(str(mistake), at=source.position(*mistake.position)) from None
        generic = GenericText(builder.tree, locations=True).encode()
    _find_constants(keys_in(generic), source, context)
    try:
        parsed = _parse_generic(generic, context)
    except Error as error:
        raise _in_script(error, builder, source, context) from None
    if dropped := dropped_property([n for n in builder.positions if isinstance(n, Node)], parsed):
        node, key = dropped
        message = f"'{node.signature.name}' has no property '{key}'"
        raise Error(message, at=source.position(*builder.positions[node]))
    return parsed


def _find_constants(keys: list[str], source: Source, context: Context) -> None:
    """Those that `meta` does not hold are files beside the script, as in a dump directory."""
    for key in keys:
        try:
            context.constants.restore_beside([key], source.path, source.name)
        except Error as error:
            first = error.diagnostics[0]
            if first.position == Position(source.name):
                place = source.position_of(max(source.data.find(key.encode()), 0))
                error.diagnostics[0] = first._replace(position=place)
            raise


def _decode(source: Source) -> str:
    try:
        script = source.data.decode()
    except UnicodeDecodeError as error:
        place = source.position_of(error.start)
        raise Error("this is not UTF-8 text: save the file as UTF-8", at=place) from None
    if "\0" in script:
        raise Error("a script cannot hold a null byte", at=source.position_of(source.data.index(0)))
    return script


def _parse_python(script: str, source: Source) -> ast.Module:
    try:
        # Given the name of a file, Python would read the line of an error from it.
        return ast.parse(script, "<script>")
    except SyntaxError as error:
        place = source.position(min(error.lineno or 1, script.count("\n") + 1), 1)
        raise Error(error.msg, at=place._replace(column=max(error.offset or 1, 1))) from None
    except (RecursionError, MemoryError):
        # Python does not say where. Only a very long line can be that deep.
        lines = script.split("\n")
        place = source.position(lines.index(max(lines, key=len)) + 1, 1)
        raise Error("an expression is nested too deeply: name its parts", at=place) from None


def _parse_generic(generic: bytes, context: Context) -> ir.Operation:
    check_nesting(generic, Source("", generic))
    return parse_module(generic, context)


def _in_script(error: Error, builder: Builder, source: Source, context: Context) -> Error:
    """Parses again without locations, so that MLIR names lines that can be traced to the script."""
    generic = GenericText(builder.tree, locations=False)
    try:
        _parse_generic(generic.encode(), context)
    except Error as unlocated:
        error = unlocated

    def move(diagnostic: Diagnostic) -> Diagnostic:
        origin = generic.origin(diagnostic.position.line if diagnostic.position else 0)
        place = source.position(*(builder.positions[origin] if origin else (1, 1)))
        # MLIR adds the op in a form that the reader of a script never saw.
        notes = (note for note in diagnostic.notes if not note.message.startswith("see current op"))
        return diagnostic._replace(position=place, notes=tuple(map(move, notes)))

    return Error.of(map(move, error.diagnostics))
