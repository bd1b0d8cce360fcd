"""Constructors whose parameters are a class's fields."""

from collections.abc import Callable, Sequence
from typing import Any

from optpy.bindings import ir
from optpy.declaring import REQUIRED
from optpy.define.schema import Field
from optpy.errors import Error


def constructor(
    owner: str, fields: Sequence[Field], keywords: Sequence[str], call: str, **scope: Any
) -> Callable[..., None]:
    """An `__init__` that runs the statement `call`, in which the names of `scope` are known.

    It is compiled, as a dataclass's is, because binding arguments by hand is five times slower.
    """
    parameters, defaulted = ["self"], False
    for field in fields:
        defaulted = defaulted or field.default is not REQUIRED
        parameters.append(f"{field.name}=_defaults['{field.name}']" if defaulted else field.name)
    parameters += ["*", *(f"{keyword}=None" for keyword in keywords)] if keywords else []
    scope["_defaults"] = {field.name: field.default for field in fields}
    exec(compile(f"def __init__({', '.join(parameters)}): {call}", "<optpy>", "exec"), scope)
    function: Callable[..., None] = scope["__init__"]
    function.__qualname__ = owner
    return function


def tuple_of(fields: Sequence[Field]) -> str:
    return f"({''.join(f'{field.name}, ' for field in fields)})"


def encode(field: Field, value: Any) -> ir.Attribute:
    assert field.codec
    try:
        return field.codec.encode(value)
    except (TypeError, ValueError, AttributeError, OverflowError):
        got = "missing" if value is REQUIRED else repr(value)
        got = "a Value, as for an operand" if isinstance(value, ir.Value) else got
        raise Error(f"'{field.name}' must be {field.codec.description}, but is {got}") from None
