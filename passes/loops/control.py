"""Loops and conditions. A loop known to run once, or a condition known in Python, builds no op."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from optpy.bindings import ir
from optpy.passes.loops.emit import create, inside_block
from optpy.passes.loops.index import Index, Int, index_value
from optpy.passes.loops.values import Expr

# An `Expr`, an `Int`, or lists and tuples of them to any depth.
State = TypeVar("State")


_as_written = ContextVar("as_written", default=False)


@contextmanager
def as_written() -> Iterator[None]:
    """Keeps LLVM from unrolling or vectorising the loops built within. Also a decorator.

    On loops that are tuned by hand, trying costs a third of the compile time.
    """
    token = _as_written.set(True)
    try:
        yield
    finally:
        _as_written.reset(token)


def _flatten(state: Any) -> list[ir.Value]:
    if isinstance(state, list | tuple):
        return [value for part in state for value in _flatten(part)]
    return [state.value if isinstance(state, Expr) else index_value(state)]


def _shaped_like(state: Any, values: Iterator[ir.Value]) -> Any:
    if isinstance(state, list | tuple):
        return type(state)(_shaped_like(part, values) for part in state)
    if isinstance(state, Expr):
        return Expr(next(values), state.dtype, state.lanes)
    return Index.of(next(values))


def _known_trips(start: Int, stop: Int, step: int) -> int | None:
    span = stop - start
    return None if isinstance(span, Index) else len(range(0, span, step))


def _for(start: Int, stop: Int, step: int, carried: Sequence[ir.Value]) -> tuple[Any, ir.Block]:
    types = [value.type for value in carried]
    operands = [*map(index_value, (start, stop, step)), *carried]
    op = ir.Operation.create("scf.for", types, operands, regions=1)
    if _as_written.get():
        leave_alone = "#llvm.loop_annotation<disableNonforced = true>"
        op.attributes["loop_annotation"] = ir.Attribute.parse(leave_alone)
    return op, op.regions[0].blocks.append(ir.IndexType.get(), *types)


def loop(start: Int, stop: Int, step: int = 1) -> Iterator[Int]:
    """`for i in loop(0, n):` builds a loop around what its body builds. Do not `break` from it."""
    trips = _known_trips(start, stop, step)
    if trips == 1:
        yield start
    elif trips != 0:
        _, body = _for(start, stop, step, [])
        with inside_block(body):
            yield Index.of(body.arguments[0])
            create("scf.yield", [], [])


def loop_nest(shape: Sequence[int]) -> Iterator[tuple[Int, ...]]:
    """One loop for each axis: `for i, j in loop_nest((rows, columns)):`."""
    if not shape:
        yield ()
        return
    for outer in loop(0, shape[0]):
        for inner in loop_nest(shape[1:]):
            yield outer, *inner


def accumulate(
    start: Int, stop: Int, initial: State, update: Callable[[Int, State], State], step: int = 1
) -> State:
    """A loop that carries `state = update(i, state)`, and gives the last state."""
    trips = _known_trips(start, stop, step)
    if trips in (0, 1):
        return update(start, initial) if trips else initial
    op, body = _for(start, stop, step, _flatten(initial))
    with inside_block(body):
        position, *carried = body.arguments
        state = update(Index.of(position), _shaped_like(initial, iter(carried)))
        create("scf.yield", [], _flatten(state))
    final: State = _shaped_like(initial, iter(op.results))
    return final


def _if(condition: Expr, types: Sequence[ir.Type]) -> ir.Operation:
    if condition.lanes:
        raise TypeError("this condition is a vector, whose lanes may differ: use `select`")
    return ir.Operation.create("scf.if", types, [condition.value], regions=2)


def when(condition: Expr | bool) -> Iterator[None]:
    """`for _ in when(c):` runs its body if `c` holds. Unlike `with`, it can leave the body out."""
    if not isinstance(condition, Expr):
        if condition:
            yield
        return
    op = _if(condition, [])
    with inside_block(op.regions[0].blocks.append()):
        yield
        create("scf.yield", [], [])


def choose(condition: Expr | bool, then: Callable[[], State], otherwise: State) -> State:
    """`then() if condition else otherwise`. `then` runs only if needed, so it can guard a load."""
    if not isinstance(condition, Expr):
        return then() if condition else otherwise
    fallback = _flatten(otherwise)
    op = _if(condition, [value.type for value in fallback])
    with inside_block(op.regions[0].blocks.append()):
        create("scf.yield", [], _flatten(then()))
    with inside_block(op.regions[1].blocks.append()):
        create("scf.yield", [], fallback)
    chosen: State = _shaped_like(otherwise, iter(op.results))
    return chosen
