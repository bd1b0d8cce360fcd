"""The words of the script language, and the spelling of op names in it."""

import keyword
from functools import lru_cache

from optpy.script.operators import MODIFIERS
from optpy.script.syntax import is_identifier
from optpy.script.types import named_type

# Called by a bare name, these are the language's own. Any other name calls a function of the IR.
_WORDS = """affine alloc alloca attribution block broadcast call carry cast constants continuation
continued flags forall launch max min module nan op parallel proceed range region"""
BUILTINS = frozenset([*_WORDS.split(), *MODIFIERS])


def is_function_name(name: str) -> bool:
    return is_identifier(name) and name not in BUILTINS and not named_type(name)


@lru_cache(maxsize=4096)
def dotted_name(op_name: str) -> str | None:
    """`scf.yield_` for "scf.yield". None if the name cannot be written with dots."""
    parts = [f"{part}_" if keyword.iskeyword(part) else part for part in op_name.split(".")]
    if len(parts) in range(2, 20) and all(map(is_identifier, parts)):
        return ".".join(parts) if undotted_name(parts) == op_name else None
    return None


def undotted_name(parts: list[str]) -> str:
    return ".".join(
        part[:-1] if part.endswith("_") and keyword.iskeyword(part[:-1]) else part for part in parts
    )
