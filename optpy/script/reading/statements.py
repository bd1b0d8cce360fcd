"""Reads statements into blocks of ops."""

import ast
from collections.abc import Callable, Sequence
from typing import cast

from optpy.generic.tree import Block, Signature, Steps
from optpy.script import gpu, literals, syntax
from optpy.script.reading import comments, headers
from optpy.script.reading.assignments import Assignments, Declared, take_types
from optpy.script.reading.builder import Builder
from optpy.script.reading.calls import block_label, read_call
from optpy.script.reading.expressions import Expressions
from optpy.script.syntax import Mistake
from optpy.script.types import read_type

_ENTRY = "^entry"


def with_call(statement: ast.stmt, name: str) -> ast.Call | None:
    """The call in `with name(...):`."""
    match statement:
        case ast.With(items=[item]):
            return syntax.call_to(name, item.context_expr)
    return None


def _is_ellipsis(body: list[ast.stmt]) -> bool:
    match body:
        case [ast.Expr(value=ast.Constant(value=value))]:
            return value is ...
    return False


class Statements:
    def __init__(self, builder: Builder, continuations: dict[int | None, ast.With]) -> None:
        self.builder = builder
        self.expressions = Expressions(builder)
        self.assignments = Assignments(self.expressions)
        self.continuations = continuations
        self.return_op = ""
        self.current: ast.stmt | None = None

    def body_of(self, body: list[ast.stmt]) -> list[ast.stmt]:
        match body:
            case [ast.Expr(value=ast.Call(func=ast.Name(id="continued"), args=[number]))]:
                continuation = self.continuations.pop(syntax.read_integer(number), None)
                if continuation is None:
                    raise Mistake("there is no such continuation, or it is already used", number)
                return continuation.body
        return body

    def block(self, body: list[ast.stmt], end: Callable[[ast.stmt], bool] | None = None) -> Steps:
        """`end` is offered the last statement, and says whether it took it."""
        builder = self.builder
        enclosing = builder.location
        declared: Declared = {}
        waiting = body[::-1]
        while waiting:
            self.current = statement = waiting.pop()
            noted = builder.comments_on(statement)
            builder.location = noted.get(comments.OP, enclosing)
            if end and not waiting and end(statement):
                break
            match statement:
                case ast.AnnAssign(target=target, annotation=annotation, value=None):
                    declared[syntax.read_name(target)] = read_type(annotation), target
                    continue
                case ast.AnnAssign() | ast.Assign():
                    self.assignments.read(statement, declared)
                case ast.With() if launch := with_call(statement, "launch"):
                    yield self.launch(statement, launch, noted)
                case ast.With():
                    regions = [statement]
                    while waiting and with_call(waiting[-1], "region"):
                        regions.append(cast(ast.With, waiting.pop()))
                    yield self.op_with_regions(regions, declared)
                case ast.FunctionDef():
                    yield self.function(statement, noted)
                case ast.For():
                    yield self.loop(statement, noted)
                case ast.While():
                    yield self.while_loop(statement, noted)
                case ast.If():
                    yield self.condition(statement, declared)
                case _:
                    self.simple(statement)
            if declared:
                break
        for name, (_, at) in declared.items():
            raise Mistake(f"'{name}' is declared, but the next statement does not give it", at)
        builder.location = enclosing

    def simple(self, statement: ast.stmt) -> None:
        builder = self.builder
        match statement:
            case ast.Pass():
                pass
            case ast.Return(value=returned) if self.return_op:
                self.terminate(self.return_op, returned, statement)
            case ast.Expr(value=ast.Call(func=ast.Name(id="constants"), args=constants)):
                for constant in constants:
                    literal = literals.read_literal(constant, literals.OPERAND)
                    if literal is None:
                        raise Mistake("expected a number", constant)
                    value = self.expressions.constant(*literal, constant)
                    builder.constants.setdefault(literal[0], value)
            case ast.Expr(value=ast.Call() as call):
                read_call(builder, self.expressions.value, call, [])
            case ast.Expr(value=ast.Yield()):
                raise Mistake("`yield` is the last statement of a loop's body", statement)
            case _:
                raise Mistake("this kind of statement has no meaning here", statement)

    def terminate(self, name: str, given: ast.expr | None, at: ast.stmt) -> None:
        operands = self.expressions.values(syntax.items_of(given)) if given else []
        regions = [[Block(_ENTRY)]] if name == "scf.forall.in_parallel" else []
        self.builder.add(Signature(name, {}, {}), operands, at, regions)

    def region(self, body: list[ast.stmt], blocks: list[Block]) -> Steps:
        """Fills `blocks`, which holds the entry block if the op's header has made it."""
        builder = self.builder
        first = next((n for n, each in enumerate(body) if with_call(each, "block")), len(body))
        labelled = [_labelled_block(statement) for statement in body[first:]]
        builder.labels = {label for label, _, _ in labelled}
        if first and not blocks:
            blocks.append(Block(_ENTRY))
        if first:
            with builder.inside(blocks[0]):
                yield self.block(body[:first])
        for label, parameters, statement in labelled:
            blocks.append(block := Block(block_label(label)))
            noted = builder.comments_on(statement)
            for each in parameters:
                builder.argument(block, each.arg or "", read_type(each.value), each, noted)
            with builder.inside(block):
                yield self.block(self.body_of(statement.body))

    def op_with_regions(self, statements: list[ast.With], declared: Declared) -> Steps:
        builder = self.builder
        match statements[0].items:
            case [ast.withitem(context_expr=ast.Call() as call, optional_vars=bound)]:
                targets = syntax.items_of(bound) if bound else []
            case _:
                raise Mistake("expected `with dialect.op(...):`", statements[0])
        node = read_call(builder, self.expressions.value, call, take_types(declared, targets))
        node.regions = [[] for _ in statements]
        for statement, blocks in zip(statements, node.regions, strict=True):
            if not _is_ellipsis(body := self.body_of(statement.body)):
                with builder.scope():
                    yield self.region(body, blocks)
        builder.name_results(node, targets)

    def function(self, function: ast.FunctionDef, noted: dict[str, str]) -> Steps:
        builder = self.builder
        signature, types = headers.read_def(function)
        node = builder.add(signature, [], function, [[]])
        if _is_ellipsis(function.body):
            return
        outer = self.return_op, builder.constants
        self.return_op, builder.constants = signature.name.partition(".")[0] + ".return", {}
        with builder.scope():
            node.regions[0].append(entry := Block(_ENTRY))
            for parameter, type in zip(function.args.args, types, strict=True):
                builder.argument(entry, parameter.arg, type, parameter, noted)
            yield self.region(self.body_of(function.body), node.regions[0])
        if builder.lacks_terminator(node):
            if headers.results_of(function):
                message = f"'{function.name}' has a result type, so it must end in `return VALUE`"
                raise Mistake(message, function.body[-1])
            with builder.inside(node.regions[0][-1]):
                self.terminate(self.return_op, None, function)
        self.return_op, builder.constants = outer

    def launch(self, statement: ast.With, call: ast.Call, noted: dict[str, str]) -> Steps:
        builder = self.builder
        entry = Block(_ENTRY)
        node = builder.add(*headers.read_launch(self.expressions, call), call, [[entry]])
        body = self.body_of(statement.body)
        with builder.scope():
            for name in gpu.LAUNCH_IDS:
                builder.argument(entry, name, "index", call, noted)
            while body and (buffer := _attribution(body[0])):
                name, at, type = buffer
                location = builder.comments_on(body[0]).get(comments.OP, "")
                builder.argument(entry, name, type, at, {name: location})
                body = body[1:]
            yield self.region(body, node.regions[0])
        if builder.lacks_terminator(node):
            with builder.inside(node.regions[0][-1]):
                self.terminate("gpu.terminator", None, statement)

    def loop(self, statement: ast.For, noted: dict[str, str]) -> Steps:
        builder = self.builder
        loop = headers.read_loop(self.expressions, statement.iter)
        loop.signature.result_types = list(map(builder.type_of, loop.carried))
        types = [*loop.counter_types, *loop.signature.result_types]
        targets = [
            each for item in syntax.items_of(statement.target) for each in syntax.items_of(item)
        ]
        if len(targets) != len(types):
            raise Mistake(f"this loop has {len(types)} variable(s)", statement.target)
        if statement.orelse:
            raise Mistake("a loop has no `else`", statement.orelse[0])
        body = Block(_ENTRY)
        node = builder.add(loop.signature, loop.operands, statement, [[body]])
        with builder.scope():
            for target, type in zip(targets, types, strict=True):
                builder.argument(body, syntax.read_name(target), type, target, noted)
            yield self.loop_body(statement.body, body, loop.terminator, len(loop.carried))
        builder.name_results(node, targets[len(loop.counter_types) :])

    def while_loop(self, statement: ast.While, noted: dict[str, str]) -> Steps:
        builder = self.builder
        carried = headers.read_while(statement)
        firsts = self.expressions.values([each.value for each in carried])
        before, after = Block(_ENTRY), Block(_ENTRY)
        signature = Signature("scf.while", {}, {})
        node = builder.add(signature, firsts, statement, [[before], [after]])
        body = self.body_of(statement.body)
        position, targets, call = headers.find_proceed(statement, body)

        def end(proceed: ast.stmt) -> bool:
            self.terminate("scf.condition", ast.Tuple(call.args), proceed)
            return True

        with builder.scope(), builder.inside(before):
            for each, first in zip(carried, firsts, strict=True):
                builder.argument(before, each.arg or "", builder.type_of(first), each, noted)
            yield self.block(body[: position + 1], end)
        signature.result_types = list(map(builder.type_of, before.nodes[-1].operands[1:]))
        node.results = list(map(builder.new_value, signature.result_types))
        noted = builder.comments_on(body[position])
        with builder.scope():
            for target, type in zip(targets, signature.result_types, strict=True):
                name = syntax.read_name(target)
                location = noted.get(name) or noted.get(comments.OP, "")
                builder.argument(after, name, type, target, {name: location})
            rest = body[position + 1 :] or [ast.copy_location(ast.Pass(), call)]
            yield self.loop_body(rest, after, "scf.yield", len(carried))
        builder.name_results(node, targets)

    def condition(self, statement: ast.If, declared: Declared) -> Steps:
        builder = self.builder
        targets = [at for _, at in declared.values()]
        names = list(declared)
        signature = Signature("scf.if", {}, {}, (), take_types(declared, targets))
        test = self.expressions.value(statement.test)
        node = builder.add(signature, [test], statement, [[], []])
        for branch, blocks in zip([statement.body, statement.orelse], node.regions, strict=True):
            if branch:
                blocks.append(Block(_ENTRY))
                with builder.scope():
                    yield self.structured(branch, blocks[0], "scf.yield", names)
        builder.name_results(node, targets)

    def loop_body(self, body: list[ast.stmt], block: Block, terminator: str, carried: int) -> Steps:
        yield self.structured(body, block, terminator)
        if (given := len(block.nodes[-1].operands)) != carried:
            message = f"this loop carries {carried} value(s), but its body yields {given}"
            raise Mistake(message, body[-1])

    def structured(
        self, body: list[ast.stmt], block: Block, terminator: str, results: Sequence[str] = ()
    ) -> Steps:
        """A body that ends in `yield`, in an assignment to `results`, or with neither written."""
        ended = False

        def end(statement: ast.stmt) -> bool:
            nonlocal ended
            match statement:
                case ast.Expr(value=ast.Yield(value=given)):
                    ended = True
                case ast.Assign(targets=[target], value=given) if results:
                    names = [getattr(item, "id", None) for item in syntax.items_of(target)]
                    ended = names == results
                case ast.Return() if self.return_op == "func.return":
                    raise Mistake("`return` cannot leave a loop or an `if`", statement)
            if ended:
                self.terminate(terminator, given, statement)
            return ended

        body = self.body_of(body)
        with self.builder.inside(block):
            yield self.block(body, end)
            if results and not ended:
                raise Mistake(
                    f"expected this branch to end in `{', '.join(results)} = ...`", body[-1]
                )
            if not ended:
                self.terminate(terminator, None, body[-1])


def _labelled_block(statement: ast.stmt) -> tuple[str, list[ast.keyword], ast.With]:
    match statement:
        case ast.With([ast.withitem(ast.Call(ast.Name("block"), [], parameters), label)]):
            return syntax.read_name(label) if label else "", parameters, statement
    raise Mistake("expected `with block(NAME=TYPE, ...) as LABEL:` after a block", statement)


def _attribution(statement: ast.stmt) -> tuple[str, ast.expr, str] | None:
    match statement:
        case ast.Assign([ast.Name(name) as target], ast.Call(ast.Name("attribution"), [type])):
            return name, target, read_type(type)
    return None
