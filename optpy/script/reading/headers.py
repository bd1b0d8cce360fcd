"""Reads the first lines of loops, launches and functions."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from optpy.generic import text
from optpy.generic.tree import SEGMENTS, Signature, Value
from optpy.script import affine, gpu, syntax
from optpy.script.reading.attributes import read_dictionary, read_keywords
from optpy.script.reading.calls import dotted_op
from optpy.script.reading.expressions import Expressions
from optpy.script.short_forms import segment_sizes
from optpy.script.syntax import Mistake
from optpy.script.types import read_type


@dataclass
class Loop:
    signature: Signature
    operands: list[Value]
    counter_types: list[str]
    terminator: str
    carried: list[Value] = field(default_factory=list)


def read_loop(expressions: Expressions, iteration: ast.expr) -> Loop:
    carried: list[ast.expr] = []
    if (carry := syntax.call_to("carry", iteration)) and carry.args and not carry.keywords:
        iteration, *carried = carry.args
    match iteration:
        case ast.Call(func=ast.Name(id="range")):
            operands = expressions.values([*_bounds(iteration), *carried])
            signature = _signature("scf.for", iteration.keywords)
            counter_type = expressions.builder.type_of(operands[0])
            return Loop(signature, operands, [counter_type], "scf.yield", operands[3:])
        case ast.Call(ast.Name("affine"), [ast.Call(func=ast.Name(id="range")) as bounded], []):
            return _affine_loop(expressions, bounded, carried)
        case ast.Call(func=ast.Name(id="parallel")) if not carried:
            rows = [expressions.values(row) for row in _rows_of_bounds(iteration)]
            sizes = segment_sizes([*rows, []])
            signature = _signature("scf.parallel", iteration.keywords, **{SEGMENTS: sizes})
            operands = [bound for row in rows for bound in row]
            return Loop(signature, operands, ["index"] * len(rows[0]), "scf.reduce")
        case ast.Call(func=ast.Name(id="forall")) if not carried:
            return _forall_loop(expressions, iteration)
    usage = "range(...), affine(range(...)), carry(...) of either, parallel(...) or forall(...)"
    raise Mistake(f"expected {usage}", iteration)


def _signature(name: str, keywords: Iterable[ast.keyword], /, **properties: str) -> Signature:
    named, attributes = read_keywords(keywords)
    return Signature(name, named | properties, attributes)


def _bounds(expression: ast.expr) -> list[ast.expr]:
    """The start, the end and the step of a `range`."""
    zero, one = (ast.copy_location(ast.Constant(number), expression) for number in (0, 1))
    match expression:
        case ast.Call(func=ast.Name(id="range"), args=[upper]):
            return [zero, upper, one]
        case ast.Call(func=ast.Name(id="range"), args=[lower, upper]):
            return [lower, upper, one]
        case ast.Call(func=ast.Name(id="range"), args=[lower, upper, step]):
            return [lower, upper, step]
    raise Mistake("expected range(END), range(START, END) or range(START, END, STEP)", expression)


def _rows_of_bounds(call: ast.Call) -> list[list[ast.expr]]:
    if not call.args:
        raise Mistake("expected a range for each dimension", call)
    for each in call.args:
        if isinstance(each, ast.Call) and each.keywords:
            raise Mistake("this range takes no keywords", each.keywords[0])
    return [list(row) for row in zip(*map(_bounds, call.args), strict=True)]


def _forall_loop(expressions: Expressions, call: ast.Call) -> Loop:
    properties, groups = {}, []
    names = "staticLowerBound", "staticUpperBound", "staticStep"
    for name, row in zip(names, _rows_of_bounds(call), strict=True):
        numbers = list(map(syntax.read_integer, row))
        groups.append(expressions.values([b for b in row if syntax.read_integer(b) is None]))
        sizes = [text.DYNAMIC if number is None else str(number) for number in numbers]
        properties[name] = text.join_array(sizes, "i64")
    properties[SEGMENTS] = segment_sizes([*groups, []])
    for keyword in call.keywords:
        if keyword.arg == "bind":
            properties["mapping"] = _read_bindings(keyword.value)
    others = (keyword for keyword in call.keywords if keyword.arg != "bind")
    signature = _signature("scf.forall", others, **properties)
    operands = [bound for group in groups for bound in group]
    return Loop(signature, operands, ["index"] * len(call.args), "scf.forall.in_parallel")


def _read_bindings(expression: ast.expr) -> str:
    if isinstance(expression, ast.List):
        names = list(map(syntax.read_string, expression.elts))
        if gpu.BINDINGS.keys() >= set(names):
            return f"[{', '.join(gpu.BINDINGS[name] for name in names)}]"
    raise Mistake('expected a list such as ["blockIdx.x", "threadIdx.y"]', expression)


def _affine_loop(expressions: Expressions, bounded: ast.Call, carried: list[ast.expr]) -> Loop:
    lower, upper, step = _bounds(bounded)
    if syntax.read_integer(step) is None:
        raise Mistake("the step of an affine loop is a number", step)
    properties, groups = {"step": f"{syntax.read_integer(step)} : index"}, []
    for name, bound, several in ("lowerBoundMap", lower, "max"), ("upperBoundMap", upper, "min"):
        call = syntax.call_to(several, bound)
        properties[name], names = affine.read_map(call.args if call else [bound])
        groups.append(expressions.values(names))
    groups.append(expressions.values(carried))
    properties[SEGMENTS] = segment_sizes(groups)
    signature = _signature("affine.for", bounded.keywords, **properties)
    operands = [operand for group in groups for operand in group]
    return Loop(signature, operands, ["index"], "affine.yield", groups[-1])


def read_while(loop: ast.While) -> list[ast.keyword]:
    """The names that a `while` carries, with their first values."""
    match loop.test, loop.orelse:
        case ast.Constant(value=True), []:
            return []
        case ast.Call(ast.Name("carry"), [], keywords), []:
            return keywords
    raise Mistake("expected `while True:` or `while carry(NAME=VALUE, ...):`", loop.test)


def find_proceed(loop: ast.While, body: list[ast.stmt]) -> tuple[int, list[ast.expr], ast.Call]:
    """The position in the body of `NAMES = proceed(CONDITION, VALUES)`, the names and the call."""
    for position, statement in enumerate(body):
        if isinstance(statement, ast.Expr | ast.Assign) and (
            call := syntax.call_to("proceed", statement.value)
        ):
            assigned = statement.targets if isinstance(statement, ast.Assign) else []
            names = [name for target in assigned for name in syntax.items_of(target)]
            syntax.arguments_of(call, "a condition, and a value for each name", 1 + len(names))
            return position, names, call
    raise Mistake("this loop needs a `proceed(CONDITION)` in its body", loop)


def read_launch(expressions: Expressions, call: ast.Call) -> tuple[Signature, list[Value]]:
    match call.args, call.keywords:
        case [], [
            ast.keyword("gridDim", ast.Tuple([_, _, _] as grid)),
            ast.keyword("blockDim", ast.Tuple([_, _, _] as block)),
            *others,
        ]:
            signature = _signature("gpu.launch", others, **{SEGMENTS: gpu.LAUNCH_SEGMENTS})
            return signature, expressions.values([*grid, *block])
    raise Mistake("expected launch(gridDim=(X, Y, Z), blockDim=(X, Y, Z))", call)


def read_def(function: ast.FunctionDef) -> tuple[Signature, list[str]]:
    """The function's op, and the types of its parameters."""
    match function.decorator_list:
        case []:
            signature = Signature("func.func", {}, {})
        case [ast.Call(func=ast.Attribute() as callee, args=[], keywords=keywords)]:
            signature = _signature(dotted_op(callee), keywords)
        case [first, *_]:
            raise Mistake("expected one decorator, such as @func.func(...)", first)

    given = function.args
    if given.posonlyargs or given.vararg or given.kwonlyargs or given.kwarg or given.defaults:
        raise Mistake("a function has only plain parameters, without defaults", function)
    inputs = []
    for parameter in given.args:
        if parameter.annotation is None:
            raise Mistake(f"'{parameter.arg}' needs a type", parameter)
        inputs.append(_read_annotation(parameter.annotation))
    outputs = list(map(_read_annotation, results_of(function)))

    implied = {
        "sym_name": text.quote(function.name),
        "function_type": f"({_join_types(inputs)}) -> ({_join_types(outputs)})",
    }
    for name, annotations in ("arg_attrs", inputs), ("res_attrs", outputs):
        if any(attributes for _, attributes in annotations):
            dictionaries = (text.join_dictionary(attributes) for _, attributes in annotations)
            implied[name] = f"[{', '.join(dictionaries)}]"
    signature.properties = implied | signature.properties
    return signature, [type for type, _ in inputs]


def results_of(function: ast.FunctionDef) -> list[ast.expr]:
    match function.returns:
        case None | ast.Constant(value=None):
            return []
        case annotation:
            return syntax.items_of(annotation)


def _join_types(annotations: Sequence[tuple[str, dict[str, str]]]) -> str:
    return ", ".join(type for type, _ in annotations)


def _read_annotation(annotation: ast.expr) -> tuple[str, dict[str, str]]:
    match annotation:
        case ast.Subscript(ast.Name("Annotated"), ast.Tuple([type, attributes])):
            return read_type(type), read_dictionary(attributes)
    return read_type(annotation), {}
