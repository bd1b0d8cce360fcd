"""The regions that an op's `evaluate` runs, and the functions that it is given for them."""

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np

from optpy.bindings import ir
from optpy.define.traits import Terminator
from optpy.errors import Error, require

# From a region's name and its arguments' arrays to those of its terminator's operands.
RunBody: TypeAlias = Callable[[str, list[Any]], list[Any]]


def regions_asked_for(kind: Any) -> list[str]:
    """The region fields that `evaluate` names among its parameters, after the operands."""
    if not (kind.schema.regions and inspect.isfunction(getattr(kind, "evaluate", None))):
        return []
    named = _parameters_after(kind.evaluate, 1 + len(kind.schema.operands))
    return [field.name for field in kind.schema.regions if field.name in named]


@cache
def _parameters_after(function: Callable[..., Any], count: int) -> set[str]:
    parameters = inspect.signature(function).parameters.values()
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return {p.name for p in parameters} - set(positional[:count])


def bodies_of(op: ir.OpView) -> dict[str, ir.Block]:
    """The block of each such region of a Python op, unless the region is empty."""
    regions = {name: getattr(op, name).blocks for name in regions_asked_for(type(op))}
    for name, blocks in regions.items():
        if len(blocks) > 1:
            raise Error(f"cannot run '{name}' of '{op.name}': it has several blocks", at=op)
    return {name: blocks[0] for name, blocks in regions.items() if blocks}


def terminator_of(block: ir.Block) -> ir.OpView | None:
    """The last op, if it is a terminator that is defined in Python."""
    last = block.operations[-1] if len(block.operations) else None
    schema = getattr(type(last), "schema", None)
    return last if schema and Terminator in schema.traits else None


def body_functions(op: ir.OpView, run: RunBody) -> dict[str, Callable[..., Any] | None]:
    """The keyword arguments for `evaluate`."""

    def call(name: str, block: ir.Block, *arguments: Any) -> Any:
        count, end = len(block.arguments), terminator_of(block)
        given = f"'evaluate' gave {len(arguments)}"
        require(len(arguments) == count, f"'{name}' takes {count} arguments, but {given}")
        results = run(name, list(map(np.asarray, arguments)))
        is_single = end is not None and [f.arity for f in end.schema.operands] == ["single"]
        return results[0] if is_single else results

    functions = {name: partial(call, name, block) for name, block in bodies_of(op).items()}
    return {name: functions.get(name) for name in regions_asked_for(type(op))}
