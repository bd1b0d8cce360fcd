"""Reads expressions. Each op is made after its operands, and those in operand order."""

import ast

from optpy.generic.tree import SEGMENTS, Signature, Value
from optpy.script import affine, literals, operators, syntax
from optpy.script.operators import Operator
from optpy.script.reading.attributes import read_keywords
from optpy.script.reading.builder import Builder
from optpy.script.reading.calls import read_call
from optpy.script.short_forms import segment_sizes
from optpy.script.syntax import Mistake
from optpy.script.types import read_size, read_type

_SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}


class Expressions:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def value(self, expression: ast.expr, type: str | None = None) -> Value:
        """`type` is the annotation, if there is one. Only a call to an op depends on it."""
        builder = self.builder
        if isinstance(expression, ast.Name) and expression.id not in ("inf", "nan"):
            return builder.lookup(expression.id, expression)
        if applied := self.operator(expression):
            return applied
        if literal := literals.read_literal(expression, literals.OPERAND):
            return builder.constants.get(literal[0]) or self.constant(*literal, expression)
        match expression:
            case ast.Attribute(value=ast.Name(id=kind), attr=axis):
                return builder.lookup(f"{kind}.{axis}", expression)
            case ast.UnaryOp(op=ast.USub(), operand=negated):
                operand = self.value(negated)
                return self.make("arith.negf", [operand], builder.type_of(operand), expression)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                operands = self.values([test, body, otherwise])
                return self.make("arith.select", operands, builder.type_of(operands[1]), expression)
            case ast.Subscript(value=ast.Attribute(value=container, attr="shape"), slice=axis):
                operands = self.values([container, axis])
                dialect, _ = self.accessed(operands[0], (), container)
                return self.make(f"{dialect}.dim", operands, "index", expression)
            case ast.Subscript():
                return self.load(expression)
            case ast.Call():
                return self.builtin(expression) or self.call(expression, type)
        raise Mistake("this kind of expression has no meaning in a script", expression)

    def values(self, expressions: list[ast.expr]) -> list[Value]:
        return [self.value(expression) for expression in expressions]

    def make(
        self, name: str, operands: list[Value], type: str, at: ast.expr, **named: str
    ) -> Value:
        return self.builder.add(Signature(name, named, {}, (), [type]), operands, at).results[0]

    def constant(self, attribute: str, type: str, at: ast.expr) -> Value:
        return self.make("arith.constant", [], type, at, value=attribute)

    def call(self, call: ast.Call, type: str | None) -> Value:
        return read_call(self.builder, self.value, call, [type] if type else None).results[0]

    def operator(self, expression: ast.expr, modifier: str = "") -> Value | None:
        match expression:
            case ast.BinOp(left, op, right) if op.__class__ in _SYMBOLS:
                symbol = _SYMBOLS[op.__class__]
            case ast.Compare(left, [comparison], [right]) if comparison.__class__ in _SYMBOLS:
                symbol = _SYMBOLS[comparison.__class__]
            case ast.Call(ast.Name("min" | "max" as symbol), [left, right], []):
                pass
            case ast.Call(ast.Name("cast"), [source, target], []) if modifier in ("", "unsigned"):
                return self.cast(self.value(source), read_type(target), bool(modifier), expression)
            case _:
                return None
        operands = [self.value(left), self.value(right)]
        type, other = map(self.builder.type_of, operands)
        if type != other:
            message = f"'{symbol}' needs operands of one type, but they are {type} and {other}"
            raise Mistake(message, expression)
        signature = operators.binary(Operator(symbol, modifier), type)
        if signature is None:
            operator = f"{modifier} '{symbol}'".strip()
            raise Mistake(f"there is no {operator} on {type}", expression)
        return self.builder.add(signature, operands, expression).results[0]

    def cast(self, source: Value, target: str, unsigned: bool, at: ast.expr) -> Value:
        signature = operators.cast(self.builder.type_of(source), target, unsigned)
        if signature is None:
            raise Mistake(f"there is no cast from {source.type} to {target}", at)
        return self.builder.add(signature, [source], at).results[0]

    def builtin(self, call: ast.Call) -> Value | None:
        match call.func:
            case ast.Name(id=modifier) if modifier in operators.MODIFIERS:
                (inner,) = syntax.arguments_of(call, f"{modifier}(a < b)", 1)
                if applied := self.operator(inner, modifier):
                    return applied
                raise Mistake(f"expected an operator inside {modifier}(...)", inner)
            case ast.Name(id="flags"):
                return self.with_flags(call)
            case ast.Name(id="broadcast"):
                source, type = syntax.arguments_of(call, "broadcast(VALUE, TYPE)", 2)
                return self.make("vector.broadcast", [self.value(source)], read_type(type), call)
            case ast.Name(id="affine"):
                map, names = affine.read_map(syntax.arguments_of(call, "affine(EXPRESSION)", 1))
                return self.make("affine.apply", self.values(names), "index", call, map=map)
            case ast.Name(id="alloc" | "alloca" as kind):
                return self.allocation(kind, call)
        return None

    def with_flags(self, call: ast.Call) -> Value:
        inner, flags = syntax.arguments_of(call, 'flags(EXPRESSION, "FLAGS")', 2)
        nodes = self.builder.nodes
        before = len(nodes)
        value = self.value(inner)
        if len(nodes) == before or not nodes[-1].operands:
            raise Mistake("flags apply to an operator or an op", inner)
        type = self.builder.type_of(nodes[-1].operands[0])
        nodes[-1].signature.properties |= operators.flags_property(type, syntax.read_string(flags))
        return value

    def allocation(self, kind: str, call: ast.Call) -> Value:
        sizes = []

        def read_dim(dim: ast.expr) -> str:
            if syntax.read_integer(dim) is not None:
                return read_size(dim)
            sizes.append(self.value(dim))
            return "?"

        if len(call.args) != 1:
            raise Mistake(f"expected {kind}(Buffer(...))", call)
        type = read_type(call.args[0], read_dim)
        named, attributes = read_keywords(call.keywords)
        named[SEGMENTS] = segment_sizes([sizes, []])
        signature = Signature(f"memref.{kind}", named, attributes, (), [type])
        return self.builder.add(signature, sizes, call).results[0]

    def load(self, access: ast.Subscript) -> Value:
        dialect, type, operands, named = self.access(access)
        name = "tensor.extract" if dialect == "tensor" else f"{dialect}.load"
        return self.make(name, operands, type, access, **named)

    def store(self, access: ast.Subscript, stored: ast.expr) -> None:
        value = self.value(stored)
        dialect, type, operands, named = self.access(access)
        if dialect == "tensor":
            raise Mistake("a tensor is a value, and cannot be stored into", access)
        if self.builder.type_of(value) != type:
            raise Mistake(f"expected {type} to store here, but this is {value.type}", stored)
        self.builder.add(Signature(f"{dialect}.store", named, {}), [value, *operands], access)

    def access(self, access: ast.Subscript) -> tuple[str, str, list[Value], dict[str, str]]:
        """The dialect, the type of what is moved, the operands and the properties."""
        indices = syntax.items_of(access.slice)
        if wrapped := syntax.call_to("affine", access.value):
            map, names = affine.read_map(indices)
            operands = self.values([*syntax.arguments_of(wrapped, "affine(BUFFER)", 1), *names])
            return "affine", self.accessed(operands[0], (), access)[1], operands, {"map": map}
        operands = [self.value(access.value)]
        lanes: list[str] = []
        for index in indices:
            match index:
                case ast.Slice(ast.expr() as start, ast.UnaryOp(ast.UAdd(), count), None):
                    lanes.append(read_size(count))
                    operands.append(self.value(start))
                case _ if lanes or isinstance(index, ast.Slice):
                    raise Mistake("a vector access ends in START:+COUNT, as in A[i, j:+8]", index)
                case _:
                    operands.append(self.value(index))
        return *self.accessed(operands[0], tuple(lanes), access), operands, {}

    def accessed(self, container: Value, lanes: tuple[str, ...], at: ast.expr) -> tuple[str, str]:
        found = operators.access(self.builder.type_of(container), lanes)
        if found is None:
            raise Mistake(f"expected a buffer or a tensor, but this is {container.type}", at)
        return found
