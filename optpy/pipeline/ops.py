"""Small questions about the ops that passes run on."""

from optpy.bindings import ir
from optpy.context import verify
from optpy.errors import Error


def children(op: ir.Operation) -> list[ir.Operation]:
    """The ops directly within `op`. Unlike iteration, a walk imports no op's Python class."""
    found: list[ir.Operation] = []
    enter, skip = ir.WalkResult.ADVANCE, ir.WalkResult.SKIP

    def visit(inner: ir.Operation) -> ir.WalkResult:
        found.append(inner)
        return skip if len(found) > 1 else enter

    op.walk(visit, ir.WalkOrder.PRE_ORDER)
    return found[1:]


def symbol_of(op: ir.Operation) -> str:
    """The op's symbol name, or "" if it has none."""
    try:  # `op.attributes` would import the builtin dialect's classes, a tenth of our start-up
        name = ir.StringAttr(ir.SymbolTable.get_symbol_name(op))
    except ValueError:
        return ""
    return str(name.value_bytes.decode(errors="backslashreplace"))


def complaint(op: ir.Operation) -> str:
    """What the verifier says of `op`, if anything."""
    try:
        verify(op)
    except Error as error:
        return error.message
    return ""
