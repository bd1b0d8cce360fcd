"""Dialects, passes and formats by name. Each is imported when it is first asked for."""

import threading
from fnmatch import fnmatchcase
from importlib import import_module
from typing import TYPE_CHECKING, Generic, TypeVar

from optpy.errors import blame

if TYPE_CHECKING:
    from optpy.define.dialect import Dialect
    from optpy.formats import Format
    from optpy.pass_types import NamedPipeline, Pass

ENTRY_POINT_GROUP = "optpy.plugins"

T = TypeVar("T")


class Registry(Generic[T]):
    """A table of named things. A later definition replaces an earlier one of the same name."""

    def __init__(self) -> None:
        self.defined: dict[str, T] = {}
        self._deferred: list[tuple[str, str]] = []

    def add(self, name: str, entry: T) -> None:
        self.defined[name] = entry

    def defer(self, module: str, *patterns: str) -> None:
        """Says that importing `module` defines the names that match these glob patterns."""
        self._deferred += [(pattern, module) for pattern in patterns]

    def get(self, name: str) -> T | None:
        if not self._import_definition(name):
            load_installed_plugins()
            self._import_definition(name)
        return self.defined.get(name)

    def names(self) -> list[str]:
        """The defined names and the deferred patterns, with no deferred module imported."""
        load_installed_plugins()
        return sorted({*self.defined, *(pattern for pattern, _ in self._deferred)})

    def all(self) -> dict[str, T]:
        load_installed_plugins()
        for _, module in self._deferred:
            import_module(module)
        return dict(sorted(self.defined.items()))

    def _import_definition(self, name: str) -> bool:
        for pattern, module in self._deferred:
            if name not in self.defined and fnmatchcase(name, pattern):
                import_module(module)
        return name in self.defined


DIALECTS: Registry["Dialect"] = Registry()
PASSES: Registry["type[Pass] | type[NamedPipeline]"] = Registry()
FORMATS: Registry["type[Format]"] = Registry()

DIALECTS.defer("optpy.constants", "optpy")
FORMATS.defer("optpy.mlir_formats", "mlir", "bytecode")
FORMATS.defer("optpy.script.format", "script")
FORMATS.defer("optpy.picture.formats", "dot", "svg")

_plugins_lock = threading.RLock()
_plugins_loaded = False


def load_installed_plugins() -> None:
    """Imports the entry points of installed packages, once. A native-only run never needs to."""
    global _plugins_loaded
    with _plugins_lock:
        if _plugins_loaded:
            return
        _plugins_loaded = True
        from importlib.metadata import entry_points

        failures = []
        for entry_point in entry_points(group=ENTRY_POINT_GROUP):
            try:
                entry_point.load()
            except Exception as exception:  # the others must still load, as there is no second try
                failures.append(blame(exception, f"plugin '{entry_point.value}'"))
        if failures:
            raise failures[0]
