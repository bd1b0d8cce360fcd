"""The text of an op that has no regions, with holes for its operands. One serves all alike ops."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum

from optpy.access import Access
from optpy.generic import text
from optpy.generic.tree import SEGMENTS, Node, Signature
from optpy.script import affine, keywords, literals, operators, syntax
from optpy.script.declared import short_form_of
from optpy.script.printing.attributes import Attributes
from optpy.script.short_forms import GENERAL, Argument, Call
from optpy.script.types import data_type, write_type


class Binding(IntEnum):
    """How tightly an expression holds together, in Python's grammar."""

    CONDITIONAL = 0
    COMPARISON = 1
    OR = 2
    XOR = 3
    AND = 4
    SHIFT = 5
    SUM = 6
    PRODUCT = 7
    UNARY = 8
    ATOM = 9


_BINDINGS = (
    dict.fromkeys(operators.COMPARISONS, Binding.COMPARISON)
    | {"|": Binding.OR, "^": Binding.XOR, "&": Binding.AND}
    | dict.fromkeys(("<<", ">>"), Binding.SHIFT)
    | dict.fromkeys(("+", "-"), Binding.SUM)
    | dict.fromkeys(("*", "/", "//", "%"), Binding.PRODUCT)
)
_TARGETS = {Access.OUT: "...", Access.INOUT: "inout"}


@dataclass(slots=True)
class Template:
    format: str  # for str.format: the operands, and after them the successors
    inline: bool = False  # its type follows from its text, so it may stand inside an expression
    binding: Binding = Binding.ATOM
    needs: tuple[Binding, ...] = ()  # the first operands get parentheses if they bind less
    shows_type: bool = False
    takes_expressions: bool = True
    literal: str | None = None


class Templates:
    def __init__(self, attributes: Attributes, valid: bool) -> None:
        self._attributes = attributes
        self._valid = valid
        self._made: dict[Signature | tuple[Signature, int], Template] = {}

    def of(self, node: Node) -> Template:
        op, successors = node.signature, len(node.successors)
        key = (op, successors) if successors else op
        template = self._made.get(key)
        if template is None:
            builtin = builtin_template(op, self._attributes) if self._valid else None
            template = self._made[key] = builtin or call_template(op, self._attributes, successors)
        return template


def escape(written: str) -> str:
    return written.replace("{", "{{").replace("}", "}}")


def holes(start: int, stop: int) -> list[str]:
    return [f"{{{position}}}" for position in range(start, stop)]


def call_template(op: Signature, attributes: Attributes, successors: int) -> Template:
    """The short form that the op's dialect gives it, or else the general form."""
    form = short_form_of(op.name)
    dotted = keywords.dotted_name(op.name)
    call = form.faithful_call(op) if form and dotted else None
    if not dotted or (form and not call):
        dotted = f"op({syntax.write_string(op.name)})"
    written = _write_call(dotted, call or GENERAL.shorten(op), op, attributes, successors)
    return Template(written, takes_expressions=call is None)


def _write_call(
    callee: str, call: Call, op: Signature, attributes: Attributes, successors: int = 0
) -> str:
    result_type = data_type(op.result_types)
    arguments = list(map(_write_argument, call.arguments))
    if successors:
        count = len(op.operand_types)
        arguments.append(f"successors=[{', '.join(holes(count, count + successors))}]")
    arguments += map(escape, attributes.keywords(call.keywords, call.attributes, result_type))
    targets = ", ".join(f"{{{n}}}[{_TARGETS[access]}]" for n, access in call.targets.items())
    return f"{targets}{' = ' if targets else ''}{escape(callee)}({', '.join(arguments)})"


def _write_argument(argument: Argument) -> str:
    if isinstance(argument, list):
        return f"[{', '.join(map(_write_argument, argument))}]"
    return "None" if argument is None else f"{{{argument}}}"


def builtin_template(op: Signature, attributes: Attributes) -> Template | None:
    """The language's own syntax for a valid op of an upstream dialect, if there is any."""
    if op.name in ("memref.alloc", "memref.alloca"):
        return _allocation(op, attributes)
    if op.attributes:
        return None
    match op.name:
        case "arith.constant":
            literal = literals.write_literal(op.properties["value"], literals.OPERAND)
            return Template(literal, inline=True, literal=literal) if literal else None
        case "func.call":
            return _function_call(op, attributes)
        case "affine.load" | "affine.store" | "affine.apply":
            return _affine(op, attributes.meta.entries)
        case "memref.load" | "tensor.extract" | "vector.load" | "memref.store" | "vector.store":
            return None if op.properties else _access(op)
        case "memref.dim" | "tensor.dim":
            return Template("{0}.shape[{1}]", inline=True, needs=(Binding.ATOM,))
        case "vector.broadcast":
            return Template(f"broadcast({{0}}, {_type(op)})", inline=True, shows_type=True)
    if op.name.startswith(("arith.", "math.", "vector.fma")) and len(op.result_types) == 1:
        return _with_flags(op) or _arithmetic(op)
    return None


def _type(op: Signature) -> str:
    return escape(write_type(op.result_types[0]))


def _with_flags(op: Signature) -> Template | None:
    for name, value in op.properties.items():
        flags = value.partition("<")[2][:-1]
        if op.operand_types and operators.flags_property(op.operand_types[0], flags) == {
            name: value
        }:
            others = {key: each for key, each in op.properties.items() if key != name}
            if plain := _arithmetic(replace(op, properties=others)):
                flagged = f'flags({plain.format}, "{flags}")'
                return replace(plain, format=flagged, binding=Binding.ATOM)
    return None


def _arithmetic(op: Signature) -> Template | None:
    def is_op(candidate: Signature | None) -> bool:
        return candidate is not None and (
            (candidate.name, candidate.properties, *candidate.result_types)
            == (op.name, op.properties, *op.result_types)
        )

    if not op.operand_types:
        return None
    first = op.operand_types[0]
    for operator in operators.OPERATORS:
        if is_op(operators.binary(operator, first)):
            return _modified(_infix(operator.symbol), operator.modifier)
    for modifier in ("", "unsigned"):
        if is_op(operators.cast(first, op.result_types[0], bool(modifier))):
            cast = Template(f"cast({{0}}, {_type(op)})", inline=True, shows_type=True)
            return _modified(cast, modifier)
    if op.properties:
        return None
    if op.name == "arith.select":
        needs = (Binding.COMPARISON, Binding.COMPARISON, Binding.CONDITIONAL)
        return Template("{1} if {0} else {2}", True, Binding.CONDITIONAL, needs)
    if op.name == "arith.negf":
        return Template("-{0}", True, Binding.UNARY, (Binding.ATOM,))
    if op.result_types[0] == first and not short_form_of(op.name):
        operands = ", ".join(holes(0, len(op.operand_types)))
        return Template(f"{keywords.dotted_name(op.name)}({operands})", inline=True)
    return None


def _infix(symbol: str) -> Template:
    binding = _BINDINGS.get(symbol)
    if binding is None:
        return Template(f"{symbol}({{0}}, {{1}})", inline=True)
    tighter = Binding(binding + 1)
    # Operators associate to the left, except comparisons, which Python would chain.
    left = tighter if binding is Binding.COMPARISON else binding
    return Template(f"{{0}} {symbol} {{1}}", True, binding, (left, tighter))


def _modified(template: Template, modifier: str) -> Template:
    if not modifier:
        return template
    return replace(template, format=f"{modifier}({template.format})", binding=Binding.ATOM)


def _access(op: Signature) -> Template | None:
    stores = op.name.endswith("store")
    container = int(stores)  # a store's first operand is the value
    moved = op.operand_types[0] if stores else op.result_types[0]
    indices = holes(container + 1, len(op.operand_types))
    vector = text.shaped(moved) if op.name.startswith("vector.") else None
    lanes = vector.dims if vector else ()
    if operators.access(op.operand_types[container], lanes) != (op.name.split(".")[0], moved):
        return None
    if len(lanes) > len(indices) or not all(map(str.isdecimal, lanes)):
        return None
    for index, count in enumerate(lanes, len(indices) - len(lanes)):
        indices[index] += f":+{count}"
    element = f"{{{container}}}[{', '.join(indices) or '()'}]"
    if stores:
        return Template(f"{element} = {{0}}", needs=(Binding.CONDITIONAL, Binding.ATOM))
    return Template(element, inline=True, needs=(Binding.ATOM,))


def _affine(op: Signature, aliases: dict[str, str]) -> Template | None:
    first_index = {"affine.apply": 0, "affine.load": 1, "affine.store": 2}[op.name]
    map = op.properties["map"]
    results = affine.write_map(aliases.get(map, map), holes(first_index, len(op.operand_types)))
    if results is None or len(op.properties) > 1:
        return None
    indices = ", ".join(results) or "()"
    formats = (
        f"affine({indices})",
        f"affine({{0}})[{indices}]",
        f"affine({{1}})[{indices}] = {{0}}",
    )
    return Template(formats[first_index], inline=bool(op.result_types))


def _allocation(op: Signature, attributes: Attributes) -> Template | None:
    """The operands stand in the shape, in place of its first dynamic sizes."""
    buffer, sizes = _type(op), holes(0, len(op.operand_types))
    others = {name: value for name, value in op.properties.items() if name != SEGMENTS}
    shaped = text.shaped(op.result_types[0])
    if not buffer.startswith("Buffer(") or not shaped or shaped.dims.count("?") != len(sizes):
        return None
    for size in sizes:
        buffer = re.sub(rf"\b{syntax.DYNAMIC}\b", size, buffer, count=1)
    arguments = [buffer, *map(escape, attributes.keywords(others, op.attributes))]
    return Template(f"{op.name.removeprefix('memref.')}({', '.join(arguments)})", shows_type=True)


def _function_call(op: Signature, attributes: Attributes) -> Template:
    symbol = op.properties["callee"].removeprefix("@")
    name = text.unquote(symbol) if symbol.startswith('"') else symbol
    callee = name if keywords.is_function_name(name) else f"call({syntax.write_string(name)})"
    others = {key: value for key, value in op.properties.items() if key != "callee"}
    call = Call(list(range(len(op.operand_types))), others)
    return Template(_write_call(callee, call, op, attributes))
