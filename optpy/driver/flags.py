"""Command lines as LLVM's tools read them, declared as classes whose attributes are flags.

Every flag takes one dash or two. A required value follows `=` or a space; an optional one, `=`.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import Any, ClassVar, Generic, Self, TypeVar

from optpy.bindings import DISTRIBUTION
from optpy.errors import Error, suggestion
from optpy.options import parse_integer
from optpy.output import is_same_file

T = TypeVar("T")

_HELP_COLUMN, _HELP_WIDTH = 36, 100


class Flag(Generic[T]):
    """A flag named after its attribute. `read(text, value so far)` gives its new value.

    `bare` is the text that it stands for when it has none; without that, a value is required.
    """

    def __init__(
        self,
        help: str,
        syntax: str,
        default: T,
        read: Callable[[str, T], T],
        bare: str | None = None,
        also: str = "",
    ) -> None:
        self.help, self.syntax, self.default, self.read = help, syntax, default, read
        self.bare = bare
        self.names = also.split()

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.attribute = attribute
        self.names.insert(0, attribute.replace("_", "-"))

    def __get__(self, instance: object, owner: type) -> T:
        return self.default

    @property
    def usage(self) -> str:
        """`--name=VALUE`, with brackets if the value is optional."""
        value = f"={self.syntax}" if self.bare is None else self.syntax and f"[={self.syntax}]"
        return dashed(self.names[0]) + value


def switch(help: str, default: Any = False, also: str = "") -> Flag[bool]:
    """On when given. It also takes `=true` and `=false`."""
    return Flag(help, "", default, lambda text, _: truth(text), "true", also)


def value(
    syntax: str, help: str, kind: Callable[[str], T], bare: str | None = None, also: str = ""
) -> Flag[T | None]:
    """One value, which `kind` reads or refuses with a ValueError. The last one given counts."""
    return Flag(help, syntax, None, lambda text, _: kind(text), bare, also)


def values(syntax: str, help: str, kind: Callable[[str], T], also: str = "") -> Flag[tuple[T, ...]]:
    """A flag that may be repeated. If `syntax` ends in `,...`, it also takes a list."""

    def read(text: str, earlier: tuple[T, ...]) -> tuple[T, ...]:
        items = [item.strip() for item in text.split(",")] if syntax.endswith(",...") else [text]
        return (*earlier, *map(kind, items))

    return Flag(help, syntax, (), read, None, also)


def choice(choices: str, help: str, bare: str | None = None, also: str = "") -> Flag[str | None]:
    """One of the words in `a|b|c`."""

    def read(text: str) -> str:
        if text != bare and text not in choices.split("|"):
            raise ValueError(f"one of {choices}")
        return text

    return value(choices, help, read, bare, also)


def truth(text: str) -> bool:
    if text.lower() not in ("true", "1", "false", "0"):
        raise ValueError("true or false")
    return text.lower() in ("true", "1")


def integer(least: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        is_number = re.fullmatch(r"-?[0-9]{1,18}|0x[0-9a-fA-F]{1,15}", text)
        if is_number and (number := parse_integer(text)) >= least:
            return number
        raise ValueError(f"a whole number from {least} up")

    return read


def word(text: str) -> str:
    """Any text but the empty one, such as a path or a name."""
    if not text or "\0" in text:
        raise ValueError("a value")
    return text


class _NewFile(str):
    """The name of an output that must not replace any other file of the command."""


def new_file(text: str) -> str:
    return _NewFile(word(text))


def dashed(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name}"


class Flags:
    """A group of flags; the first line of its docstring heads it in the help.

    A command's class derives from its groups and sets `usage`. Each group reads its own flags.
    """

    usage: ClassVar[str] = ""

    help = value(
        "PASS", "Show this help, or the options of a pass.", str, bare="", also="h help-hidden"
    )
    version = switch("Show the versions of opt-py and of its MLIR.")

    def __init__(self) -> None:
        self.known = flags_of(type(self))
        self.positional: list[str] = []

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> Self:
        flags, pending = cls(), iter(arguments)
        for argument in pending:
            if argument == "--":
                flags.positional += pending
            elif argument == "-" or not argument.startswith("-"):
                flags.positional.append(argument)
            else:
                flags._take(argument, pending)
        flags._keep_files_apart()
        return flags

    def _keep_files_apart(self) -> None:
        files = [("the input", name) for name in self.positional]
        for flag in dict.fromkeys(self.known.values()):
            if flag.syntax in ("FILE", "PLUGIN") and (given := getattr(self, flag.attribute)):
                names = given if isinstance(given, tuple) else [given]
                files += [(dashed(flag.names[0]), name) for name in names]
        for (role, name), (other_role, other) in permutations(files, 2):
            if isinstance(name, _NewFile) and is_same_file(name, other):
                raise Error(f"{role} names the same file as {other_role}", at=name)

    def _take(self, argument: str, pending: Iterator[str]) -> None:
        spelling, equals, given = argument.partition("=")
        name = spelling.removeprefix("-").removeprefix("-")
        flag = self.known.get(name)
        if flag is None:
            self.take_undeclared(name, given)
            return
        if flag.bare is not None:
            given = given or flag.bare
        elif not equals:
            if (following := next(pending, None)) is None:
                raise Error(f"{spelling} needs a value: {flag.usage}")
            given = following
        try:
            setattr(self, flag.attribute, flag.read(given, getattr(self, flag.attribute)))
        except ValueError as wanted:
            raise Error(f"{spelling} takes {wanted}, not '{given}'") from None

    def take_undeclared(self, name: str, text: str) -> None:
        raise self.unknown(name)

    def unknown(self, name: str, others: Sequence[str] = ()) -> Error:
        known = map(dashed, [*self.known, *others])
        hint = suggestion(dashed(name), known, likeness=0.75) or "; --help lists the flags"
        return Error(f"unknown flag '{dashed(name)}'{hint}")

    def given(self, group: type["Flags"]) -> list[Flag[Any]]:
        """Those flags of `group` that the command line holds."""
        return [flag for flag in _declared_in(group) if flag.attribute in vars(self)]

    def one_input(self, default: str | None = None) -> str:
        """The only positional argument."""
        if len(self.positional) > 1:
            first, second = self.positional[:2]
            hint = "an optional value follows its flag after '=', not after a space"
            raise Error(f"there are two inputs, '{first}' and '{second}'", notes=[hint])
        if name := self.positional[0] if self.positional else default:
            return name
        raise Error("no input was given", notes=[f"usage: {program()} {self.usage}"])

    def answered(self) -> bool:
        """Prints what `--help` or `--version` asks for, if either was given."""
        if self.version:
            print(versions())
        elif self.help is not None:
            print(self.help_text())
        return self.version or self.help is not None

    def help_text(self) -> str:
        lines = [f"usage: {program()} {self.usage}"]
        for title, flags in groups_of(type(self)):
            lines += ["", f"{title}:"]
            for flag in flags:
                also = ", ".join(map(dashed, flag.names[1:]))
                lines.append(help_entry(flag.usage, flag.help + (also and f" Also {also}.")))
        return "\n".join(lines)


def groups_of(command: type[Flags]) -> list[tuple[str, list[Flag[Any]]]]:
    """The title and flags of each group of a command. An earlier group's flag hides a namesake."""
    groups = []
    seen: set[str] = set()
    for group in command.__mro__:
        if flags := [flag for flag in _declared_in(group) if flag.attribute not in seen]:
            seen.update(flag.attribute for flag in flags)
            title = "General" if group is Flags else (group.__doc__ or "Flags").splitlines()[0]
            groups.append((title.rstrip("."), flags))
    return groups


def flags_of(command: type[Flags]) -> dict[str, Flag[Any]]:
    """A command's flags, under all their spellings."""
    return {name: flag for _, group in groups_of(command) for flag in group for name in flag.names}


def _declared_in(group: type) -> list[Flag[Any]]:
    return [flag for flag in vars(group).values() if isinstance(flag, Flag)]


def help_entry(term: str, text: str, indent: int = 2) -> str:
    import textwrap

    lead, margin = " " * indent + term, " " * _HELP_COLUMN
    body = textwrap.wrap(text, _HELP_WIDTH - _HELP_COLUMN, break_on_hyphens=False)
    if body and len(lead) < _HELP_COLUMN - 1:
        lead = lead.ljust(_HELP_COLUMN) + body.pop(0)
    return "\n".join([lead, *(margin + line for line in body)])


def program() -> str:
    return os.path.basename(sys.argv[0])


def versions() -> str:
    from importlib.metadata import version

    from optpy.pipeline.native import table

    build = f"{DISTRIBUTION} {version(DISTRIBUTION)}"
    return f"opt-py {version('opt-py')}\nMLIR of LLVM {table().llvm}, from {build}"
