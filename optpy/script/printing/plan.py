"""Decides which ops stand inside expressions, and which constants are written as bare numbers.

The reader makes ops in the order in which it meets them, operands first. So an op may move into
its one user only if it already comes right before the rest of that user's expression.
"""

from collections import Counter
from collections.abc import Callable

from optpy.generic.hints import location_names
from optpy.generic.tree import Block, Node, Steps, Value, run
from optpy.script.printing.templates import Template

_OPS_PER_STATEMENT = 8
_MOST_OPERANDS = 8  # a longer list reads better as plain names
# These show operands where a number would mean a static size or an affine constant.
_TAKE_ONLY_NAMES = {"memref.alloc", "memref.alloca", "scf.forall"} | {
    f"affine.{mnemonic}" for mnemonic in ("for", "apply", "load", "store")
}


def is_function(node: Node) -> bool:
    properties = node.signature.properties
    return (
        len(node.regions) == 1
        and "sym_name" in properties
        and "function_type" in properties
        and not (node.operands or node.results or node.successors)
    )


class Plan:
    def __init__(
        self, nodes: list[Node], template_of: Callable[[Node], Template], locations: bool
    ) -> None:
        self.inlined: dict[Value, Node] = {}
        self.literals: dict[Value, str] = {}  # constants that `constants(...)` declares
        self.early: set[Value] = set()  # values that are used above their definition
        self.only_user: dict[Value, Node] = {}  # of values that share that user's layer
        self._template_of = template_of
        self._locations = locations
        self._function_of: dict[Value, Node | None] = {}
        self._need_names: set[Value] = set()
        self._constants: list[tuple[Node | None, str, Value, str]] = []
        self._layers: set[str] = set()  # the locations of all other ops
        self._blocks: list[tuple[list[Node], str]] = []

        run(self._survey(Block("", [], nodes), None, ""))
        for block, enclosing in self._blocks:
            self._inline_block(block, enclosing)
        self._choose_literals()

    def is_tangled(self, node: Node) -> bool:
        """Whether the reader could meet this op before it knows the types of its operands."""
        early = self.early
        return bool(early) and not (
            early.isdisjoint(node.operands) and early.isdisjoint(node.results)
        )

    def _survey(self, block: Block, function: Node | None, enclosing: str) -> Steps:
        function_of = self._function_of
        function_of.update(dict.fromkeys(block.arguments, function))
        self._blocks.append((block.nodes, enclosing))
        for node in block.nodes:
            for operand in node.operands:
                if operand not in function_of:
                    self.early.add(operand)
                elif function_of[operand] is not function:
                    self._need_names.add(operand)
                # The user's location is the same, or is fused from it.
                if (
                    operand.location != enclosing
                    and operand.uses == 1
                    and operand.location in node.location
                ):
                    self.only_user[operand] = node
            name = node.signature.name
            if name in _TAKE_ONLY_NAMES:
                # The value that a store takes is an ordinary expression.
                self._need_names.update(node.operands[name == "affine.store" :])
            for region in node.regions:
                for inner in region:
                    yield self._survey(
                        inner, node if is_function(node) else function, node.location
                    )
            for result in node.results:
                function_of[result] = function
            if name == "arith.constant" and (literal := self._template_of(node).literal):
                self._constants.append((function, literal, node.results[0], enclosing))
            else:
                self._layers.add(node.location)

    def _inline_block(self, nodes: list[Node], enclosing: str) -> None:
        position = len(nodes) - 1
        while position > 0:
            last = position - _OPS_PER_STATEMENT
            position = self._inline_operands(nodes, position, last, enclosing) - 1

    def _inline_operands(self, nodes: list[Node], position: int, last: int, enclosing: str) -> int:
        """Gives the position of the first op of the expression that ends at `position`."""
        user = nodes[position]
        for operand in reversed(user.operands):
            node = nodes[position - 1]
            if operand.uses == 1 and position and operand in node.results:
                template = self._template_of(node)
                fits = position > last and len(user.operands) <= _MOST_OPERANDS
                if (
                    template.inline
                    and (fits or template.literal)
                    and operand not in self._need_names
                    and self._can_join(node, user, enclosing)
                ):
                    self.inlined[operand] = node
                    position = self._inline_operands(nodes, position - 1, last, enclosing)
        return position

    def _can_join(self, node: Node, user: Node, enclosing: str) -> bool:
        if self.early and (self.is_tangled(node) or self.is_tangled(user)):
            return False
        # A statement has one location, and its parts have no names.
        if node.location != user.location and (
            self._locations or _has_hint(node.location, enclosing)
        ):
            return False
        return self._template_of(user).takes_expressions

    def _choose_literals(self) -> None:
        """A bare number means the declared constant, so no other in its function may equal it."""
        counts = Counter((function, literal) for function, literal, _, _ in self._constants)
        for function, literal, value, enclosing in self._constants:
            if (
                counts[function, literal] == 1
                and value not in self.inlined
                and value not in self.early
                and value not in self._need_names
                # The name of a whole layer says less about a constant than its value does.
                and (value.location in self._layers or not _has_hint(value.location, enclosing))
            ):
                self.literals[value] = literal


def _has_hint(location: str, enclosing: str) -> bool:
    return location != enclosing and bool(location_names(location))
