"""Has code in the `llvm` dialect note what it does wrong and go on, so that its process lasts."""

import ctypes
from enum import Enum, auto

from optpy import Error, Module, Value, after, before, erase, walk
from optpy.bindings import ir
from optpy.errors import Diagnostic
from optpy.passes.entry import functions_of
from optpy.runtime.check.callbacks import integer, pointer_at
from optpy.runtime.check.poison import calls, fill_with_junk, undefined
from optpy.upstream import llvm


class Guarding(Enum):
    """What a run is watched for."""

    ASSERTIONS = auto()  # the program's own
    BOUNDS = auto()  # and what a right pass never brings about
    EVERYTHING = auto()  # and all else that leaves the results open, such as an overflow of `nsw`


class Guards:
    """Changes `module`, and must outlive its code."""

    def __init__(self, module: Module, guarding: Guarding) -> None:
        self._complaints: list[str] = []
        # The number of the latest complaint, from 1, and where those go that do not apply.
        self._latest, self._unheard = ctypes.c_int64(0), ctypes.c_int64(0)
        if guarding is Guarding.EVERYTHING:
            for op in [op for top in functions_of(module).values() for op in walk(top)]:
                fill_with_junk(op)
                for condition, complaint in undefined(op):
                    with after(condition.owner):
                        self._note(complaint, op, condition)
        for function in functions_of(module).values():
            for call in walk(function, "llvm.call"):
                if calls(call, "abort"):
                    self._return_instead(call, function)

    def raise_error(self) -> None:
        """Raises what has been noted since the last call."""
        number, self._latest.value = self._latest.value, 0
        if number:
            raise Error(self._complaints[number - 1])

    def _note(self, complaint: str, op: ir.OpView, condition: Value | None = None) -> None:
        position = Diagnostic.at(op, complaint).position
        self._complaints.append(complaint + (f" at {position}" if position else ""))
        target = pointer_at(ctypes.addressof(self._latest))
        if condition is not None:
            condition = llvm.freeze(condition)
            if isinstance(kind := condition.type, ir.VectorType):
                condition = llvm.intr_vector_reduce_or(kind.element_type, condition)
            target = llvm.select(condition, target, pointer_at(ctypes.addressof(self._unheard)))
        llvm.store(integer(len(self._complaints)), target, volatile_=True)

    def _return_instead(self, abort: ir.OpView, function: ir.OpView) -> None:
        *_, end = abort.operation.block
        if end.operation.name == "llvm.unreachable":
            kind = function.attributes["function_type"].value.return_type
            with before(abort):
                self._note("a bounds check or an assertion does not hold", abort)
            with before(end):
                llvm.return_(arg=None if str(kind) == "!llvm.void" else llvm.mlir_zero(kind))
            erase(abort)
            erase(end)
