"""Looks at and edits IR safely. What would crash MLIR is an `Error` here."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar, overload

from optpy.bindings import ir, parent_of
from optpy.context import Context, handles_of
from optpy.errors import Error
from optpy.handles import Handles
from optpy.rewriting.graveyard import Graveyard, free

T = TypeVar("T")


class _Active(threading.local):
    # While a rule runs, edits go through its driver, whose worklist must not keep erased ops.
    rewriter: Any = None
    rewritten: ir.Operation | None = None
    graveyard: Graveyard | None = None
    # The op that the running pass is on, after the ops around it.
    path: Sequence[ir.Operation] = ()


active = _Active()


@contextmanager
def edits(path: Sequence[ir.Operation]) -> Iterator[Graveyard]:
    """Within the block, erased ops are not yet freed, and none of `path` may be erased."""
    outer, graveyard = (active.rewriter, active.graveyard, active.path), Graveyard()
    active.rewriter, active.graveyard, active.path = None, graveyard, path
    try:
        yield graveyard
    finally:
        active.rewriter, active.graveyard, active.path = outer
        graveyard.clear()


@overload
def producer(value: ir.Value | None, kind: type[T]) -> T | None: ...
@overload
def producer(value: ir.Value | None, kind: Any) -> Any: ...
def producer(value: ir.Value | None, kind: Any) -> Any:
    """The op that defines `value` if it is of `kind` (a class, several, or a name), else `None`."""
    if value is None or isinstance(owner := value.owner, ir.Block):
        return None
    matches = owner.operation.name == kind if isinstance(kind, str) else isinstance(owner, kind)
    return handles_of(owner).note(owner) if matches else None


def users(value: ir.Value) -> list[ir.OpView]:
    """The ops that use `value`, each once."""
    owners = dict.fromkeys(use.owner for use in value.uses)
    return [handles_of(owner).note(owner) for owner in owners]


def has_one_use(value: ir.Value) -> bool:
    uses = value.uses
    return next(uses, None) is not None and next(uses, None) is None


@overload
def walk(root: Any, kind: type[T]) -> list[T]: ...
@overload
def walk(root: Any, kind: Any = None) -> list[ir.OpView]: ...
def walk(root: Any, kind: Any = None) -> list[Any]:
    """`root` and the ops within it, in program order; only those of `kind` if it is given."""
    found: list[ir.OpView] = []
    advance, name = ir.WalkResult.ADVANCE, kind if isinstance(kind, str) else None

    def visit(op: ir.Operation) -> ir.WalkResult:
        if name is None or op.name == name:
            found.append(op.opview)
        return advance

    root.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    if kind is not None and name is None:
        found = [op for op in found if isinstance(op, kind)]
    found = list(map(handles_of(root).note, found))
    if not active.path:  # an op does not keep its module alive, as a running pipeline does
        for op in found:
            vars(op)["_root"] = root
    return found


def erase(op: ir.OpView) -> None:
    """Erases an op whose results are unused. Touching `op` afterwards raises an exception."""
    for result in op.results:
        for use in result.uses:
            error = Error(f"cannot erase '{op.operation.name}': its result is still used", at=op)
            raise error.note(f"used by '{use.owner.operation.name}'", use.owner)
    _check_reach(op.operation)
    _remove(op.operation)


def replace(op: ir.OpView, replacement: Any) -> None:
    """Gives the uses of `op` to a value, several values or another op's results, and erases it."""
    values = replacement_values(op, replacement)
    _check_reach(op.operation)
    handles = handles_of(op)
    handles.settle()
    substitute(op, values, handles)


def substitute(op: ir.OpView, values: Sequence[ir.Value], handles: Handles) -> None:
    """`replace`, for a driver that has made its checks."""
    if rewriter := active.rewriter:
        handles.free(op.operation, rewriter.replace_op, values)
        return
    for result, value in zip(op.results, values, strict=True):
        result.replace_all_uses_with(value)
    _remove(op.operation)


def _check_reach(op: ir.Operation) -> None:
    path = active.path
    parent = parent_of(op) if len(path) > 1 else None
    if path and (op == path[0] or (parent is not None and parent in path[:-1])):
        reach = f"a pass can erase only what is within the '{path[-1].name}' that it runs on"
        raise Error(f"cannot erase '{op.name}': {reach}", at=op)


def _remove(op: ir.Operation) -> None:
    if active.rewriter:
        free(op, active.rewriter.erase_op)
    elif active.graveyard:
        active.graveyard.bury(op)
    else:
        free(op)


def replacement_values(op: ir.OpView, replacement: Any) -> Sequence[ir.Value]:
    """`replacement` as one value for each result of `op`."""
    if isinstance(replacement, ir.Value):
        values = [replacement]
    elif isinstance(replacement, (ir.OpView, ir.Operation)):
        values = list(replacement.results)
    elif isinstance(replacement, Sequence) and all(isinstance(v, ir.Value) for v in replacement):
        values = list(replacement)
    else:
        message = f"cannot replace '{op.operation.name}' with a {type(replacement).__name__}"
        outcomes = "a rule returns None for no match, or else values, an op, ERASE or MODIFIED"
        raise Error(message, at=op, notes=[outcomes] if active.rewritten is not None else [])
    if len(values) != len(op.results):
        message = f"cannot replace the {len(op.results)} results of '{op.operation.name}'"
        raise Error(f"{message} with {len(values)}", at=op)
    for value in values:
        if value.owner == op:
            raise Error(f"cannot replace '{op.operation.name}' with its own result", at=op)
    return values


def before(op: ir.OpView) -> AbstractContextManager[None]:
    """Within the `with` block, new ops go before `op` and take its location."""
    return _inserting(ir.InsertionPoint(op), op.location)


def after(op: ir.OpView) -> AbstractContextManager[None]:
    """Within the `with` block, new ops go after `op` and take its location."""
    return _inserting(ir.InsertionPoint.after(op), op.location)


def at_end(block: ir.Block, location: ir.Location | None = None) -> AbstractContextManager[None]:
    """Within the `with` block, new ops end `block`, by default at its owner's location."""
    return _inserting(ir.InsertionPoint(block), location or block.owner.location)


@contextmanager
def _inserting(point: ir.InsertionPoint, location: ir.Location) -> Iterator[None]:
    Context.of(location.context).prepare_for_building()
    with point, location:
        yield
