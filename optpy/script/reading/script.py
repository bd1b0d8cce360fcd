"""Reads a whole script: the version, the module, its continuations and `meta`."""

import ast

from optpy.generic.tree import RESOURCES, Block, Signature, run
from optpy.script import syntax
from optpy.script.reading import comments
from optpy.script.reading.attributes import read_keywords
from optpy.script.reading.builder import Builder
from optpy.script.reading.statements import Statements, with_call
from optpy.script.syntax import VERSION, Mistake


def read_script(script: ast.Module, builder: Builder) -> None:
    """Fills the builder's tree."""
    body: list[ast.stmt] = []
    continuations: dict[int | None, ast.With] = {}
    for statement in script.body:
        match statement:
            case ast.Assign([ast.Name("script_version")], version):
                _check_version(version)
            case ast.Assign([ast.Name("meta")], entries):
                _read_meta(entries, builder)
            case ast.With() if call := with_call(statement, "continuation"):
                (number,) = syntax.arguments_of(call, "continuation(NUMBER)", 1)
                if (
                    continuations.setdefault(syntax.read_integer(number), statement)
                    is not statement
                ):
                    raise Mistake("this continuation is given twice", number)
            case _:
                body.append(statement)

    statements = Statements(builder, continuations)
    try:
        with builder.inside(_module_body(body, builder)):
            run(statements.block(body))
    except (RecursionError, OverflowError, ValueError) as error:
        # Python's own limits: on the depth of an expression, and on what a number or text can be.
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise Mistake(f"cannot read this: {reason}", statements.current or body[0]) from None
    builder.check_all_defined()
    for unused in continuations.values():
        raise Mistake("nothing continues here", unused)


def _check_version(expression: ast.expr) -> None:
    version = syntax.read_integer(expression)
    if version is None or version < 1:
        raise Mistake("expected the version of the script format, a number from 1", expression)
    if version > VERSION:
        raise Mistake(
            f"this script needs a newer opt-py: this one reads version {VERSION}", expression
        )


def _module_body(body: list[ast.stmt], builder: Builder) -> Block:
    """Takes the `module(...)` line off the front. Without one, MLIR adds the module."""
    match body:
        case [ast.Expr(ast.Call(ast.Name("module"), [], keywords)) as line, *_]:
            block = Block("^entry")
            builder.location = builder.comments_on(line).get(comments.OP, "")
            builder.add(Signature("builtin.module", *read_keywords(keywords)), [], line, [[block]])
            del body[0]
            return block
    return Block("", [], builder.tree.nodes)


def _read_meta(entries: ast.expr, builder: Builder) -> None:
    if not isinstance(entries, ast.Dict):
        raise Mistake("expected a dictionary", entries)
    for key, value in zip(entries.keys, entries.values, strict=True):
        name = syntax.read_string(key or value)
        builder.positions[name] = value.lineno, value.col_offset + 1
        if name == RESOURCES:
            builder.tree.resources = syntax.read_string(value)
        elif name.startswith(("#", "!")):
            builder.tree.aliases[name] = syntax.read_string(value)
        elif not syntax.call_to("data", value):
            raise Mistake('expected "#name", "!name", "resources" or a constant\'s data', value)
