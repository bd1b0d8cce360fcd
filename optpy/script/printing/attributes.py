"""Attributes as Python literals where there is one, and as MLIR's text otherwise."""

import re

from optpy.generic import text
from optpy.generic.tree import WHOLE
from optpy.script import literals, syntax
from optpy.script.printing.meta import Meta
from optpy.script.syntax import write_string
from optpy.script.types import write_type

_LONGEST_INLINE = 200
_DEEPEST = 8
_DENSE = re.compile(r"dense<([-+.,\w\[\] ]+)> : (.*)")
_STORED = re.compile(rf"#optpy\.stored<({text.STRING}), (.*)>")
_NUMBER = re.compile(r"[-+.\w]+")
_RESERVED_KEYWORDS = ("attrs", "successors", WHOLE)


class Attributes:
    def __init__(self, meta: Meta) -> None:
        self.meta = meta

    def keywords(
        self, named: dict[str, str], attributes: dict[str, str], result_type: str = ""
    ) -> list[str]:
        """`name=value, ..., attrs={...}` for a call."""
        odd = {
            name: value
            for name, value in named.items()
            if not syntax.is_identifier(name) or name in _RESERVED_KEYWORDS
        }
        written = [f"{k}={self.write(v, result_type)}" for k, v in named.items() if k not in odd]
        if odd:
            written.append(f"**{self.dictionary(odd)}")
        if attributes:
            written.append(f"attrs={self.dictionary(attributes)}")
        return written

    def dictionary(self, entries: dict[str, str], depth: int = 0) -> str:
        items = (f"{write_string(k)}: {self.write(v, '', depth + 1)}" for k, v in entries.items())
        return f"{{{', '.join(items)}}}"

    def write(self, attribute: str, result_type: str = "", depth: int = 0) -> str:
        """`result_type` is already shown beside the attribute, so it is not repeated."""
        if attribute in self.meta.entries:
            return f"meta[{write_string(attribute)}]"
        if attribute.startswith("{") and depth < _DEEPEST:
            return self.dictionary(text.split_dictionary(attribute), depth)
        # A literal can be much shorter than MLIR's text, but never by more than this.
        if len(attribute) <= 8 * _LONGEST_INLINE:
            written = self._literal(attribute, result_type, depth)
            written = written or f"mlir({write_string(attribute)})"
            if len(written) <= _LONGEST_INLINE:
                return written
        return f"meta[{write_string(self.meta.alias_for(attribute, 'data'))}]"

    def _literal(self, attribute: str, result_type: str, depth: int) -> str | None:
        if attribute == "unit":
            return attribute
        if text.is_string(attribute):
            return write_string(text.unquote(attribute))
        if (numbers := text.split_array(attribute, "i64")) is not None:
            return f"[{', '.join(syntax.DYNAMIC if n == text.DYNAMIC else n for n in numbers)}]"
        if attribute.startswith("[") and depth < _DEEPEST:
            items = text.split(attribute[1:-1])
            return syntax.write_tuple([self.write(item, "", depth + 1) for item in items])
        if found := _STORED.fullmatch(attribute):
            return _typed("stored", write_string(text.unquote(found[1])), found[2], result_type)
        return literals.write_literal(attribute, literals.ATTRIBUTE) or _dense(
            attribute, result_type
        )


def _dense(attribute: str, result_type: str) -> str | None:
    found = _DENSE.fullmatch(attribute)
    if not found:
        return None
    element = text.element_of(found[2])
    numbers = {n: literals.write_number(n, element) for n in _NUMBER.findall(found[1])}
    if not numbers or None in numbers.values():
        return None
    elements = _NUMBER.sub(lambda number: str(numbers[number[0]]), found[1])
    return _typed("dense", elements, found[2], result_type)


def _typed(function: str, argument: str, type: str, result_type: str) -> str:
    arguments = [argument] if type == result_type else [argument, write_type(type)]
    return f"{function}({', '.join(arguments)})"
