"""What declarations of ops, types, passes and formats share: typed fields in a class body."""

import inspect
import linecache
import re
import sys
import types
import typing
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, get_args, get_origin

from optpy.errors import Error, Position, is_toolkit_file

REQUIRED: Any = inspect.Parameter.empty


class Declared(NamedTuple):
    name: str
    annotation: Any
    default: Any


def declared_fields(cls: type) -> list[Declared]:
    """The fields in the body of `cls` itself, with postponed annotations evaluated."""
    scope = vars(sys.modules.get(cls.__module__, typing))
    fields = []
    for name, annotation in inspect.get_annotations(cls).items():
        if isinstance(annotation, str):
            try:
                annotation = eval(annotation, scope)
            except NameError as error:
                raise declaration_error(f"cannot resolve the type: {error}", name) from None
        if ClassVar not in (annotation, get_origin(annotation)) and not name.startswith("_"):
            fields.append(Declared(name, annotation, vars(cls).get(name, REQUIRED)))
    return fields


def without_none(annotation: Any) -> tuple[Any, bool]:
    """`(T, True)` for `T | None`, else `(annotation, False)`."""
    members = get_args(annotation)
    if get_origin(annotation) in (typing.Union, types.UnionType) and type(None) in members:
        rest = tuple(member for member in members if member is not type(None))
        return typing.Union[rest], True  # noqa: UP007
    return annotation, False


def element_of(annotation: Any) -> Any:
    """`T` for `Sequence[T]`, `list[T]` or `tuple[T, ...]`, else `None`."""
    origin, members = get_origin(annotation), get_args(annotation)
    is_sequence = origin in (Sequence, list) or (origin is tuple and members[1:] == (...,))
    return members[0] if is_sequence and members else None


def choices_of(annotation: Any) -> dict[str, Any] | None:
    """For an enum or a `Literal`, its values by their spelling in text."""
    if get_origin(annotation) is typing.Literal:
        return {str(value): value for value in get_args(annotation)}
    if members := getattr(annotation, "__members__", None):
        return {
            member.value if isinstance(member.value, str) else name.lower(): member
            for name, member in members.items()
        }
    return None


def declaration_error(message: str, member: str | None = None) -> Error:
    """An error at the user's statement that is now running, or at `member` in its class body."""
    frame = sys._getframe()
    while frame.f_back and (
        is_toolkit_file(frame.f_code.co_filename) or frame.f_globals is vars(types)
    ):
        frame = frame.f_back
    file, line = frame.f_code.co_filename, frame.f_lineno
    if member:
        declares = re.compile(rf"\s+(def )?{re.escape(member)}\s*[:(]").match
        body = enumerate(linecache.getlines(file)[line:], line + 1)
        line = next((number for number, text in body if declares(text)), line)
    return Error(
        message, at=Position(file, line, 0, linecache.getline(file, line).rstrip() or None)
    )


def documentation(declared: object) -> str:
    """The docstring of a class or function itself, never an inherited one."""
    return inspect.cleandoc(declared.__doc__ or "")
