"""Small questions about the ops that passes run on."""

from collections.abc import Iterator

from optpy.bindings import ir
from optpy.context import verify
from optpy.errors import Error


def children(op: ir.Operation) -> Iterator[ir.Operation]:
    return (child.operation for region in op.regions for block in region for child in block)


def symbol_of(op: ir.Operation) -> str:
    """The op's symbol name, or "" if it has none."""
    name = op.attributes.get("sym_name")
    is_named = isinstance(name, ir.StringAttr)
    return str(name.value_bytes.decode(errors="backslashreplace")) if is_named else ""


def complaint(op: ir.Operation) -> str:
    """What the verifier says of `op`, if anything."""
    try:
        verify(op)
    except Error as error:
        return error.message
    return ""
