"""The less usual ways in which `mlir-opt` reads an input, and its check that IR reads back."""

from collections.abc import Callable

from optpy.bindings import ir, submodule
from optpy.context import Context
from optpy.errors import Error
from optpy.formats import Printing
from optpy.mlir_formats import Bytecode, Text, load_dialects_used, parse_module
from optpy.module import Module
from optpy.source import Source


class BareText(Text):
    """MLIR whose one top-level op stays as it is, with no module put around it."""

    def parse(self, data: bytes, context: Context, source: Source) -> ir.Operation:
        if not source.is_bytecode:
            load_dialects_used(data, context)
            with context.reporting():
                text = data.decode(errors="replace")
                return ir.Operation.parse(text, source_name=source.name, context=context).operation
        # The bindings read bytecode only into a module, which they add if the top is no module.
        module = super().parse(data, context, source)
        ops = module.regions[0].blocks[0].operations
        was_added = len(ops) == 1 and b"\0module\0" not in data
        return ops[0].clone(ip=False).operation if was_added else module


def load_irdl(source: Source, context: Context) -> None:
    """Defines in `context` the dialects of an IRDL file."""
    context.source = source
    with context.reporting():
        module = ir.Module.parse(source.data if source.is_bytecode else source.utf8(), context)
        try:
            submodule("dialects.irdl").load_dialects(module)
        except RuntimeError:
            raise Error("cannot load the dialects of this IRDL file", at=source.name) from None


def verify_roundtrip(module: Module, new_context: Callable[[], Context]) -> None:
    """Raises an error unless the module reads back the same from text and from bytecode."""
    exact = Printing(debuginfo=True, generic=True)
    op = module.operation
    original = Text().render(op, exact)
    for kind, data in [("textual", original), ("bytecode", Bytecode().render(op, exact))]:
        fresh = new_context()  # a second parse in one context would rename its resources
        fresh.constants, fresh.allow_unregistered_dialects = module.context.constants, True
        fresh.source = Source(f"<{kind} roundtrip>", data)
        again = parse_module(data, fresh)
        if op.name != again.name:
            again = again.regions[0].blocks[0].operations[0].clone(ip=False)
        fresh.source = module.context.source
        if Text().render(again, exact) != original:
            raise Error(f"{kind} roundtrip testing roundtripped module differs from reference", op)
