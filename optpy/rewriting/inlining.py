"""Inlines the calls that MLIR's `inline` skips: those to, or from within, Python ops."""

from collections import Counter
from collections.abc import Callable

from optpy.bindings import ir
from optpy.context import Context
from optpy.define.ops import Op
from optpy.rewriting.drivers import MOST_ALTERNATIONS
from optpy.rewriting.editing import before, replace, walk


def inline(root: ir.OpView, run_native: Callable[[], None], hits: Counter[str]) -> None:
    """Alternates with MLIR's `inline`, which makes indirect calls direct as it simplifies."""
    has_python_ops = any(d.ops for d in Context.of(root.context).python_dialects.values())
    for number in range(MOST_ALTERNATIONS):
        count = sum(map(_inline_within, walk(root, "builtin.module"))) if has_python_ops else 0
        if count:
            hits["python-callees-inlined"] += count
        elif number:
            return
        run_native()


def _inline_within(module: ir.OpView) -> int:
    body = module.regions[0].blocks[0].operations
    functions = {
        op.attributes["sym_name"].value: op for op in body if op.operation.name == "func.func"
    }
    calls = {name: walk(function, "func.call") for name, function in functions.items()}
    order, recursive = _callees_first({n: set(map(_callee, ops)) for n, ops in calls.items()})
    holds_python_ops: set[str] = set()

    def inlined(call: ir.OpView) -> bool:
        callee = functions.get(name := _callee(call))
        skipped = name in holds_python_ops or isinstance(call.parent.opview, Op)
        if not (callee and skipped and name not in recursive and _can_inline(call, callee)):
            return False
        _inline_call(call, callee)
        return True

    count = 0
    for name in order:
        count += sum(map(inlined, calls[name]))
        if walk(functions[name], Op):
            holds_python_ops.add(name)
    # A module within a Python op has functions of its own, perhaps of the same names.
    others = [op for op in body if isinstance(op, Op) and not walk(op, "builtin.module")]
    return count + sum(inlined(call) for op in others for call in walk(op, "func.call"))


def _callee(call: ir.OpView) -> str:
    return str(call.attributes["callee"].value)


def _callees_first(graph: dict[str, set[str]]) -> tuple[list[str], set[str]]:
    """The functions, each after those that it calls, and one function from every cycle."""
    finished: dict[str, None] = {}
    entered, recursive = set(), set()
    pending = [(name, False) for name in reversed(graph)]
    while pending:
        name, is_leaving = pending.pop()
        if is_leaving:
            finished[name] = None
        elif name not in entered:
            entered.add(name)
            pending.append((name, True))
            pending += ((callee, False) for callee in sorted(graph[name]) if callee in graph)
        elif name not in finished:
            recursive.add(name)
    return list(finished), recursive


def _can_inline(call: ir.OpView, callee: ir.OpView) -> bool:
    blocks = callee.regions[0].blocks
    if not len(blocks) or "no_inline" in call.attributes or "no_inline" in callee.attributes:
        return False
    # Any other body splits the call's block, which only a function is sure to allow.
    is_straight = len(blocks) == 1 and blocks[0].operations[-1].operation.name == "func.return"
    return is_straight or bool(call.parent.name == "func.func")


def _inline_call(call: ir.OpView, callee: ir.OpView) -> None:
    copy = callee.clone(ip=False)
    for op in walk(copy):
        op.location = ir.Location.callsite(op.location, [call.location])
    entry, *others = copy.regions[0].blocks
    for argument, operand in zip(entry.arguments, call.operands, strict=True):
        argument.replace_all_uses_with(operand)
    *ops, last = entry.operations
    for op in ops:
        op.move_before(call)
    if not others and last.operation.name == "func.return":
        replace(call, list(last.operands))
    else:
        _splice_blocks(call, last, others)
    copy.erase()


def _splice_blocks(call: ir.OpView, branch: ir.OpView, blocks: list[ir.Block]) -> None:
    """Ends the call's block with `branch`, and makes each return jump to what followed the call."""
    from optpy.upstream import cf

    Context.of(call.context).prepare_for_building()
    block = call.operation.block
    types = call.results.types
    rest = block.create_after(*types, arg_locs=[call.location] * len(types))
    ops = list(block.operations)
    for op in ops[ops.index(call) + 1 :]:
        rest.append(op)
    replace(call, list(rest.arguments))
    block.append(branch)
    for moved in blocks:
        moved.append_to(block.region)
        if (last := moved.operations[-1]).operation.name == "func.return":
            with before(last):
                cf.br(list(last.operands), rest)
            last.erase()
