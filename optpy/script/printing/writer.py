"""The state of a script while it is printed: its lines, names, expressions and comments."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat

from optpy.filling import filled
from optpy.generic.hints import location_names
from optpy.generic.text import unquote
from optpy.generic.tree import Node, Tree, Value
from optpy.script.declared import operand_roles
from optpy.script.printing.attributes import Attributes
from optpy.script.printing.meta import Meta
from optpy.script.printing.names import Names
from optpy.script.printing.plan import Plan
from optpy.script.printing.templates import Binding, Template, Templates
from optpy.script.types import write_type

WIDTH = 100
INDENT = "    "
_DEEPEST = 40  # Python's parser stops at 100 levels
_LONGEST_LOCATION = 300
_ANYTHING = repeat(Binding.CONDITIONAL)
_NON_ASCII = re.compile(r"\\\\|(?:\\[89A-F][0-9A-F])+")
_BARE_FLOAT = re.compile(r"-?(?:inf|nan|nan\(\w+\)|\d[-+.\de]*)")


class Writer:
    def __init__(self, tree: Tree, locations: bool, valid: bool) -> None:
        self.meta = Meta(tree)
        self.attributes = Attributes(self.meta)
        self.names = Names()
        self.locations = locations
        self.valid = valid  # the language's own syntax counts on what verifiers check
        self.template = Templates(self.attributes, valid).of
        self.plan = Plan(tree.nodes, self.template, locations)
        self.spelling: dict[Value, str] = dict(self.plan.literals)

        self.parts: list[list[str]] = [[]]  # the script, then its continuations
        self._lines = self.parts[0]
        self._indent = ""
        self.enclosing = ""  # the location that a statement has unless it gives one

    # Lines

    def line(self, code: str, location: str = "", arguments: Sequence[Value] = ()) -> None:
        """Adds a line, with the locations of its op and of the block arguments that it names."""
        if self.locations and location:
            notes = [self._write_location(location)] if location != self.enclosing else []
            code += self.comment(location, arguments, notes)
        self._lines.append(f"{self._indent}{code}\n")

    def comment(self, location: str, arguments: Sequence[Value], notes: Sequence[str] = ()) -> str:
        if not self.locations:
            return ""
        own = [
            f"{self.spelling[argument]}: {self._write_location(argument.location)}"
            for argument in arguments
            if argument.location != location
        ]
        return f"  # {' '.join([*notes, *own])}" if notes or own else ""

    def _write_location(self, location: str) -> str:
        if len(location) > _LONGEST_LOCATION:
            return f"loc({self.meta.alias_for(f'loc({location})', 'location')})"
        return f"loc({_NON_ASCII.sub(_unescape, location)})"

    def blank_line(self) -> None:
        if self._lines and self._lines[-1] != "\n" and not self._lines[-1].endswith(":\n"):
            self._lines.append("\n")

    def room(self, code: str) -> int:
        """How many more characters fit on a line with this code."""
        return WIDTH - len(self._indent) - len(code)

    def fits(self, code: str) -> bool:
        return self.room(code) >= 0

    def wrapped(self, opening: str, items: list[str], closing: str) -> str:
        """Code on one line if it fits, and else with the items filling lines of their own."""
        whole = f"{opening}{', '.join(items)}{closing}"
        if self.fits(whole):
            return whole
        lines = [f"{INDENT}{line}," for line in filled(items, self.room(f"{INDENT},"))]
        return f"\n{self._indent}".join([opening, *lines, closing])

    @contextmanager
    def indented(self, location: str) -> Iterator[None]:
        """The body of a statement. One that would be too deep continues at the left margin."""
        outer = self._lines, self._indent, self.enclosing
        self._indent += INDENT
        if len(self._indent) > _DEEPEST * len(INDENT):
            self.line(f"continued({len(self.parts)})")
            self._lines, self._indent = [f"with continuation({len(self.parts)}):\n"], INDENT
            self.parts.append(self._lines)
        self.enclosing = location
        start = len(self._lines)
        yield
        if len(self._lines) == start:
            self.line("pass")
        if self._lines[-1] == "\n":
            self._lines.pop()
        self._lines, self._indent, self.enclosing = outer

    # Values

    def hints(self, location: str) -> list[str]:
        """The names in a location, unless it merely repeats the one around it."""
        return location_names(location) if location != self.enclosing else []

    def name(self, value: Value, hint: str) -> str:
        if value not in self.spelling:
            self.spelling[value] = self.names.fresh(hint)
        return self.spelling[value]

    def name_argument(self, argument: Value, owner: Node, default: str) -> str:
        hints = self.hints(argument.location) if argument.location != owner.location else []
        return self.name(argument, hints[0] if hints else default)

    def name_results(self, node: Node, default: str) -> list[str]:
        hints = self.hints(node.location)
        if not hints:
            hints = [default]
        elif node.results and (user := self.plan.only_user.get(node.results[0])):
            # The layer's own name is kept for its last value.
            hints = [f"{hints[0]}_{default if node.operands else _role(node, user) or default}"]
        if len(hints) != len(node.results):
            hints = hints[:1] * len(node.results)
        return list(map(self.name, node.results, hints))

    def declare(self, values: Sequence[Value]) -> None:
        """Shows the types of results whose statement has no room for them."""
        declarations = [f"{self.spelling[value]}: {write_type(value.type)}" for value in values]
        together = "; ".join(declarations)
        for code in [together] if values and self.fits(together) else declarations:
            self.line(code)

    # Expressions

    def expression(self, value: Value, needs: Binding = Binding.CONDITIONAL) -> str:
        spelling = self.spelling.get(value)
        if spelling is not None:
            return spelling
        node = self.plan.inlined.get(value)
        if node is None:  # it is defined outside the op that is being printed
            return self.name(value, "outer")
        template = self.template(node)
        code = self.fill(template, node)
        return code if template.binding >= needs else f"({code})"

    def expressions(self, values: Sequence[Value]) -> list[str]:
        return [self.expression(value) for value in values]

    def fill(self, template: Template, node: Node) -> str:
        operands = list(map(self.expression, node.operands, chain(template.needs, _ANYTHING)))
        if node.successors:
            operands += [label.removeprefix("^") for label in node.successors]
        elif node.signature.name == "arith.negf" and _BARE_FLOAT.fullmatch(operands[0]):
            operands[0] = f"f32({operands[0]})"  # or it would read as a negative constant
        return template.format.format(*operands)


def _role(node: Node, user: Node) -> str | None:
    """What the user's declaration calls this op's result."""
    roles = dict(zip(user.operands, operand_roles(user.signature), strict=False))
    return roles.get(node.results[0])


def _unescape(escapes: re.Match[str]) -> str:
    """MLIR escapes each byte of a non-ASCII name, but also reads the name itself."""
    if escapes[0] == "\\\\":
        return escapes[0]
    decoded = unquote(f'"{escapes[0]}"')
    return decoded if decoded.isprintable() else escapes[0]
