"""The state of a script while it is read: the current block, its scope and its location."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from optpy.bindings import ir
from optpy.context import Context
from optpy.errors import suggestion
from optpy.generic import text
from optpy.generic.blanks import blank_op
from optpy.generic.tree import Block, Node, Signature, Tree, Value
from optpy.script import syntax
from optpy.script.declared import python_dialect_of, short_form_of
from optpy.script.reading import comments
from optpy.script.short_forms import GENERAL, ShortForm
from optpy.script.syntax import Mistake

Position = tuple[int, int]


class Builder:
    def __init__(self, source: str, file_name: str, context: Context) -> None:
        self.tree = Tree()
        self.nodes = self.tree.nodes  # where new ops go
        self.positions: dict[Node | str, Position] = {}  # of each op, and each entry of `meta`
        # From a comment on this statement or one around it. Without one, ops point at the script.
        self.location = ""
        self.constants: dict[str, Value] = {}  # those that `constants(...)` has declared
        self.labels: set[str] = set()
        self._lines = source.split("\n") if "loc(" in source else []
        self._file = text.quote(file_name)
        self._context = context
        self._forms: dict[str, ShortForm] = {}
        self._blanks: dict[str, ir.OpView | None] = {}
        self._numbers = count()
        self._values: dict[str, Value] = {}
        self._awaited: dict[str, tuple[Value, ast.expr]] = {}

    # Ops

    def add(
        self,
        signature: Signature,
        operands: Sequence[Value],
        at: ast.expr | ast.stmt,
        regions: Sequence[list[Block]] = (),
    ) -> Node:
        results = [self.new_value(type) for type in signature.result_types]
        node = Node(signature, operands, results, self.location or self._point_at(at), regions)
        self.nodes.append(node)
        self.positions[node] = at.lineno, at.col_offset + 1
        return node

    def form_of(self, op_name: str, at: ast.expr) -> ShortForm:
        if op_name not in self._forms:
            if dialect := python_dialect_of(op_name):
                dialect.load(self._context)  # which may declare further ops
                known = [op.OPERATION_NAME for op in dialect.ops.values()]
                if op_name not in known:
                    raise Mistake(f"there is no op '{op_name}'{suggestion(op_name, known)}", at)
            self._forms[op_name] = short_form_of(op_name) or GENERAL
        return self._forms[op_name]

    def lacks_terminator(self, owner: Node) -> bool:
        """Whether MLIR would refuse the last block of `owner` for the way it ends."""
        nodes = owner.regions[-1][-1].nodes
        if nodes and not self._lacks(nodes[-1], ir.IsTerminatorTrait):
            return False
        return self._lacks(owner, ir.NoTerminatorTrait)

    def _lacks(self, node: Node, trait: type) -> bool:
        """An op that no dialect has registered might have any trait."""
        name = node.signature.name
        if name not in self._blanks:
            self._blanks[name] = blank_op(name, self._context)
        blank = self._blanks[name]
        return blank is not None and not blank.operation.has_trait(trait)

    def new_value(self, type: str) -> Value:
        return Value(f"%{next(self._numbers)}", type)

    def _point_at(self, at: ast.expr | ast.stmt | ast.arg | ast.keyword) -> str:
        return f"{self._file}:{at.lineno}:{at.col_offset + 1}"

    def comments_on(self, statement: ast.stmt) -> dict[str, str]:
        if not self._lines:
            return {}
        body = getattr(statement, "body", None)
        last = max(body[0].lineno - 1, statement.lineno) if body else statement.end_lineno
        return comments.locations_in(self._lines[statement.lineno - 1 : last])

    # Names

    def lookup(self, name: str, at: ast.expr) -> Value:
        """In a graph region, or across blocks, a name may come before its definition."""
        if name in self._values:
            return self._values[name]
        if name not in self._awaited:
            self._awaited[name] = self.new_value(""), at
        return self._awaited[name][0]

    def type_of(self, value: Value) -> str:
        if not value.type:
            name, at = next((n, at) for n, (each, at) in self._awaited.items() if each is value)
            raise Mistake(f"'{name}' is not defined above this line", at)
        return value.type

    def define(self, name: str, value: Value, at: ast.expr | ast.arg | ast.keyword) -> None:
        if name in self._values:
            raise Mistake(f"'{name}' is already defined; each name is assigned once", at)
        self._values[name] = value
        if name in self._awaited:
            early, _ = self._awaited.pop(name)
            early.name, early.type = value.name, value.type

    def name_results(self, node: Node, targets: Sequence[ast.expr]) -> None:
        """A location that points at the script also keeps the names, so that they print again."""
        names = list(map(syntax.read_name, targets))
        for name, result, target in zip(names, node.results, targets, strict=True):
            self.define(name, result, target)
        if names and not self.location:
            named = [f"{text.quote(name)}({node.location})" for name in names]
            node.location = named[0] if len(named) == 1 else f"fused[{', '.join(named)}]"

    def argument(
        self,
        block: Block,
        name: str,
        type: str,
        at: ast.expr | ast.arg | ast.keyword,
        noted: dict[str, str],
    ) -> None:
        value = self.new_value(type)
        named = f"{text.quote(name)}({self._point_at(at)})"
        value.location = noted.get(name) or self.location or named
        block.arguments.append(value)
        self.define(name, value, at)

    def check_all_defined(self) -> None:
        for name, (_, at) in self._awaited.items():
            raise Mistake(f"'{name}' is not defined", at)

    # Nesting

    @contextmanager
    def scope(self) -> Iterator[None]:
        values, constants, labels = len(self._values), len(self.constants), self.labels
        yield
        while len(self._values) > values:
            self._values.popitem()
        while len(self.constants) > constants:
            self.constants.popitem()
        self.labels = labels

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        outer, self.nodes = self.nodes, block.nodes
        yield
        self.nodes = outer
