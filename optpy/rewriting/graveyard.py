"""Keeps erased ops in memory for a while, so that Python's handles on them do not dangle.

A pass can then go on through a list from `walk`, to the ops within one that it has just erased. And
a stale value, which nothing can invalidate, gives an error rather than a crash.
"""

from collections.abc import Callable

from optpy.bindings import ir, parent_of
from optpy.context import handles_of
from optpy.errors import Error


class Graveyard:
    """A block apart from the IR. `clear` frees what is in it."""

    def __init__(self) -> None:
        self._holder: ir.Operation | None = None
        self._stand_ins: dict[ir.Type, ir.Value] = {}

    def bury(self, op: ir.Operation) -> None:
        """Takes `op` out of the IR, and ends its uses of values."""
        if self._holder is None:
            with op.location:
                self._holder = ir.Operation.create("builtin.module", regions=1, ip=False)
            self._block = self._holder.regions[0].blocks.append()
        if len(op.successors) or parent_of(op) is None or op.context is not self._holder.context:
            free(op)  # its uses of blocks cannot be ended, or it cannot be moved
            return
        if len(op.regions) and not op.has_trait(ir.IsIsolatedFromAboveTrait):
            op.walk(self._release_operands)
        else:
            self._release_operands(op)
        self._block.append(op)
        op._set_invalid()

    def holds(self, op: ir.Operation) -> bool:
        return self._holder is not None and is_within(op, self._holder)

    def clear(self) -> None:
        """Frees the ops. A use that one has gained since is an error, and gets a placeholder."""
        if self._holder is None:
            return
        error = None
        for op in self._block.operations:
            for result in op.results:
                for user, index in [(use.owner, use.operand_number) for use in result.uses]:
                    error = Error(f"the result of an erased '{op.operation.name}' is used", at=user)
                    with ir.InsertionPoint(user), user.location:
                        user.operands[index] = placeholder(result.type).result
        free(self._holder)
        if error:
            raise error

    def _release_operands(self, op: ir.Operation) -> ir.WalkResult:
        operands = op.operands
        for index in range(len(operands)):
            type_ = operands[index].type
            if type_ not in self._stand_ins:
                self._stand_ins[type_] = self._block.add_argument(type_, op.location)
            operands[index] = self._stand_ins[type_]
        return ir.WalkResult.ADVANCE


def free(op: ir.Operation, destroy: Callable[[ir.Operation], object] = ir.Operation.erase) -> None:
    """Destroys `op` at once, and invalidates the handles on it and on the ops within it."""
    handles = handles_of(op)
    handles.settle()
    handles.free(op, destroy)


def placeholder(type_: ir.Type) -> ir.Operation:
    """Builds an op that gives a value of this type, and means nothing."""
    return ir.Operation.create("builtin.unrealized_conversion_cast", [type_])


def is_within(op: ir.Operation | None, ancestor: ir.Operation) -> bool:
    """Whether `op` is `ancestor`, or is nested in it."""
    while op is not None and op != ancestor:
        op = parent_of(op)
    return op is not None
