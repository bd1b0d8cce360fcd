"""Edits of symbols and of functions' signatures."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from optpy.bindings import ir
from optpy.op_text import generic_text
from optpy.pipeline.ops import symbol_of
from optpy.pipeline.standalone import symbol_key, symbols_in
from optpy.rewriting.editing import before, erase, walk

Slot: TypeAlias = tuple[ir.OpView, int]  # a function, and the number of an argument or a result


def is_symbol(op: ir.OpView) -> bool:
    return "sym_name" in op.attributes or op.operation.name == "builtin.module"


def symbols(root: ir.Operation) -> list[ir.OpView]:
    return [op for op in walk(root)[1:] if is_symbol(op)]


def referenced(op: ir.OpView) -> set[bytes]:
    """The symbols that `op` refers to. Generic form spells a definition's name without an @."""
    return symbols_in(generic_text(op))


def top_of(op: ir.OpView) -> ir.Operation:
    op = op.operation
    while op.parent is not None:
        op = op.parent
    return op


def drop_symbols(chosen: Sequence[ir.OpView]) -> None:
    """A private function that loses its last caller becomes public, or passes would ignore it."""
    root = top_of(chosen[0])
    used_before = referenced(root)
    for op in reversed(chosen):
        erase(op)
    orphans = used_before - referenced(root)
    for op in walk(root, "func.func"):
        if symbol_key(op) in orphans and op.regions[0].blocks and "sym_visibility" in op.attributes:
            del op.attributes["sym_visibility"]


class Signature:
    """A `func.func` with a body. Edits keep its type, its attributes and its returns in step."""

    def __init__(self, function: ir.OpView) -> None:
        self._function = function
        self._entry = function.regions[0].blocks[0]

    def add_arguments(self, values: Sequence[ir.Value]) -> list[ir.Value]:
        """One like each of `values`."""
        added = [self._entry.add_argument(value.type, value.location) for value in values]
        self._update("arg_attrs", added=len(added))
        return added

    def add_results(self, values: Sequence[ir.Value]) -> None:
        """The function has one block, which defines `values`."""
        (old,) = self.returns()
        _rebuild(old, [*old.operands, *values])
        self._update("res_attrs", added=len(values))

    def repurpose(self, argument: ir.Value, value: ir.Value) -> None:
        """Has an unused argument, with the attributes that it has, stand for `value`."""
        argument.set_type(value.type)
        value.replace_all_uses_with(argument)
        self._update("arg_attrs")

    def drop_arguments(self, numbers: set[int]) -> None:
        for number in sorted(numbers, reverse=True):
            self._entry.erase_argument(number)
        self._update("arg_attrs", dropped=numbers)

    def drop_results(self, numbers: set[int]) -> None:
        for old in self.returns():
            _rebuild(old, _without(old.operands, numbers))
        self._update("res_attrs", dropped=numbers)

    def returns(self) -> list[ir.OpView]:
        last = [block.operations[len(block.operations) - 1] for block in self._function.regions[0]]
        return [op for op in last if op.operation.name == "func.return"]

    def _update(self, marks: str, added: int = 0, dropped: set[int] | None = None) -> None:
        attributes = self._function.attributes
        results = attributes["function_type"].value.results
        if returns := self.returns():
            results = [value.type for value in returns[0].operands]
        kind = ir.FunctionType.get([value.type for value in self._entry.arguments], results)
        attributes["function_type"] = ir.TypeAttr.get(kind)
        if marks in attributes:
            kept = _without(attributes[marks], dropped or set())
            attributes[marks] = ir.ArrayAttr.get(kept + [ir.DictAttr.get({})] * added)


def results(root: ir.Operation) -> list[Slot]:
    kinds = ((op, op.attributes["function_type"].value) for op in _definitions(root))
    return [(op, number) for op, kind in kinds for number in range(len(kind.results))]


def unused_arguments(root: ir.Operation) -> list[Slot]:
    return [
        (op, argument.arg_number)
        for op in _definitions(root)
        for argument in op.regions[0].blocks[0].arguments
        if not is_used(argument)
    ]


def drop_results(slots: Sequence[Slot]) -> None:
    """Except those that a caller uses."""
    for function, numbers, calls in _by_function(slots):
        numbers -= {n for call in calls for n, value in enumerate(call.results) if is_used(value)}
        Signature(function).drop_results(numbers)
        for call in calls:
            _rebuild(call, list(call.operands), _without(call.results, numbers))


def drop_arguments(slots: Sequence[Slot]) -> None:
    for function, numbers, calls in _by_function(slots):
        Signature(function).drop_arguments(numbers)
        for call in calls:
            _rebuild(call, _without(call.operands, numbers), list(call.results))


def is_used(value: ir.Value) -> bool:
    return next(value.uses, None) is not None


def _definitions(root: ir.Operation) -> list[ir.OpView]:
    return [op for op in walk(root, "func.func") if op.regions[0].blocks]


def _by_function(slots: Sequence[Slot]) -> list[tuple[ir.OpView, set[int], list[ir.OpView]]]:
    """Each function with its numbers, and the calls of it."""
    calls: dict[str, list[ir.OpView]] = {}
    for call in walk(top_of(slots[0][0]), "func.call"):
        calls.setdefault(call.attributes["callee"].value, []).append(call)
    grouped: list[tuple[ir.OpView, set[int], list[ir.OpView]]] = []
    for function, number in slots:
        if not grouped or grouped[-1][0] != function:
            named = calls.get(symbol_of(function.operation), [])
            scope = function.operation.parent
            grouped.append((function, set(), [call for call in named if _scope(call) == scope]))
        grouped[-1][1].add(number)
    return grouped


def _scope(op: ir.OpView) -> ir.Operation | None:
    op = op.operation
    while op is not None and not op.name.endswith(".module"):
        op = op.parent
    return op


def _without(items: Iterable[ir.Value], numbers: set[int]) -> list[ir.Value]:
    return [item for number, item in enumerate(items) if number not in numbers]


def _rebuild(op: ir.OpView, operands: list[ir.Value], kept: Sequence[ir.Value] = ()) -> None:
    """Replaces a call or a return by one with these operands, and only the `kept` results."""
    attributes = {k: op.attributes[k] for k in op.attributes if k not in ("arg_attrs", "res_attrs")}
    with before(op):
        new = ir.Operation.create(op.operation.name, [x.type for x in kept], operands, attributes)
    for old, value in zip(kept, new.results, strict=True):
        old.replace_all_uses_with(value)
    erase(op)
