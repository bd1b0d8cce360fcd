"""The IR at one moment of a run, printed at most once however many instruments want it."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

from optpy.bindings import ir
from optpy.errors import Error
from optpy.formats import Format, Printing
from optpy.mlir_formats import Text
from optpy.pipeline.ops import complaint
from optpy.pipeline.standalone import Surroundings, enclosing_unit, symbols_in

T = TypeVar("T")

WITH_LOCATIONS = Printing(debuginfo=True)


class Snapshot:
    """Views of one op. Each is made when first asked for, which must be before the IR moves on."""

    def __init__(self, owner: "Snapshots", op: ir.Operation, verified: bool) -> None:
        self.op = op
        self._verified = verified
        self._owner = owner
        self._views: dict[Hashable, Any] = {}
        self._symbols: set[bytes] = set()  # those to declare around the op
        self._names: set[bytes] | None = None  # all that its text holds, or held before the pass

    @property
    def text(self) -> bytes:
        """A valid input with locations: the op in its parent modules, and the symbols it uses."""
        return self._view("text", self._standalone_text)

    @property
    def valid(self) -> bool:
        return self._verified or self._view("valid", lambda: not complaint(self.op))

    @property
    def op_counts(self) -> Counter[str]:
        """How many ops of each name the op holds."""
        return self._view("op_counts", self._count_ops)

    def standalone(self, format: Format, printing: Printing = WITH_LOCATIONS) -> bytes:
        """What `text` holds, in any format."""
        if type(format) is Text and printing == WITH_LOCATIONS:
            return self.text
        return self._view((format, printing), lambda: self._render(format, self.copy(), printing))

    def copy(self) -> ir.Operation:
        """What `text` holds, as a top-level op of its own."""
        unit = enclosing_unit(self.op, self._owner.root)
        if unit == self._owner.root:
            return unit.clone(ip=False).operation
        if unit != self.op:
            return self._owner.of(unit).copy()
        _ = self.text  # finds the symbols
        return self._owner.surroundings.wrap(self.op, self._symbols)

    def alone(self, format: Format, printing: Printing) -> bytes:
        """The op by itself, as MLIR prints it between passes."""
        if self.op != self._owner.root:
            printing = replace(printing, local_scope=True)
        elif type(format) is Text and printing == WITH_LOCATIONS:
            return self.text
        key = ("alone", format, printing)
        return self._view(key, lambda: self._render(format, self.op, printing))

    def _view(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._views:
            if not self._owner.is_current(self):
                raise Error("the IR has changed since: read this in an earlier hook")
            self._views[key] = make()
        view: T = self._views[key]
        return view

    def _render(self, format: Format, op: ir.Operation, printing: Printing) -> bytes:
        # Custom printers may crash on invalid IR.
        return format.render(op.opview, printing if self.valid else replace(printing, generic=True))

    def _standalone_text(self) -> bytes:
        unit = enclosing_unit(self.op, self._owner.root)
        if unit != self.op:
            return self._owner.of(unit).text
        if unit == self._owner.root:
            return self._render(Text(), unit, WITH_LOCATIONS)
        surroundings = self._owner.surroundings
        while True:  # the text itself shows which symbols are wanted, far faster than a walk
            text = self._render(Text(), surroundings.wrap(unit, self._symbols), WITH_LOCATIONS)
            names = symbols_in(text)
            used = surroundings.used_by(unit, names)
            if self._names is not None and names - used - self._names:
                surroundings.forget()  # the pass may have put a symbol beside its op
                used = surroundings.used_by(unit, names)
            self._names, missing = names, used - self._symbols
            if not missing:
                return text
            self._symbols |= missing

    def _count_ops(self) -> Counter[str]:
        names: list[str] = []
        record, advance = names.append, ir.WalkResult.ADVANCE

        def visit(op: ir.Operation) -> ir.WalkResult:
            record(op.name)
            return advance

        self.op.walk(visit)
        return Counter(names[:-1])


class Snapshots:
    """The snapshots that still show the IR as it is. They outlast a pass that changes nothing."""

    def __init__(self, root: ir.Operation) -> None:
        self.root = root
        self.surroundings = Surroundings(root)
        # Not a dict: an op's hash is that of its contents, so a pass changes it.
        self._current: list[Snapshot] = []
        self.verified = False  # whether the IR is known to be valid

    def of(self, op: ir.Operation) -> Snapshot:
        snapshot = next((known for known in self._current if known.op == op), None)
        if snapshot is None:
            self._current.append(snapshot := Snapshot(self, op, self.verified))
        return snapshot

    def is_current(self, snapshot: Snapshot) -> bool:
        return snapshot in self._current

    def set_aside(self, path: tuple[ir.Operation, ...]) -> list[Snapshot]:
        """Called before a pass runs. Gives the snapshots of the ops on its path, in that order."""
        earlier, self._current = self._current, []
        return earlier and [known for op in path for known in earlier if known.op == op]

    def successor(self, before: Snapshot | None) -> Snapshot | None:
        """After the pass, if `before` was printed: the snapshot to compare that with."""
        if before is None or "text" not in before._views:
            return None
        after = self.of(before.op)
        # A declaration stays when its last use goes, as it would on replaying the pass.
        after._symbols, after._names = set(before._symbols), before._names
        return after

    def restore(self, earlier: list[Snapshot]) -> None:
        """Called if the pass changed nothing."""
        self._current = earlier
