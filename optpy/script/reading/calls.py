"""Reads an op written as a call: `dialect.op(...)`, `op("name")(...)` or `function(...)`."""

import ast
from collections.abc import Callable, Sequence

from optpy.access import Access
from optpy.generic import text
from optpy.generic.tree import Node, Signature, Value
from optpy.script import keywords, syntax
from optpy.script.reading.attributes import read_keywords
from optpy.script.reading.builder import Builder
from optpy.script.short_forms import GENERAL, Argument, Call, ShortForm
from optpy.script.syntax import Mistake
from optpy.script.types import data_type


def dotted_op(callee: ast.Attribute) -> str:
    return keywords.undotted_name(_dotted_parts(callee))


def _op_of(builder: Builder, callee: ast.expr) -> tuple[str, ShortForm, dict[str, str]]:
    """The name of the op, its form, and the properties that the callee implies."""
    match callee:
        case ast.Attribute():
            name = dotted_op(callee)
            return name, builder.form_of(name, callee), {}
        case ast.Call(func=ast.Name(id="op"), args=[name_argument]):
            return syntax.read_string(name_argument), GENERAL, {}
        case ast.Call(func=ast.Name(id="call"), args=[ast.Constant(value=str(function))]):
            return "func.call", GENERAL, {"callee": f"@{text.quote(function)}"}
        case ast.Name(id=function) if keywords.is_function_name(function):
            return "func.call", GENERAL, {"callee": f"@{text.quote(function)}"}
        case ast.Name(id=word):
            raise Mistake(f"'{word}' cannot be used like this here", callee)
    raise Mistake("expected an op, such as math.exp, or the name of a function", callee)


def _dotted_parts(expression: ast.expr) -> list[str]:
    parts = []
    while isinstance(expression, ast.Attribute):
        parts.append(expression.attr)
        expression = expression.value
    return [syntax.read_name(expression), *reversed(parts)]


def written_buffer(expression: ast.expr) -> tuple[ast.expr, Access] | None:
    """`A` in `A[...]` or `A[inout]`."""
    match expression:
        case ast.Subscript(value=buffer, slice=ast.Constant(value=value)) if value is ...:
            return buffer, Access.OUT
        case ast.Subscript(value=buffer, slice=ast.Name(id="inout")):
            return buffer, Access.INOUT
    return None


def read_call(
    builder: Builder,
    read_value: Callable[[ast.expr], Value],
    call: ast.Call,
    result_types: Sequence[str] | None,
    targets: Sequence[tuple[ast.expr, Access]] = (),
) -> Node:
    """With `result_types` None, there is one result, of the first operand's type."""
    name, form, implied = _op_of(builder, call.func)
    values = [read_value(buffer) for buffer, _ in targets]
    written = {number: access for number, (_, access) in enumerate(targets)}

    def position(expression: ast.expr) -> int:
        values.append(read_value(expression))
        return len(values) - 1

    def argument(expression: ast.expr) -> Argument:
        match expression:
            case ast.List(elts=items):
                return list(map(position, items))
            case ast.Constant(value=None):
                return None
        return position(expression)

    arguments = list(map(argument, call.args))
    if result_types is None:
        if not values or implied:
            raise Mistake(f"the result of '{name}' needs a type: `name: TYPE = ...`", call)
        result_types = [builder.type_of(values[0])]
    named, attributes = read_keywords(
        (keyword for keyword in call.keywords if keyword.arg != "successors"),
        data_type(result_types),
    )
    try:
        parts = form.expand(Call(arguments, named, attributes, written))
    except ValueError as reason:
        raise Mistake(f"'{name}' {reason}", call) from None
    signature = Signature(name, implied | parts.properties, parts.attributes, (), result_types)
    node = builder.add(signature, [values[each] for each in parts.operands], call)
    for keyword in call.keywords:
        if keyword.arg == "successors":
            node.successors = _read_successors(builder, keyword.value)
    return node


def _read_successors(builder: Builder, expression: ast.expr) -> list[str]:
    if not isinstance(expression, ast.List):
        raise Mistake("expected a list of blocks", expression)
    for label in expression.elts:
        if syntax.read_name(label) not in builder.labels:
            raise Mistake(f"this region has no block '{syntax.read_name(label)}'", label)
    return [block_label(syntax.read_name(label)) for label in expression.elts]


def block_label(name: str) -> str:
    """Python's identifiers may have letters that MLIR's may not."""
    return f"^_{name.encode().hex()}"
