"""What MLIR's parser cannot know about Python dialects: their checks, and advice on misuse."""

import re
from collections.abc import Iterable
from typing import Any

from optpy.bindings import ir
from optpy.define.parametric import Parametric
from optpy.define.schema import types_of
from optpy.errors import Diagnostic, blame, suggestion
from optpy.registry import DIALECTS
from optpy.rewriting.editing import walk

_OP_NAME = re.compile(r"(?:custom op|unregistered operation) '((\w+)\.[^']*)'")


def explained(error: Diagnostic) -> Diagnostic:
    """An error of the parser, with advice if it comes of how Python ops are written."""
    message = error.message
    if "being parsed with an unregistered dialect" in message:
        # Not in a note, which `--verify-diagnostics` would want to be expected.
        return error._replace(message=f"{message}; a Python dialect needs --load=FILE.py")
    if "extensible Dialects don't support properties" in message:
        advice = "write the attributes of a Python op as {...}, not as <{...}>"
    elif (named := _OP_NAME.search(message)) and (dialect := DIALECTS.get(named[2])):
        name, known = named[1], [kind.OPERATION_NAME for kind in dialect.ops.values()]
        if name in known:
            message = f"'{name}' has no custom syntax"
            advice = f'a Python op has only the generic form: "{name}"(operands) : (types) -> types'
        else:
            message = f"there is no op '{name}'" if "custom op" in message else message
            advice = f"the dialect '{dialect.name}' has no such op{suggestion(name, known)}"
    else:
        return error
    # The advice takes the place of MLIR's notes, which would mislead.
    return error._replace(message=message, notes=(Diagnostic("note", advice),))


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
