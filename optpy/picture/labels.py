"""What a box in a picture says, as one of Graphviz's HTML-like labels."""

import html
import re
import textwrap
import zlib
from collections.abc import Collection
from dataclasses import dataclass

from optpy.filling import filled
from optpy.generic import text
from optpy.generic.hints import location_names
from optpy.generic.tree import SEGMENTS, Node
from optpy.script import literals

_WIDTH = 56  # in characters
_LONGEST_OPAQUE = 240
_MOST_NAMES = 4
_GREY = "#57606a"
_FILLS = ("#dbeafe", "#dcfce7", "#fef3c7", "#fce7f3", "#ede9fe", "#cffafe", "#ffedd5", "#ecfccb")
_FILE_LOCATION = re.compile(rf"({text.STRING}):(\d+(?::\d+)?)")
_DENSE = re.compile(r"dense<([^\"]*)> : (.*)")
_HAS_NO_DATA = re.compile(r"(dense_resource<__elided__>|#optpy\.stored<.*>)( : .*)?")


@dataclass
class Labels:
    aliases: dict[str, str]
    elements_limit: int
    short_names: bool

    def op(self, node: Node) -> str:
        op = node.signature
        title = (op.name.partition(".")[2] or op.name) if self.short_names else op.name
        types = list(map(self.type, op.result_types))
        return table(title, self.names(node.location), self.attributes(node, [SEGMENTS]), types)

    def attributes(self, node: Node, hidden: Collection[str]) -> list[str]:
        entries = [
            name if value == "unit" else f"{name}={self.attribute(value, node)}"
            for name, value in (node.signature.properties | node.signature.attributes).items()
            if name not in hidden
        ]
        return _wrapped(filled(entries, _WIDTH, "  "), _WIDTH)

    def names(self, location: str) -> list[str]:
        """The layers in a location, or else its place in a file."""
        names = location_names(location)
        if not names and (found := _FILE_LOCATION.search(location)):
            file = re.split(r"[/\\]", text.unquote(found[1]))[-1]
            return [] if self.short_names else [f"{file}:{found[2]}"]
        if self.short_names:
            return [name.rstrip("/").rpartition("/")[2] for name in names[:1]]
        more = len(names) - _MOST_NAMES
        return [*names[:_MOST_NAMES], f"and {more} more"] if more > 1 else names

    def type(self, type: str) -> str:
        return _cut(self.aliases.get(type, type))

    def attribute(self, value: str, node: Node, depth: int = 0) -> str:
        value = self.aliases.get(value, value)
        if _HAS_NO_DATA.fullmatch(value):
            return "[…]"
        if found := _DENSE.fullmatch(value):  # MLIR has already elided the long ones
            element = text.element_of(found[2])
            numbers = re.sub(
                r"[-+.\w]+", lambda n: literals.write_number(n[0], element) or n[0], found[1]
            )
            shown = found[2] in node.signature.result_types
            return numbers if shown else f"{numbers} : {found[2]}"
        array = re.fullmatch(r"array<\w+(?:: (.*))?>|\[(.*)\]", value)
        if array and depth < 4:
            items = text.split(array[1] or array[2] or "")
            if len(items) > self.elements_limit:
                return f"[… {len(items)} entries]"
            shown_items = (self.attribute(item, node, depth + 1) for item in items)
            return f"[{', '.join(shown_items)}]"
        number, _, type = value.partition(" : ")
        if type and re.fullmatch(r"[-+.\w]+", number):
            return literals.write_number(number, type) or value
        return "?" if value == text.DYNAMIC else _cut(value)


def fill_colour(op_name: str) -> str:
    return _FILLS[zlib.crc32(op_name.encode(errors="replace")) % len(_FILLS)]


def table(title: str, names: list[str], details: list[str], types: list[str]) -> str:
    rows = [
        f"<b>{escape(title) or ' '}</b>",
        *(escape(line) for line in _wrapped(names)),
        *(f'<font color="{_GREY}">{escape(line)}</font>' for line in _wrapped(details)),
        *(f"<i>{escape(line)}</i>" for line in _wrapped(types)),
    ]
    cells = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{cells}</table>>'


def escape(string: str) -> str:
    """Graphviz reads labels as XML, which has no control characters, and then expands `\\N`."""
    printable = "".join(each if each.isprintable() else "\ufffd" for each in string)
    return html.escape(printable).replace("\\", "\\\\").replace("]", "&#93;")


def _cut(value: str) -> str:
    return value if len(value) <= _LONGEST_OPAQUE else value[:_LONGEST_OPAQUE] + "…"


def _wrapped(lines: list[str], width: int = 2 * _WIDTH) -> list[str]:
    return [
        piece
        for line in lines
        for piece in (textwrap.wrap(line, width) if len(line) > width else [line])
        if piece.strip()
    ]
