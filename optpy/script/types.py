"""Types in a script: `f32`, `f32x8`, `f32[2, 3]`, `Buffer(...)`, or MLIR's text in a string."""

import ast
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from optpy.generic import text
from optpy.generic.text import Shaped
from optpy.script import syntax
from optpy.script.syntax import Mistake

TYPE_NAME = r"(?:index|[su]?i\d+|[bt]?f\d+(?:E[A-Z0-9]+)?)(?:x[1-9]\d*)*"
_NAMED = re.compile(TYPE_NAME, re.ASCII)
_STRIDED = re.compile(r"strided<\[(.*)\](?:, offset: (.*))?>")
_FRAGMENT = re.compile(r'!gpu\.mma_matrix<(\d+)x(\d+)x(\w+), "(\w+)">')
_GPU_SPACES = {name: f"#gpu.address_space<{name}>" for name in ("global", "workgroup", "private")}
_GPU_SPACE_NAMES = {attribute: name for name, attribute in _GPU_SPACES.items()}


def named_type(name: str) -> str | None:
    """The scalar or vector type that a name such as `f32` or `f32x8` stands for."""
    if not _NAMED.fullmatch(name):
        return None
    element, *dims = re.split(r"x(?=\d)", name)
    return str(Shaped("vector", tuple(dims), element)) if dims else name


def type_name(type: str) -> str | None:
    vector = text.shaped(type)
    name = "x".join([vector.element, *vector.dims]) if vector else type
    return name if named_type(name) == type else None


@lru_cache(maxsize=4096)
def write_type(type: str) -> str:
    if name := type_name(type):
        return name
    if found := _FRAGMENT.fullmatch(type):
        return f'Fragment({found[3]}[{found[1]}, {found[2]}], "{found[4]}")'
    shaped = text.shaped(type)
    if shaped and "*" not in shaped.dims and (element := type_name(shaped.element)):
        array = f"{element}[{', '.join(map(_write_size, shaped.dims)) or '()'}]"
        if shaped.kind == "memref":
            return f"Buffer({', '.join([array, *map(_write_buffer_extra, shaped.extras)])})"
        if shaped.kind == "tensor" and not shaped.extras:
            return array
    return syntax.write_string(type)


def _write_size(size: str) -> str:
    return syntax.DYNAMIC if size == "?" else size


def _write_buffer_extra(extra: str) -> str:
    if found := _STRIDED.fullmatch(extra):
        strides = f"strides=[{', '.join(map(_write_size, text.split(found[1])))}]"
        return f"{strides}, offset={_write_size(found[2])}" if found[2] else strides
    if extra.startswith(("#map", "affine_map<")):
        return f"layout={syntax.write_string(extra)}"
    if extra.isdecimal():
        return f"space={extra}"
    return f"space={syntax.write_string(_GPU_SPACE_NAMES.get(extra, extra))}"


def data_type(result_types: Sequence[str]) -> str:
    """The type that an op's `dense(...)` and `stored(...)` have unless they give another."""
    if len(result_types) != 1:
        return ""
    shaped = text.shaped(result_types[0])
    if shaped and shaped.kind == "memref":
        return str(Shaped("tensor", shaped.dims, shaped.element))
    return result_types[0]


def read_size(expression: ast.expr) -> str:
    if syntax.is_dynamic(expression):
        return "?"
    size = syntax.read_integer(expression)
    if size is None:
        raise Mistake("expected an integer, or _ for one that is known at run time", expression)
    return str(size)


def read_type(expression: ast.expr, read_dim: Callable[[ast.expr], str] = read_size) -> str:
    match expression:
        case ast.Name(id=name) if type := named_type(name):
            return type
        case ast.Constant(value=str(type)) if type:
            return type
        case ast.Subscript():
            return str(_read_array(expression, read_dim))
        case ast.Call(func=ast.Name(id="Buffer"), args=[ast.Subscript() as array]):
            extras = _read_buffer_extras(expression.keywords)
            return str(_read_array(array, read_dim)._replace(kind="memref", extras=extras))
        case ast.Call(func=ast.Name(id="Fragment"), args=[ast.Subscript() as array, role]):
            _, dims, element, _ = _read_array(array, read_size)
            role_text = text.quote(syntax.read_string(role))
            return f"!gpu.mma_matrix<{'x'.join([*dims, element])}, {role_text}>"
    raise Mistake("expected a type, such as f32, f32x8, f32[2, 3] or Buffer(f32[4])", expression)


def _read_array(array: ast.Subscript, read_dim: Callable[[ast.expr], str]) -> Shaped:
    dims = tuple(map(read_dim, syntax.items_of(array.slice)))
    return Shaped("tensor", dims, read_type(array.value))


def _read_buffer_extras(keywords: list[ast.keyword]) -> tuple[str, ...]:
    given = {keyword.arg: keyword.value for keyword in keywords}
    layout, space = [], []
    for keyword in keywords:
        match keyword.arg, keyword.value:
            case "strides", ast.List(elts=strides):
                offset = read_size(given["offset"]) if "offset" in given else "0"
                suffix = "" if offset == "0" else f", offset: {offset}"
                layout.append(f"strided<[{', '.join(map(read_size, strides))}]{suffix}>")
            case "offset", _ if "strides" in given:
                pass
            case "layout", ast.Constant(value=str(attribute)):
                layout.append(attribute)
            case "space", ast.Constant(value=str(name) | int(name)):
                space.append(_GPU_SPACES.get(str(name), str(name)))
            case _:
                usage = 'strides=[...] with an optional offset=, layout="..." and space='
                raise Mistake(f"a Buffer takes {usage}", keyword)
    return (*layout, *space)
