"""A rule: a small function from an op to what replaces it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, get_args, overload

from optpy.bindings import ir
from optpy.context import Context, is_native_dialect
from optpy.declaring import declaration_error, resolve
from optpy.errors import Error, Position, suggestion
from optpy.registry import DIALECTS


class Outcome(Enum):
    ERASE = "erase"
    MODIFIED = "modified"


ERASE = Outcome.ERASE
"""What a rule returns to have its op erased."""
MODIFIED = Outcome.MODIFIED
"""What a rule returns after it has made its own edits."""


@dataclass(frozen=True, eq=False)
class Rule:
    """A function, and the ops that it is tried on: classes, with their subclasses, or names."""

    function: Callable[..., Any]
    roots: tuple[type | str, ...]
    name: str
    fuse_locations: bool = True

    def __call__(self, op: Any, *old_types: Any) -> Any:
        return self.function(op, *old_types)

    @property
    def position(self) -> Position:
        """Where the rule is written."""
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        return Position(code.co_filename, code.co_firstlineno) if code else Position("<unknown>")

    def op_names(self) -> set[str]:
        names, pending = set(), list(self.roots)
        while pending:
            root = pending.pop()
            if isinstance(root, str):
                names.add(root)
            else:
                pending += root.__subclasses__()
                pending += [name] if (name := getattr(root, "OPERATION_NAME", None)) else []
        return names


@overload
def rule(  # type: ignore[overload-overlap]
    *roots: type | str, name: str | None = None, fuse_locations: bool = True
) -> Callable[[Callable[..., Any]], Rule]: ...
@overload
def rule(function: Callable[..., Any], /) -> Rule: ...
def rule(*roots: Any, name: str | None = None, fuse_locations: bool = True) -> Any:
    """Makes a function a rule for the ops that its parameter's annotation, or `roots`, names.

    The function returns `None` for no match; a value, several values or an op to replace its op
    with; `ERASE`; or `MODIFIED`. What it builds goes before the op. New ops get the fused location
    of the ops that they replace, or with `fuse_locations=False` that of the matched op alone.
    """
    if len(roots) == 1 and not isinstance(roots[0], type | str):
        return rule()(roots[0])

    def declare(function: Callable[[Any], Any]) -> Rule:
        title = name or getattr(function, "__name__", "rule")
        kinds = roots or _annotated_roots(function)
        if not kinds or not all(map(_is_root, kinds)):
            raise declaration_error(
                f"rule '{title}' must take one op: annotate its parameter with the op's class, "
                'or write @rule("dialect.op")'
            )
        return Rule(function, kinds, title, fuse_locations)

    return declare


def checked_rule(given: Any) -> Rule:
    if not isinstance(given, Rule):
        raise Error(f"{getattr(given, '__name__', given)!r} is not a rule: add @rule to it")
    return given


def check_known(name: str, context: Context, at: Position | None = None) -> None:
    """Raises an error if no op or dialect can have this name, which would silently never match."""
    prefix, dot, _ = name.partition(".")
    if context.allow_unregistered_dialects or context.is_registered_operation(name):
        return
    if not is_native_dialect(prefix) and (dialect := DIALECTS.get(prefix)):
        known = [kind.OPERATION_NAME for kind in dialect.ops.values()]
        if dot and name not in known:
            raise Error(f"there is no op '{name}'{suggestion(name, known)}", at)
    elif dot:
        raise Error(f"there is no op '{name}'", at)
    else:
        try:
            context.get_dialect_descriptor(name)
        except ValueError:
            raise Error(f"there is no dialect '{name}'", at) from None


def _annotated_roots(function: Callable[[Any], Any]) -> tuple[Any, ...]:
    parameters = list(inspect.signature(function).parameters.values())
    annotation = parameters[0].annotation if parameters else None
    if isinstance(annotation, str):
        annotation = resolve(annotation, inspect.unwrap(function).__globals__, {})
    return get_args(annotation) or (annotation,)


def _is_root(root: Any) -> bool:
    return isinstance(root, str) or (isinstance(root, type) and issubclass(root, ir.OpView))
