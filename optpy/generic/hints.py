"""The names that IR suggests for its values."""

import re

from optpy.generic import text
from optpy.generic.tree import Signature

# A string in a location is a name, unless a line number follows it.
_NAME_OR_FILE = re.compile(rf"({text.STRING})(:?)")


def location_names(location: str) -> list[str]:
    """The names in a location's text, in order."""
    if location[-1:].isdigit():  # a place in a file, by far the most common
        return []
    return [text.unquote(name) for name, file in _NAME_OR_FILE.findall(location) if not file]


def argument_attributes(function: Signature, which: str = "arg_attrs") -> list[dict[str, str]]:
    """The attributes of each of a function's arguments or results, if it has any."""
    listed = text.split(function.properties.get(which, "[]")[1:-1])
    return [text.split_dictionary(each) for each in listed if each.startswith("{")]


def attribute_name(attributes: dict[str, str]) -> str | None:
    """The name that a dialect gives an argument, as a string under `DIALECT.name`."""
    for key, value in attributes.items():
        if key.endswith(".name") and text.is_string(value):
            return text.unquote(value)
    return None
