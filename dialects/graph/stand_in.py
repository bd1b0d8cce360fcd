"""A node's shape rule and NumPy meaning, used without a node in the IR."""

import functools
import types
from collections.abc import Mapping
from typing import Any, TypeVar

from optpy import Op

T = TypeVar("T", bound=Op)


@functools.cache
def _with_plain_fields(kind: Any) -> Any:
    plain: Any = types.new_class(kind.__name__, (kind,))
    for name in ("location", *(field.name for field in kind.schema.parameters)):
        setattr(plain, name, None)  # hides the property, which would read the IR
    plain.operands = ()
    return plain


def stand_in(kind: type[T], fields: Mapping[str, Any]) -> T:
    """An instance of `kind` with these fields. Its operands may be buffers, or just types."""
    key: type = kind
    plain = _with_plain_fields(key)
    node: T = plain.__new__(plain)
    for name, value in fields.items():
        setattr(node, name, value)
    return node
