"""MLIR's text for the attributes in a script."""

import ast
from collections.abc import Iterable

from optpy.generic import text
from optpy.script import literals, syntax
from optpy.script.syntax import Mistake
from optpy.script.types import read_size, read_type


def read_keywords(
    keywords: Iterable[ast.keyword], result_type: str = ""
) -> tuple[dict[str, str], dict[str, str]]:
    """The named attributes of a call, and those under `attrs=`."""
    named: dict[str, str] = {}
    attributes: dict[str, str] = {}
    for keyword in keywords:
        if keyword.arg is None:
            named |= read_dictionary(keyword.value)
        elif keyword.arg == "attrs":
            attributes |= read_dictionary(keyword.value)
        elif keyword.arg in named:
            raise Mistake(f"'{keyword.arg}' is given twice", keyword)
        else:
            named[keyword.arg] = read_attribute(keyword.value, result_type)
    return named, attributes


def read_dictionary(expression: ast.expr) -> dict[str, str]:
    if not isinstance(expression, ast.Dict):
        raise Mistake('expected a dictionary, such as {"name": 1}', expression)
    return {
        syntax.read_string(key or value): read_attribute(value)
        for key, value in zip(expression.keys, expression.values, strict=True)
    }


def read_attribute(expression: ast.expr, result_type: str = "") -> str:
    match expression:
        case ast.Constant(value=str(string)):
            return text.quote(string)
        case ast.Name(id="unit"):
            return "unit"
        case ast.List(elts=items):
            sizes = [read_size(item).replace("?", text.DYNAMIC) for item in items]
            return text.join_array(sizes, "i64")
        case ast.Tuple(elts=items):
            return f"[{', '.join(map(read_attribute, items))}]"
        case ast.Dict():
            return text.join_dictionary(read_dictionary(expression))
        case ast.Subscript(value=ast.Name(id="meta"), slice=name):
            return syntax.read_string(name)
        case ast.Call(func=ast.Name(id="mlir")):
            return syntax.read_string(syntax.arguments_of(expression, 'mlir("TEXT")', 1)[0])
        case ast.Call(func=ast.Name(id="stored")):
            key, type = _with_type(expression, 'stored("KEY", TYPE)', result_type)
            return f"#optpy.stored<{text.quote(syntax.read_string(key))}, {type}>"
        case ast.Call(func=ast.Name(id="dense")):
            elements, type = _with_type(expression, "dense(ELEMENTS, TYPE)", result_type)
            return f"dense<{_read_elements(elements, text.element_of(type))}> : {type}"
    if literal := literals.read_literal(expression, literals.ATTRIBUTE):
        return literal[0]
    raise Mistake('expected an attribute: a literal, or mlir("TEXT")', expression)


def _with_type(call: ast.Call, usage: str, result_type: str) -> tuple[ast.expr, str]:
    first, *type = syntax.arguments_of(call, usage, 2, 1 if result_type else 2)
    return first, read_type(type[0]) if type else result_type


def _read_elements(expression: ast.expr, type: str) -> str:
    if isinstance(expression, ast.List):
        return f"[{', '.join(_read_elements(item, type) for item in expression.elts)}]"
    return literals.read_number(expression, type)
