"""Reference pages in Markdown, made from the declarations.

python -m optpy.reference [--load PLUGIN]... (--dialect NAME | --passes PATTERN)
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum
from fnmatch import fnmatchcase
from typing import Any

from optpy.context import Context
from optpy.declaring import REQUIRED, documentation
from optpy.define.dialect import Dialect
from optpy.define.ops import Op
from optpy.define.schema import Field
from optpy.errors import Error, suggestion
from optpy.options import Option
from optpy.pass_types import NamedPipeline, Pass
from optpy.plugins import load_plugin
from optpy.registry import DIALECTS, PASSES
from optpy.rewriting.drivers import RewritePass

# More ops than this with the same fields and traits share one section.
MOST_ALIKE_APART = 4


def dialect_page(dialect: Dialect) -> str:
    """The page of a dialect's types, attributes and ops."""
    dialect.load(Context())  # which may declare further ops
    blocks = [f"# The `{dialect.name}` dialect", dialect.doc]
    tables: list[tuple[str, dict[str, Any]]] = [("!", dialect.types), ("#", dialect.attributes)]
    for sigil, table in tables:
        for _, kind in sorted(table.items()):
            blocks += [f"## `{sigil}{kind.full_name}`", documentation(kind)]
            blocks.append(_field_table(kind.parameters))
    alike = defaultdict(list)
    for _, op in sorted(dialect.ops.items()):
        alike[_traits(op), _field_table(op.schema.fields)].append(op)
    for (traits, fields), ops in alike.items():
        if len(ops) > MOST_ALIKE_APART:
            names = ", ".join(f"`{field.name}`" for field in ops[0].schema.parameters)
            rows = [[f"`{op.OPERATION_NAME}`", documentation(op)] for op in ops]
            blocks += [f"## Ops of {names}", traits, fields, _table(["Op", "Meaning"], rows)]
            continue
        for op in ops:
            blocks += [f"## `{op.OPERATION_NAME}`", documentation(op), traits, fields]
    return _page(blocks)


def passes_page(kinds: Iterable[type[Pass] | type[NamedPipeline]]) -> str:
    """The page of these pipelines and passes, with their options and rules."""
    blocks = ["# Pipelines and passes"]
    for kind in sorted(kinds, key=lambda kind: (issubclass(kind, Pass), kind.name)):
        blocks += [f"## `{kind.name}`", documentation(kind)]
        if issubclass(kind, Pass):
            required = " Bisection never skips it." if kind.required else ""
            blocks.append(f"Runs on `{kind.anchor}`.{required}")
        rows = [_option_row(option) for option in kind.options.values()]
        blocks.append(_table(["Option", "Value", "Default"], rows))
        if all(option.default is not REQUIRED for option in kind.options.values()):
            blocks.append(_contents(kind()))
    return _page(blocks)


def _contents(instance: Pass | NamedPipeline) -> str:
    if isinstance(instance, NamedPipeline):
        steps = (re.sub(r", ?(?![^{}]*})", ",\n  ", step) for step in instance.passes())
        return "\n".join(["```text", *steps, "```"])
    if not isinstance(instance, RewritePass):
        return ""
    rules = {rule.name: documentation(rule.function) for rule in instance.rules()}
    rows = [[f"`{name}`", doc.split("\n\n")[0]] for name, doc in rules.items() if doc]
    return _table(["Rule", "What it does"], rows)


def _traits(op: type[Op]) -> str:
    traits = sorted(trait.value for trait in op.schema.traits)
    return f"Traits: {', '.join(traits)}." if traits else ""


def _field_table(fields: Sequence[Field]) -> str:
    rows = []
    for field in fields:
        role = field.role if field.arity == "single" else f"{field.arity} {field.role}"
        types = " or ".join(f"`{kind.__name__}`" for kind in field.types)
        default = _default(field.default) if field.codec else ""
        value = field.codec.description if field.codec else types
        rows.append([f"`{field.name}`", role, value, default])
    return _table(["Field", "Kind", "Value", "Default"], rows)


def _option_row(option: Option) -> list[str]:
    unset = option.default is REQUIRED or option.default is None
    default = "" if unset else f"`{option.format(option.default)}`"
    return [f"`{option.name}`", f"`{option.syntax}`", default]


def _default(value: Any) -> str:
    if value is REQUIRED or value is None:
        return ""
    return f"`{value.value if isinstance(value, Enum) else value}`"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows] if rows else []
    cells = ([" ".join(cell.replace("|", r"\|").split()) for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _page(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block) + "\n"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m optpy.reference")
    parser.add_argument("--load", action="append", default=[], metavar="PLUGIN")
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--dialect", metavar="NAME")
    subject.add_argument("--passes", metavar="PATTERN", help="a glob, such as 'toy-*'")
    flags = parser.parse_args(arguments)
    try:
        for plugin in flags.load:
            load_plugin(plugin)
        if flags.passes:
            kinds = [k for name, k in PASSES.all().items() if fnmatchcase(name, flags.passes)]
            page = passes_page(kinds)
        elif dialect := DIALECTS.get(flags.dialect):
            page = dialect_page(dialect)
        else:
            hint = suggestion(flags.dialect, DIALECTS.names())
            raise Error(f"there is no Python dialect '{flags.dialect}'{hint}")
    except Error as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(page.encode())


if __name__ == "__main__":
    main()
