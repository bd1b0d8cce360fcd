"""Reads the statements that have an `=`: named values, stores, and ops that write buffers."""

import ast
from collections.abc import Sequence

from optpy.script import literals, syntax
from optpy.script.reading.calls import read_call, written_buffer
from optpy.script.reading.expressions import Expressions
from optpy.script.syntax import Mistake
from optpy.script.types import read_type

Declared = dict[str, tuple[str, ast.expr]]  # `name: TYPE` lines that wait for their statement


def take_types(declared: Declared, targets: Sequence[ast.expr]) -> list[str]:
    types = []
    for target in targets:
        name = syntax.read_name(target)
        if name not in declared:
            raise Mistake(f"declare the type of '{name}' above this line: `{name}: TYPE`", target)
        types.append(declared.pop(name)[0])
    return types


class Assignments:
    def __init__(self, expressions: Expressions) -> None:
        self.expressions = expressions
        self.builder = expressions.builder

    def read(self, statement: ast.Assign | ast.AnnAssign, declared: Declared) -> None:
        match statement:
            case ast.AnnAssign(target, annotation, ast.expr() as value):
                self.name_value(target, value, read_type(annotation))
            case ast.Assign([ast.Name(name) as target], value):
                self.name_value(target, value, declared.pop(name)[0] if name in declared else None)
            case ast.Assign([ast.Subscript() as access], value) if not written_buffer(access):
                self.expressions.store(access, value)
            case ast.Assign([target], ast.Call() as call):
                self.several(syntax.items_of(target), call, declared)
            case _:
                raise Mistake("expected NAME = VALUE, A[i] = VALUE or A[...] = OP(...)", statement)

    def name_value(self, target: ast.expr, expression: ast.expr, type: str | None) -> None:
        builder = self.builder
        before = len(builder.nodes)
        # A number that gets a name is a constant of its own, even if an equal one is declared.
        if literal := literals.read_literal(expression, literals.OPERAND):
            if type and type != literal[1] and not isinstance(expression, ast.Call):
                literal = literals.typed_literal(expression, type), type
            value = self.expressions.constant(*literal, expression)
        else:
            value = self.expressions.value(expression, type)
        if builder.type_of(value) != (type or value.type):
            raise Mistake(f"this is {value.type}, but it is declared as {type}", expression)
        if len(builder.nodes) > before:
            builder.name_results(builder.nodes[-1], [target])
        else:
            builder.define(syntax.read_name(target), value, target)

    def several(self, targets: list[ast.expr], call: ast.Call, declared: Declared) -> None:
        written = [buffer for target in targets if (buffer := written_buffer(target))]
        names = [target for target in targets if not written_buffer(target)]
        types = take_types(declared, names)
        node = read_call(self.builder, self.expressions.value, call, types, written)
        self.builder.name_results(node, names)
