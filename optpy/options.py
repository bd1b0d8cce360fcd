"""Typed options of passes, pipelines and formats, in MLIR's syntax: `{size=4 keep=a,b}`."""

import copy
import inspect
import re
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform, get_origin

from optpy.declaring import (
    REQUIRED,
    choices_of,
    declaration_error,
    declared_fields,
    element_of,
    without_none,
)
from optpy.errors import Error, suggestion

_TRUTH = {"": True, "true": True, "1": True, "false": False, "0": False}
_CLOSERS = {"{": "}", "(": ")", "[": "]", '"': '"', "'": "'"}


class OptionError(Error):
    """A bad option. `offset` is its place in the text that was parsed."""

    offset = 0


class Option(NamedTuple):
    """One field of a `Configurable`. `kind` is the type of a value, or of a list's elements."""

    field: str
    kind: Any
    sequence: type | None
    default: Any

    @property
    def name(self) -> str:
        return self.field.replace("_", "-")

    @property
    def syntax(self) -> str:
        """How help shows the value: `<int>`, `<a|b>`, `<str>,...`."""
        choices = choices_of(self.kind)
        one = "|".join(choices) if choices else self.kind.__name__
        return f"<{one}>,..." if self.sequence else f"<{one}>"

    def parse(self, text: str) -> Any:
        if self.sequence is None:
            return self._parse_one(_unquote(text))
        items = _split(_unquote(text), ",")
        return self.sequence(self._parse_one(_unquote(item.strip())) for _, item in items)

    def format(self, value: Any) -> str:
        if self.sequence is None:
            return self._format_one(value)
        return "{" + ",".join(map(self._format_one, value)) + "}"

    def _parse_one(self, text: str) -> Any:
        try:
            if choices := choices_of(self.kind):
                return choices[text]
            if self.kind is bool:
                return _TRUTH[text.lower()]
            return parse_integer(text) if self.kind is int else self.kind(text)
        except (KeyError, ValueError):
            raise OptionError(f"option '{self.name}' takes {self.syntax}, not '{text}'") from None

    def _format_one(self, value: Any) -> str:
        if choices := choices_of(self.kind):
            return next(text for text, choice in choices.items() if choice == value)
        text = str(value).lower() if self.kind is bool else str(value)
        if re.fullmatch(r"""[^\s,{}()\[\]"']+""", text):
            return text
        return next((f"{mark}{text}{mark}" for mark in "\"'" if mark not in text), f"{{{text}}}")


@dataclass_transform(kw_only_default=True, eq_default=False)
class Configurable:
    """A class whose annotated fields are options: bool, int, float, str, enum, or a list."""

    options: ClassVar[dict[str, Option]] = {}

    def __init_subclass__(cls) -> None:
        cls.options = dict(cls.options)
        for field, annotation, default in declared_fields(cls):
            plain, _ = without_none(annotation)
            element = element_of(plain)
            sequence = element and (list if get_origin(plain) is list else tuple)
            option = Option(field, element or plain, sequence, default)
            if option.kind not in (bool, int, float, str) and not choices_of(option.kind):
                kinds = "bool, int, float, str, an enum, or a list of one of these"
                raise declaration_error(f"option '{field}' must be {kinds}", field)
            if option.name not in cls.options and cls._inherits(field):
                raise declaration_error(f"'{field}' is taken: give the option another name", field)
            cls.options[option.name] = option
        if cls.options and not inspect.getfullargspec(cls.__init__).varkw:
            message = "'__init__' must take **options, and pass them to super().__init__"
            raise declaration_error(message, "__init__")

    def __init__(self, **values: Any) -> None:
        for option in self.options.values():
            default = getattr(type(self), option.field, REQUIRED)
            value = values.pop(option.field, default)
            if value is REQUIRED:
                raise OptionError(f"option '{option.name}' needs a value")
            setattr(self, option.field, copy.copy(value))
        for field in values:
            raise self._unknown(field)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """An instance with the options in `text`, which is what stands between the braces."""
        values: dict[str, Any] = {}
        for offset, item in _split(text, " \t\r\n"):
            name, _, value = item.partition("=")
            try:
                if name not in cls.options:
                    raise cls._unknown(name)
                option = cls.options[name]
                parsed = option.parse(value)
                if option.sequence and option.field in values:  # as in MLIR, a list is added to
                    parsed = values[option.field] + parsed
                values[option.field] = parsed
            except OptionError as error:
                error.offset = offset
                raise
        return cls(**values)

    def options_text(self) -> str:
        """Every option that has a value, in the form that `from_text` reads."""
        values = ((option, getattr(self, option.field)) for option in self.options.values())
        return " ".join(f"{o.name}={o.format(value)}" for o, value in values if value is not None)

    @classmethod
    def _unknown(cls, name: str) -> OptionError:
        known = f"; the options are {', '.join(cls.options)}" if cls.options else "; it takes none"
        hint = suggestion(name, cls.options) or known
        field = name.replace("-", "_")
        default = None if cls._inherits(field) else vars(cls).get(field)
        if isinstance(default, int | float | str):
            hint = f"; to be one, it needs an annotation: '{field}: {type(default).__name__}'"
        return OptionError(f"no such option '{name}'{hint}")

    @classmethod
    def _inherits(cls, field: str) -> bool:
        return any(hasattr(base, field) for base in cls.__bases__)


def parse_integer(text: str) -> int:
    """A decimal or, as LLVM also reads it, a hexadecimal integer."""
    return int(text, 16 if "x" in text.lower() else 10)


def _split(text: str, separators: str) -> Iterator[tuple[int, str]]:
    """The non-empty pieces between separators that are outside quotes and brackets."""
    start = 0
    closers: list[str] = []
    for index, character in enumerate(text):
        if closers and character == closers[-1]:
            closers.pop()
        elif character in _CLOSERS and not (closers and closers[-1] in "\"'"):
            closers.append(_CLOSERS[character])
        elif character in separators and not closers:
            if index > start:
                yield start, text[start:index]
            start = index + 1
    if closers:
        error = OptionError(f"missing {closers[-1]} in the options")
        error.offset = start
        raise error
    if start < len(text):
        yield start, text[start:]


def _unquote(text: str) -> str:
    """`text` without the quotes or braces around all of it. `{a},{b}` has none."""
    is_wrapped = len(text) > 1 and text[0] in "{\"'" and text[-1] == _CLOSERS[text[0]]
    return text[1:-1] if is_wrapped and len(list(_split(text, ","))) == 1 else text
