"""Makes a tree from an op, by reading the generic form that MLIR prints."""

import re
from collections.abc import Iterator
from dataclasses import replace

from optpy.bindings import ir
from optpy.formats import Printing
from optpy.mlir_formats import Text
from optpy.script import text
from optpy.script.tree import WHOLE, Block, Node, Signature, Tree, Value

_OP = re.compile(rf"(?:(%\S+) = )?({text.STRING})\(([^)]*)\)(?:\[([^\]]*)\])?(.*)", re.DOTALL)
_LOCATION_ALIAS = re.compile(text.STRING + r"|#loc\d*\b")
_LONGEST_INLINE_LOCATION = 300  # longer ones stay aliases, or nested ones grow exponentially


def snapshot(op: ir.OpView, elide_elements: int | None, elide_resources: int | None) -> Tree:
    """The op as a tree. Properties that have their default value are left out."""
    printing = Printing(
        debuginfo=True,
        generic=True,
        local_scope=op.parent is not None,
        elide_elements=elide_elements,
        elide_resources=elide_resources,
    )
    return _GenericReader(op.context).read(Text().render(op, printing).decode(errors="replace"))


class _GenericReader:
    def __init__(self, context: ir.Context) -> None:
        self.context = context
        self.tree = Tree()
        self.values: dict[str, Value] = {}
        self.locations: dict[str, str] = {}
        self.signatures: dict[tuple[str, str], Signature] = {}
        self.defaults: dict[str, dict[str, str]] = {}

    def read(self, generic: str) -> Tree:
        generic, _, resources = generic.partition("\n{-#\n")
        self.tree.resources = resources.rpartition("#-}")[0].rstrip()
        self.read_ops(iter(self.read_aliases(iter(generic.split("\n")))))
        return self.tree

    def read_aliases(self, lines: Iterator[str]) -> list[str]:
        """Takes the alias definitions, which stand before and after the op; returns the rest."""
        rest = []
        for line in lines:
            if not line.startswith(("#", "!")):
                rest.append(line)
                continue
            name, _, definition = line.partition(" = ")
            if definition.startswith("loc("):
                self.locations[name] = self.inline_aliases(definition[4:-1])
            else:
                definition = _whole(definition, lines)
            self.tree.aliases[name] = definition
        return rest

    def inline_aliases(self, location: str) -> str:
        if "#loc" not in location:
            return location

        def inline(mention: re.Match[str]) -> str:
            inner = self.locations.get(mention[0], mention[0])
            return inner if len(inner) <= _LONGEST_INLINE_LOCATION else mention[0]

        return _LOCATION_ALIAS.sub(inline, location)

    def read_ops(self, lines: Iterator[str]) -> None:
        nodes = self.tree.nodes
        # For each op whose regions are being read: its first line, its regions, and its siblings.
        opened: list[tuple[re.Match[str], list[list[Block]], list[Node]]] = []
        for line in lines:
            line = line.lstrip()
            if op := _OP.match(line):
                if opened and not opened[-1][1][-1]:
                    opened[-1][1][-1].append(Block("^bb0", [], nodes := []))
                if line.endswith(" ({"):
                    opened.append((op, [[]], nodes))
                else:
                    nodes.append(self.node(op, op[5], lines))
            elif line.startswith("^"):
                opened[-1][1][-1].append(block := self.block(line))
                nodes = block.nodes
            elif line == "}, {":
                opened[-1][1].append([])
            elif line.startswith("})"):
                op, regions, nodes = opened.pop()
                nodes.append(self.node(op, op[5].removesuffix(" ({") + line[2:], lines))
                nodes[-1].regions = regions

    def node(self, op: re.Match[str], tail: str, lines: Iterator[str]) -> Node:
        group, name, operand_names, successors, _ = op.groups()
        described, _, alias = tail.rpartition(" loc(")
        location = self.locations.get(alias[:-1])
        if location is None:
            *pieces, last = text.split(_whole(tail, lines), " ")
            described, location = " ".join(pieces), self.location(last)
        signature = self.signatures.get((name, described))
        if signature is None:
            signature = self.signatures[name, described] = self.signature(name, described)

        operands = [self.value(each) for each in operand_names.split(", ")] if operand_names else []
        for operand in operands:
            operand.uses += 1
        results = []
        if group:
            stem, _, count = group.partition(":")
            names = [f"{stem}#{number}" for number in range(int(count))] if count else (stem,)
            for result_name, type in zip(names, signature.result_types, strict=True):
                results.append(result := self.value(result_name))
                result.type, result.location = type, location
        return Node(
            signature, operands, results, location, (), successors.split(", ") if successors else ()
        )

    def value(self, name: str) -> Value:
        value = self.values.get(name)
        if value is None:
            value = self.values[name] = Value(name)
        return value

    def location(self, printed: str) -> str:
        return self.inline_aliases(printed[len("loc(") : -1])

    def block(self, line: str) -> Block:
        label, _, arguments = text.split(line, " ")[0].removesuffix(":").partition("(")
        block = Block(label)
        for argument in text.split(arguments[:-1]):
            name, *type, location = text.split(argument, " ")
            block.arguments.append(value := self.value(name.removesuffix(":")))
            value.type, value.location = " ".join(type), self.location(location)
        return block

    def signature(self, quoted_name: str, described: str) -> Signature:
        signature = _signature(text.unquote(quoted_name), described)
        if not signature.properties:
            return signature
        defaults = self.default_properties(signature.name)
        given = {k: v for k, v in signature.properties.items() if defaults.get(k) != v}
        return replace(signature, properties=given)

    def default_properties(self, name: str) -> dict[str, str]:
        """What MLIR fills in when the text does not say: the properties of a blank op."""
        if name not in self.defaults:
            self.defaults[name] = {}
            if self.context.is_registered_operation(name):
                blank = ir.Operation.create(name, loc=ir.Location.unknown(self.context), ip=False)
                printed = blank.get_asm(print_generic_op_form=True, use_local_scope=True)
                self.defaults[name] = _signature(name, printed.partition("()")[2]).properties
        return self.defaults[name]


def _signature(name: str, described: str) -> Signature:
    """From `<{properties}> {attributes} : (operand types) -> result types`."""
    *dictionaries, _, operands, _, results = text.split(described.strip(), " ")
    signature = Signature(name, {}, {}, text.split(operands[1:-1]), result_types(results))
    for dictionary in dictionaries:
        if dictionary.startswith("{"):
            signature.attributes = text.split_dictionary(dictionary)
        elif dictionary.startswith("<{") and dictionary != "<{}>":
            signature.properties = text.split_dictionary(dictionary[1:-1])
        else:
            signature.properties = {WHOLE: dictionary[1:-1]}
    return signature


def result_types(printed: str) -> list[str]:
    """The types after the arrow of a function type."""
    return text.split(printed[1:-1]) if printed.startswith("(") else [printed]


def _whole(line: str, lines: Iterator[str]) -> str:
    """Some attributes print over several lines."""
    while text.open_brackets(line) > 0 and (more := next(lines, None)) is not None:
        line += "\n" + more
    return line
