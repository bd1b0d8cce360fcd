"""What declarations of ops, types, passes and formats share: typed fields in a class body."""

import dataclasses
import inspect
import linecache
import numbers
import re
import sys
import types
import typing
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, get_args, get_origin

from optpy.errors import Error, Position, is_toolkit_file

REQUIRED: Any = inspect.Parameter.empty
_PLAIN_TYPES: dict[type, type] = {bool: bool, int: numbers.Integral, float: numbers.Real, str: str}


class Declared(NamedTuple):
    name: str
    annotation: Any
    default: Any


def declared_fields(cls: type) -> list[Declared]:
    """The fields in the body of `cls` itself, with postponed annotations evaluated."""
    scope = vars(sys.modules.get(cls.__module__, typing))
    # A class within the body, such as an enum, can be named there.
    inner = {name: member for name, member in vars(cls).items() if isinstance(member, type)}
    fields = []
    for name, annotation in inspect.get_annotations(cls).items():
        if name.startswith("_"):
            continue
        if isinstance(annotation, str):
            if re.match(r"(\w+\.)?ClassVar\b", annotation):
                continue
            annotation = resolve(annotation, scope, inner, name)
        if ClassVar not in (annotation, get_origin(annotation)):
            fields.append(Declared(name, annotation, _default(cls, name, annotation)))
    return fields


def resolve(
    annotation: str, scope: dict[str, Any], inner: dict[str, Any], member: str | None = None
) -> Any:
    """A postponed annotation's value, in the scope of the user's statement that is now running."""
    try:
        return eval(annotation, scope, {**_user_frame().f_locals, **inner})
    except (NameError, AttributeError, TypeError) as error:
        raise declaration_error(f"cannot resolve the type: {error}", member) from None


def _default(cls: type, name: str, annotation: Any) -> Any:
    default = vars(cls).get(name, REQUIRED)
    if isinstance(default, dataclasses.Field):
        message = f"write the default of '{name}' itself, without field(): no list is shared"
        raise declaration_error(message, name)
    if default is not REQUIRED and not _fits(default, annotation):
        raise declaration_error(f"the default of '{name}', {default!r}, is not of its type", name)
    return default


def _fits(value: Any, annotation: Any) -> bool:
    """Whether `value` suits the annotation, as far as that is a plain type."""
    if value is None:
        return True
    plain, _ = without_none(annotation)
    if element := element_of(plain):
        return isinstance(value, list | tuple) and all(_fits(item, element) for item in value)
    if choices := choices_of(plain):
        return value in choices.values()
    return isinstance(value, _PLAIN_TYPES.get(plain, object) if isinstance(plain, type) else object)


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
    frame = _user_frame()
    file, line = frame.f_code.co_filename, frame.f_lineno
    if member:
        declares = re.compile(rf"\s+(def )?{re.escape(member)}\s*[:(=]").match
        # A class statement is the block that starts at its line.
        body = enumerate(inspect.getblock(linecache.getlines(file)[line - 1 :])[1:], line + 1)
        line = next((number for number, text in body if declares(text)), line)
    return Error(
        message, at=Position(file, line, 0, linecache.getline(file, line).rstrip() or None)
    )


def claim(kind: str, name: str, cls: type, earlier: type | None) -> None:
    """Refuses a name that another class took in the same run of a file or a notebook's cell."""
    frame = _user_frame()
    cls._declared_by = frame.f_code  # type: ignore[attr-defined]
    is_copy = getattr(earlier, "_declared_by", None) is frame.f_code
    if earlier and is_copy and earlier.__name__ != cls.__name__:
        raise declaration_error(f"the {kind} '{name}' is already declared, by {earlier.__name__}")


def _user_frame() -> types.FrameType:
    frame = sys._getframe()
    while frame.f_back and (
        is_toolkit_file(frame.f_code.co_filename) or frame.f_globals is vars(types)
    ):
        frame = frame.f_back
    return frame


def documentation(declared: object) -> str:
    """The docstring of a class or function itself, never an inherited one."""
    return inspect.cleandoc(declared.__doc__ or "")
