"""A module as plain data, which outlives its context and can be sent to another process."""

import sys
from contextlib import suppress
from dataclasses import dataclass, field

from optpy.arrays import Array
from optpy.bindings import ir
from optpy.constant_store import keys_in
from optpy.context import Context
from optpy.errors import Error
from optpy.formats import Printing
from optpy.mlir_formats import Text
from optpy.module import Module, read
from optpy.plugins import load_plugin
from optpy.registry import PASSES
from optpy.source import Source

# Custom printers may crash on IR that nothing has verified.
_EXACT = Printing(debuginfo=True, generic=True)


@dataclass(frozen=True)
class Parcel:
    """IR, the constants that it refers to, and the Python modules that give it its meaning."""

    text: bytes
    constants: dict[str, Array] = field(compare=False)
    plugins: dict[str, str] = field(compare=False)  # a module's name -> what to load for it
    allows_unregistered: bool

    @staticmethod
    def of(op: ir.Operation) -> "Parcel":
        """Packs a top-level op. The constants are shared, not copied."""
        context = Context.of(op.context)
        text, stored = Text().render(op.opview, _EXACT), context.constants.arrays
        constants = {key: stored[key] for key in keys_in(text) if key in stored}
        return Parcel(text, constants, _plugins(context), context.allow_unregistered_dialects)

    def open(self, name: str = "module") -> Module:
        """The module, in a context of its own."""
        for imported, plugin in self.plugins.items():
            if imported not in sys.modules:
                with suppress(Error):  # if it is needed, its dialect or pass is reported as unknown
                    load_plugin(plugin)
        context = Context(self.allows_unregistered)
        for array in self.constants.values():
            array.flags.writeable = False  # pickling forgets this
        context.constants.arrays.update(self.constants)
        module = read(Source("<parcel>", self.text), context=context)
        module.source = context.source = None  # the locations are not places in this text
        module.name = name
        return module


def _plugins(context: Context) -> dict[str, str]:
    names = {kind.__module__ for kind in (*context.definitions, *PASSES.defined.values())}
    return {
        name: name if "." in name else getattr(sys.modules.get(name), "__file__", None) or name
        for name in sorted(names)
        if not name.startswith("optpy.")
    }
