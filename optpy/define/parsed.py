"""What MLIR's parser cannot know about Python dialects: their checks, and advice on misuse."""

import re
from collections.abc import Iterable
from typing import Any

from optpy.bindings import ir
from optpy.define.parametric import Parametric
from optpy.define.schema import types_of
from optpy.errors import blame, suggestion
from optpy.registry import DIALECTS
from optpy.rewriting.editing import walk

_OP_NAME = re.compile(r"(?:custom op|unregistered operation) '((\w+)\.[^']*)'")


def advice(message: str) -> str | None:
    """What to do about an error of the parser, if it comes of how Python ops are written."""
    if "extensible Dialects don't support properties" in message:
        return "write the attributes of a Python op as {...}, not as <{...}>"
    named = _OP_NAME.search(message)
    if not (named and (dialect := DIALECTS.get(named[2]))):
        return None
    known = [kind.OPERATION_NAME for kind in dialect.ops.values()]
    if named[1] in known:
        return f'a Python op has only the generic form: "{named[1]}"(operands) : (types) -> types'
    return f"the dialect '{dialect.name}' has no such op{suggestion(named[1], known)}"


def check_parameters(root: ir.Operation) -> None:
    """Checks each Python type and attribute within `root`, which MLIR has no hook for."""
    seen: set[Any] = set()
    for op in walk(root):
        pending = [*op.results.types, *op.attributes.values()]
        for block in (block for region in op.regions for block in region.blocks):
            pending += types_of(block.arguments)
        while pending:
            if (item := pending.pop()) in seen:
                continue
            seen.add(item)
            pending += (part.maybe_downcast() for part in _parts(item))
            if isinstance(item, Parametric):
                try:
                    with op.location:
                        item.validate()
                except Exception as exception:
                    raise blame(exception, f"the check of {item}", op)  # noqa: B904


def _parts(item: Any) -> Iterable[Any]:
    if isinstance(item, ir.DynamicType | ir.DynamicAttr):
        return list(item.params)
    if isinstance(item, ir.FunctionType):
        return [*item.inputs, *item.results]
    if isinstance(item, ir.TupleType):
        return map(item.get_type, range(item.num_types))
    if isinstance(item, ir.ShapedType):
        encoding = getattr(item, "encoding", None)
        return [item.element_type, *([] if encoding is None else [encoding])]
    if isinstance(item, ir.TypeAttr):
        return [item.value]
    if isinstance(item, ir.DictAttr):
        return [item[index].attr for index in range(len(item))]
    return list(item) if isinstance(item, ir.ArrayAttr) else ()
