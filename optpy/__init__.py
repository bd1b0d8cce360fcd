"""mlir-opt for Python. Each name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optpy.api import *  # noqa: F403

# The public names, by the module that defines them.
_EXPORTS = {
    "bindings": "ir",
    "context": "Context verify",
    "define.dialect": "Dialect",
    "define.ops": "Op builder",
    "define.parametric": "Attribute Type",
    "define.schema": "Region Result Value region result",
    "define.traits": "Commutative ConstantLike Isolated NoTerminator Pure SameType Terminator",
    "errors": "Error require",
    "formats": "Format Printing",
    "module": "Module emit load parse",
    "pass_types": "NamedPipeline Pass",
    "pipeline": "Pipeline",
    "plugins": "load_plugin",
    "rewriting.canonicalize": "canonicalization",
    "rewriting.conversion": "ConversionPass convert",
    "rewriting.drivers": "RewritePass apply_greedily apply_once",
    "rewriting.editing": "after at_end before erase has_one_use producer replace users walk",
    "rewriting.rules": "ERASE MODIFIED Rule rule",
    "runtime.program": "Program compile",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'optpy' has no attribute '{name}'")
        value = globals()[name] = getattr(import_module(f"optpy.{_HOMES[name]}"), name)
        return value
