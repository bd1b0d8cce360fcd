"""What `--help`, `--list-passes`, `--show-dialects` and `--dump-pass-pipeline` print."""

import inspect
from collections.abc import Iterator

from optpy.declaring import REQUIRED
from optpy.driver.flags import help_entry
from optpy.pass_types import NamedPipeline, Pass
from optpy.pipeline import Nest, Pipeline, native, tree
from optpy.registry import DIALECTS, PASSES

NATIVE_HINT = "MLIR's own passes are flags too. --list-passes names them; --help=PASS shows one."


def python_passes() -> str:
    kinds = PASSES.all().values()
    lines = ["Python passes:"]
    lines += [_python_entry(kind) for kind in kinds if issubclass(kind, Pass)]
    lines += ["", "Python pipelines:"]
    lines += [_python_entry(kind) for kind in kinds if issubclass(kind, NamedPipeline)]
    return "\n".join(lines)


def all_passes() -> str:
    table = native.table()
    lines = [python_passes(), "", "Native passes:", *map(_native_entry, table.passes)]
    return "\n".join([*lines, "", "Native pipelines:", *(f"  --{n}" for n in table.pipelines)])


def pass_help(name: str) -> str:
    """All that is known of one pass or pipeline."""
    tree.known_passes(name)
    table = native.table()
    if kind := tree.python_kind(name):
        lines = [_python_entry(kind), "", inspect.cleandoc(kind.__doc__ or "")]
    else:
        lines = [_native_entry(name) if name in table.passes else f"  --{name}"]
    can_expand = kind and all(option.default is not REQUIRED for option in kind.options.values())
    if name in table.pipelines or (kind and can_expand and issubclass(kind, NamedPipeline)):
        lines += ["", outline(Pipeline(name).root)]
    return "\n".join(lines).rstrip()


def dialects() -> str:
    return f"Available Dialects: {','.join(sorted([*native.table().dialects, *DIALECTS.all()]))}"


def outline(nest: Nest) -> str:
    """A pipeline with a line for each pass, as MLIR lays it out."""
    return "\n".join(_outline(nest))


def _outline(nest: Nest) -> Iterator[str]:
    yield f"{nest.anchor}("
    yield from [] if nest.children else [""]
    for child in nest.children:
        *lines, last = _outline(child) if isinstance(child, Nest) else [child.spelt_out]
        yield from (f"  {line}" for line in lines)
        yield f"  {last}{'' if child is nest.children[-1] else ','}"
    yield ")"


def _python_entry(kind: type[Pass] | type[NamedPipeline]) -> str:
    summary = inspect.cleandoc(kind.__doc__ or "").partition("\n\n")[0]
    if issubclass(kind, Pass):
        summary += f" {_traits(kind.anchor, kind.required)}"
    lines = [help_entry(f"--{kind.name}", summary.strip())]
    for option in kind.options.values():
        default = getattr(kind, option.field, REQUIRED)
        note = "needed" if default is REQUIRED else ""
        if default is not REQUIRED and default is not None:
            note = f"default: {option.format(default)}"
        lines.append(help_entry(f"{option.name}={option.syntax}", note, indent=6))
    return "\n".join(lines)


def _native_entry(name: str) -> str:
    known = native.table().passes[name]
    summary = f"{known['title']} {_traits(known['anchor'], native.is_required(name))}"
    lines = [help_entry(f"--{name}", summary)]
    for option, default in native.defaults(name).items():
        lines.append(help_entry(option, default and f"default: {default}", indent=6))
    return "\n".join(lines)


def _traits(anchor: str, required: bool) -> str:
    return f"(on {'any op' if anchor == tree.ANY else anchor}{'; required' if required else ''})"
