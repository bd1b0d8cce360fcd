"""Creates ops, and reuses a pure one that is already in sight so that kernels stay small."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from optpy.bindings import ir


@dataclass
class _Scope:
    """`known` starts as a copy of the enclosing scope's. `constants` is one for all of them."""

    block: ir.Block
    entry: ir.Block
    constants: dict[Hashable, ir.Value] = field(default_factory=dict)
    known: dict[Hashable, ir.Value] = field(default_factory=dict)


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
    block = ir.InsertionPoint.current.block
    with _entered(_Scope(block, block)):
        yield


@contextmanager
def inside_block(block: ir.Block) -> Iterator[None]:
    """Builds in `block`, which belongs to an op just built at the current insertion point."""
    outer = _current() or _Scope(block, block)
    with _entered(replace(outer, block=block, known=dict(outer.known))), ir.InsertionPoint(block):
        yield


def at_entry() -> ir.InsertionPoint:
    """The start of the outermost scope, which dominates all that is being built."""
    scope = _current()
    return ir.InsertionPoint.at_block_begin(scope.entry) if scope else ir.InsertionPoint.current


def create(
    name: str, results: Sequence[ir.Type], operands: Sequence[ir.Value], **attributes: ir.Attribute
) -> ir.Operation:
    return ir.Operation.create(name, results, operands, attributes)


def remembered(key: Hashable, build: Callable[[], ir.Value]) -> ir.Value:
    """What `build` gave for `key` before, if that is still in sight."""
    scope = _current()
    known = scope.known if scope else {}
    if (value := known.get(key)) is None:
        value = known[key] = build()
    return value


def pure(name: str, result: ir.Type, *operands: ir.Value, **attributes: ir.Attribute) -> ir.Value:
    """The result of an op that has no effects."""
    key = (name, result, *operands, *attributes.values())
    return remembered(key, lambda: ir.Operation.create(name, [result], operands, attributes).result)


def shared_constant(key: Hashable, attribute: Callable[[], ir.Attribute]) -> ir.Value:
    """The `arith.constant` that `key` stands for. `attribute` is called only if it is new."""
    scope = _current()
    constants = scope.constants if scope else {}
    if (value := constants.get(key)) is None:
        number = attribute()
        with at_entry():
            value = constants[key] = create(
                "arith.constant", [number.type], [], value=number
            ).result
    return value


def integer_attribute(value: int, bits: int = 64) -> ir.Attribute:
    return ir.IntegerAttr.get(ir.IntegerType.get_signless(bits), value)
