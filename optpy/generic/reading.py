"""Makes a tree from an op, by reading the generic form that MLIR prints."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from optpy.bindings import ir
from optpy.formats import Printing
from optpy.generic import text
from optpy.generic.blanks import blank_op
from optpy.generic.tree import WHOLE, Block, Node, Signature, Tree, Value
from optpy.mlir_formats import Text

_OP = re.compile(rf" *+(?:(%\S++) = )?({text.STRING})\(([^)]*+)\)(?:\[([^\]]*+)\])?(.*)")
_OPENS_REGION = " ({"
_NAMED_VALUE = re.compile(rb"%(?!\d|arg\d+[:,)])")
_FIRST_OP = re.compile(r'^["%]', re.MULTILINE)
_LATER_ALIAS = re.compile(r"\n[#!]")
_ALIAS = re.compile(r"^([#!]\S++) = (.*+(?:\n[ \]})>].*+)*+)", re.MULTILINE)
_LOCATION_ALIAS = re.compile(text.STRING + r"|#loc\d*\b")
_LONGEST_INLINE_LOCATION = 300  # longer ones stay aliases, or nested ones grow exponentially


def tree_of(op: ir.OpView, printing: Printing) -> Tree:
    """The op as a tree, elided as `printing` says, and without properties at their default.

    Locations take a third of the time. Unless `printing.debuginfo` asks for them, they are all
    "unknown" if none of them names a value.
    """
    generic = Printing(
        debuginfo=False,
        generic=True,
        local_scope=op.attached and op.parent is not None,
        elide_elements=printing.elide_elements,
        elide_resources=printing.elide_resources,
    )
    located = bool(printing.debuginfo)
    if not located:
        printed = Text().render(op, replace(generic, name_loc_as_prefix=True))
        located = _NAMED_VALUE.search(printed) is not None
    if located:
        printed = Text().render(op, replace(generic, debuginfo=True))
    return _GenericReader(op.context, located).read(printed.decode(errors="replace"))


class _Opened(NamedTuple):
    """An op whose regions are being read."""

    op: re.Match[str]
    properties: str
    regions: list[list[Block]]
    siblings: list[Node]


class _Values(dict[str, Value]):
    """A use may come before the definition, which then fills in the type."""

    def __missing__(self, name: str) -> Value:
        value = self[name] = Value(name)
        return value


class _GenericReader:
    def __init__(self, context: ir.Context, located: bool) -> None:
        self.context = context
        self.located = located
        self.tree = Tree()
        self.values = _Values()
        self.locations: dict[str, str] = {}
        self.signatures: dict[tuple[str, str], Signature] = {}
        self.defaults: dict[str, dict[str, str]] = {}

    def read(self, generic: str) -> Tree:
        generic, _, resources = generic.partition("\n{-#\n")
        self.tree.resources = resources.rpartition("#-}")[0].rstrip()
        # Aliases stand before the op, and those that only locations use stand after it.
        start = next(_FIRST_OP.finditer(generic)).start()
        after = _LATER_ALIAS.search(generic, start)
        end = after.start() if after else len(generic)
        self.tree.aliases = dict(_ALIAS.findall(generic[:start] + generic[end:]))
        for name, definition in self.tree.aliases.items():
            if definition.startswith("loc("):
                self.locations[name] = self.location(definition)
        self.read_ops(iter(generic[start:end].split("\n")))
        return self.tree

    def location(self, printed: str) -> str:
        """The text inside `loc(...)`, with the aliases that it mentions written out."""
        if "#loc" in printed:
            printed = _LOCATION_ALIAS.sub(self.inline_alias, printed)
        return printed[len("loc(") : -1]

    def inline_alias(self, mention: re.Match[str]) -> str:
        inner = self.locations.get(mention[0], mention[0])
        return inner if len(inner) <= _LONGEST_INLINE_LOCATION else mention[0]

    def read_ops(self, lines: Iterator[str]) -> None:
        nodes: list[Node] | None = self.tree.nodes  # None until a region's first block begins
        opened: list[_Opened] = []
        for line in lines:
            if op := _OP.match(line):
                if nodes is None:
                    opened[-1].regions[-1].append(Block("^bb0", [], nodes := []))
                tail = op[5]
                if not (line[-1] == ")" if self.located else (op[2], tail) in self.signatures):
                    tail = _whole(tail, lines)
                if tail.endswith(_OPENS_REGION):
                    opened.append(_Opened(op, tail.removesuffix(_OPENS_REGION), [[]], nodes))
                    nodes = None
                else:
                    nodes.append(self.node(op, tail, lines))
            elif (line := line.lstrip()).startswith("^"):
                opened[-1].regions[-1].append(block := self.block(line))
                nodes = block.nodes
            elif line == "}, {":
                opened[-1].regions.append([])
                nodes = None
            elif line.startswith("})"):
                op, properties, regions, nodes = opened.pop()
                nodes.append(self.node(op, properties + _whole(line[2:], lines), lines))
                nodes[-1].regions = regions

    def node(self, op: re.Match[str], tail: str, lines: Iterator[str]) -> Node:
        group, name, operand_names, successors, _ = op.groups()
        described, location = tail, "unknown"
        if self.located:
            described, _, alias = tail.rpartition(" loc(")
            location = self.locations.get(alias[:-1], "")
            if not location:
                described, location = self.split_at_location(_whole(tail, lines))
        signature = self.signatures.get((name, described))
        if signature is None:
            signature = self.signatures[name, described] = self.signature(name, described)

        node = Node(signature, (), (), location)
        if operand_names:
            node.operands = list(map(self.values.__getitem__, operand_names.split(", ")))
            for operand in node.operands:
                operand.uses += 1
        if successors:
            node.successors = successors.split(", ")
        if len(types := signature.result_types) == 1:
            node.results = (self.define(group, types[0], location),)
        elif types:
            stem = group.partition(":")[0]
            node.results = [self.define(f"{stem}#{n}", t, location) for n, t in enumerate(types)]
        return node

    def define(self, name: str, type: str, location: str) -> Value:
        value = self.values.get(name)
        if value is None:
            value = self.values[name] = Value(name, type, location)
        else:
            value.type, value.location = type, location
        return value

    def block(self, line: str) -> Block:
        label, _, rest = line.partition(":")[0].partition("(")
        block = Block(label)
        for argument in text.split(line[len(label) + 1 : line.rfind("):")]) if rest else ():
            name, _, typed = argument.partition(": ")
            block.arguments.append(self.define(name, *self.split_at_location(typed)))
        return block

    def split_at_location(self, printed: str) -> tuple[str, str]:
        """The text before the `loc(...)` at its end, and that location."""
        if not self.located:
            return printed, "unknown"
        start = printed.find(" loc(")
        if start != printed.rfind(" loc("):
            start = len(printed) - len(text.split(printed, " ")[-1]) - 1
        return printed[:start], self.location(printed[start + 1 :])

    def signature(self, quoted_name: str, described: str) -> Signature:
        signature = _signature(text.unquote(quoted_name), described)
        if signature.properties:
            for key, default in self.default_properties(signature.name).items():
                if signature.properties.get(key) == default:
                    del signature.properties[key]
        return signature

    def default_properties(self, name: str) -> dict[str, str]:
        """What MLIR fills in when the text does not say: the properties of a blank op."""
        if name not in self.defaults:
            blank = blank_signature(name, self.context)
            self.defaults[name] = blank.properties if blank else {}
        return self.defaults[name]


def blank_signature(
    name: str, context: ir.Context, attributes: Iterable[str] = ()
) -> Signature | None:
    if (blank := blank_op(name, context, attributes)) is None:
        return None
    printed = blank.get_asm(print_generic_op_form=True, use_local_scope=True)
    return _signature(name, printed.partition("()")[2])


def _signature(name: str, described: str) -> Signature:
    """From `<{properties}> {attributes} : (operand types) -> result types`."""
    *dictionaries, _, operands, _, results = text.split(described.strip(), " ")
    signature = Signature(name, {}, {}, type_list(operands), type_list(results))
    for dictionary in dictionaries:
        if dictionary.startswith("{"):
            signature.attributes = text.split_dictionary(dictionary)
        elif dictionary.startswith("<{") and dictionary != "<{}>":
            signature.properties = text.split_dictionary(dictionary[1:-1])
        else:
            signature.properties = {WHOLE: dictionary[1:-1]}
    return signature


@lru_cache(maxsize=4096)
def type_list(printed: str) -> tuple[str, ...]:
    """The types on one side of a function type's arrow."""
    return tuple(text.split(printed[1:-1])) if printed.startswith("(") else (printed,)


def _whole(line: str, lines: Iterator[str]) -> str:
    """Some attributes print over several lines."""
    while not line.endswith(_OPENS_REGION) and text.open_brackets(line) > 0:
        if (more := next(lines, None)) is None:
            break
        line += "\n" + more
    return line
