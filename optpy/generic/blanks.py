"""What MLIR knows about a kind of op, which the bindings tell only of an op that exists."""

from collections.abc import Iterable
from contextlib import suppress

from optpy.bindings import ir


def blank_op(name: str, context: ir.Context, attributes: Iterable[str] = ()) -> ir.OpView | None:
    """An op with nothing but these unit attributes, or None if no dialect has such an op."""
    if not name.isprintable():  # the bindings take only valid Unicode
        return None
    with suppress(ValueError):
        context.get_dialect_descriptor(name.partition(".")[0])  # loads the dialect
    if not context.is_registered_operation(name):
        return None
    units = dict.fromkeys(filter(str.isprintable, attributes), ir.UnitAttr.get(context))
    return ir.Operation.create(name, attributes=units, loc=ir.Location.unknown(context), ip=False)
