"""Small pieces of Python's syntax, for writing it and for reading its `ast`."""

import ast
import keyword
import re
import unicodedata

VERSION = 1
DYNAMIC = "_"  # a size, stride or offset that is known only at run time
# Halves of surrogate pairs, but for those that stand for bytes which are not UTF-8.
_NO_CHARACTER = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")


class Mistake(Exception):
    """Something in a script that has no meaning. The reader adds the file's name."""

    def __init__(self, message: str, at: ast.expr | ast.stmt | ast.arg | ast.keyword) -> None:
        super().__init__(message)
        self.position = (at.lineno, at.col_offset + 1)


def is_identifier(name: str) -> bool:
    """Whether Python reads `name` as an identifier, and as that very one."""
    return (
        name.isidentifier()
        and not keyword.iskeyword(name)
        and unicodedata.is_normalized("NFKC", name)
    )


def write_string(string: str) -> str:
    written = repr(string)
    return written if '"' in string or "'" in string else f'"{written[1:-1]}"'


def write_tuple(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def read_string(expression: ast.expr) -> str:
    match expression:
        case ast.Constant(value=str(string)) if not _NO_CHARACTER.search(string):
            return string
    raise Mistake("expected a string", expression)


def read_integer(expression: ast.expr) -> int | None:
    match expression:
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
            return -number
    return None


def read_name(expression: ast.expr) -> str:
    if not isinstance(expression, ast.Name):
        raise Mistake("expected a name", expression)
    return expression.id


def items_of(expression: ast.expr) -> list[ast.expr]:
    """The items of a tuple; anything else is one item."""
    return expression.elts if isinstance(expression, ast.Tuple) else [expression]


def is_dynamic(expression: ast.expr) -> bool:
    return isinstance(expression, ast.Name) and expression.id == DYNAMIC


def call_to(name: str, expression: ast.expr) -> ast.Call | None:
    match expression:
        case ast.Call(func=ast.Name(id=called)) if called == name:
            return expression
    return None


def arguments_of(call: ast.Call, usage: str, *counts: int) -> list[ast.expr]:
    """The arguments of a call that takes one of `counts` of them, and no keywords."""
    if len(call.args) not in counts or call.keywords:
        raise Mistake(f"expected {usage}", call)
    return call.args
