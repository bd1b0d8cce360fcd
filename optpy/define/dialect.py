"""A dialect: a named set of declarations, loaded into each context that uses it."""

import re
import sys
from types import ModuleType
from typing import TYPE_CHECKING

from optpy.bindings import extension
from optpy.context import Context, is_native_dialect
from optpy.declaring import declaration_error
from optpy.registry import DIALECTS

if TYPE_CHECKING:
    from optpy.define.ops import Op
    from optpy.define.parametric import Attribute, Type

# Each time that the bindings wrap an op they try to import a module for its dialect, and they
# do not remember a failure. An empty module under this prefix makes ops ten times cheaper.
_WRAPPERS = "optpy.define._wrappers"
extension.globals.append_dialect_search_prefix(_WRAPPERS)


class Dialect:
    """A namespace for ops, types and attributes. Making one registers it."""

    def __init__(self, name: str, doc: str = "") -> None:
        if not re.fullmatch(r"[a-z_][a-z0-9_]*", name):
            raise declaration_error(f"'{name}' cannot name a dialect: use a-z, digits and '_'")
        if is_native_dialect(name):
            raise declaration_error(f"'{name}' is one of MLIR's own dialects: choose another name")
        self.name = name
        self.doc = doc
        self.ops: dict[str, type[Op]] = {}
        self.types: dict[str, type[Type]] = {}
        self.attributes: dict[str, type[Attribute]] = {}
        sys.modules.setdefault(f"{_WRAPPERS}.{name}", ModuleType(name))
        DIALECTS.add(name, self)

    def load(self, context: Context) -> None:
        """Defines in `context` whatever it lacks. Parsing and builders call this by themselves."""
        from optpy.define.loading import load

        load(self, Context.of(context))

    def __repr__(self) -> str:
        return f"Dialect({self.name!r})"


def check_name(kind: str, name: str, dialect: Dialect | None) -> Dialect:
    """Checks the keywords of a class statement that declares an op, type or attribute."""
    if not isinstance(dialect, Dialect):
        raise declaration_error(f"{kind} '{name}' needs 'dialect=', a Dialect")
    if not re.fullmatch(r"[a-z_][a-z0-9_]*(\.[a-z0-9_]+)*", name):
        raise declaration_error(f"'{name}' cannot name this {kind}: use a-z, digits, '_' and '.'")
    if name.startswith(f"{dialect.name}."):
        raise declaration_error(f"the dialect's name is added: write '{name.partition('.')[2]}'")
    return dialect
