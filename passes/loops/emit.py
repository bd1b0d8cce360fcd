"""Creates ops, and reuses a pure one that is already in sight so that kernels stay small."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from optpy.bindings import ir


@dataclass
class _Scope:
    block: ir.Block
    parent: "_Scope | None"
    known: dict[Hashable, ir.Value] = field(default_factory=dict)

    def outwards(self) -> Iterator["_Scope"]:
        scope: _Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


_innermost: ContextVar[_Scope | None] = ContextVar("scope", default=None)


def _current() -> _Scope | None:
    """The open scope, unless the caller has since moved to another block."""
    scope = _innermost.get()
    return scope if scope and scope.block == ir.InsertionPoint.current.block else None


@contextmanager
def _entered(scope: _Scope) -> Iterator[None]:
    token = _innermost.set(scope)
    try:
        yield
    finally:
        _innermost.reset(token)


@contextmanager
def scope() -> Iterator[None]:
    """Shares constants and repeated arithmetic among everything appended to the current block."""
    with _entered(_Scope(ir.InsertionPoint.current.block, None)):
        yield


@contextmanager
def inside_block(block: ir.Block) -> Iterator[None]:
    """Builds in `block`, which belongs to an op just built at the current insertion point."""
    with _entered(_Scope(block, _current())), ir.InsertionPoint(block):
        yield


def at_entry() -> ir.InsertionPoint:
    """The start of the outermost scope, which dominates all that is being built."""
    if scope := _current():
        *_, outermost = scope.outwards()
        return ir.InsertionPoint.at_block_begin(outermost.block)
    return ir.InsertionPoint.current


def create(
    name: str, results: Sequence[ir.Type], operands: Sequence[ir.Value], **attributes: ir.Attribute
) -> ir.Operation:
    return ir.Operation.create(name, results, operands, attributes)


def pure(name: str, result: ir.Type, *operands: ir.Value, **attributes: ir.Attribute) -> ir.Value:
    """The result of an op that has no effects."""
    scope = _current()
    if not scope:
        return create(name, [result], operands, **attributes).result
    key = (name, result, *operands, *attributes.values())
    for holder in scope.outwards():
        if (value := holder.known.get(key)) is not None:
            return value
    if operands:
        value = scope.known[key] = create(name, [result], operands, **attributes).result
    else:
        with at_entry():
            value = holder.known[key] = create(name, [result], operands, **attributes).result
    return value


def integer_attribute(value: int, bits: int = 64) -> ir.Attribute:
    return ir.IntegerAttr.get(ir.IntegerType.get_signless(bits), value)
