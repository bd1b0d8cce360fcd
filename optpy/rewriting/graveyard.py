"""Keeps erased ops in memory for a while, so that Python's handles on them do not dangle.

Each handle on an op is an object of its own, and the bindings cannot invalidate the others. A pass
that goes through a list from `walk` would crash on the ops within one that it has just erased.
"""

from optpy.bindings import ir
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
        if len(op.successors) or op.parent is None or op.context is not self._holder.context:
            op.erase()  # its uses of blocks cannot be ended, or it cannot be moved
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
        self._holder.erase()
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


def placeholder(type_: ir.Type) -> ir.Operation:
    """Builds an op that gives a value of this type, and means nothing."""
    return ir.Operation.create("builtin.unrealized_conversion_cast", [type_])


def is_within(op: ir.Operation | None, ancestor: ir.Operation) -> bool:
    """Whether `op` is `ancestor`, or is nested in it."""
    while op is not None and op != ancestor:
        op = op.parent
    return op is not None
