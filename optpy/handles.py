"""Invalidates Python's handles on ops when MLIR frees those ops.

Each handle is an object of its own, and the bindings keep no list of them. So the toolkit notes
the ones that it hands out. A noted handle is never followed, since its op may be gone already:
it is known by its op's name and address, and looked for among the ops that are there.
"""

import weakref
from collections.abc import Callable
from typing import TypeAlias, TypeVar

from optpy.bindings import address_of, ir

T = TypeVar("T")
_Key: TypeAlias = tuple[str, int]

# Below the number of new objects at which Python's collector starts.
FEWEST_SWEPT = 256


class _Classless(ir.OpView):  # type: ignore[misc]
    """An op that has no Python class. A plain `OpView` cannot be referred to weakly."""


class _Twins(list[ir.Operation]):
    """The handles on one op. Their views keep this list alive."""


class Handles:
    """The handles that were handed out for one context, and that someone still holds."""

    def __init__(self) -> None:
        # Most handles are dropped at once, so only those that last are given an address.
        self._recent: list[weakref.ref[ir.OpView]] = []
        self._sweep_at = FEWEST_SWEPT
        self._held = weakref.WeakValueDictionary[_Key, _Twins]()
        self._names: set[str] = set()
        self._exposed: tuple[ir.Operation, dict[_Key, _Twins]] | None = None

    def note(self, op: ir.OpView) -> ir.OpView:
        """The view to hand out for `op`."""
        if type(op) is ir.OpView:
            op = _Classless(op.operation)
            op.OPERATION_NAME = op.operation.name
        self._recent.append(weakref.ref(op))
        if len(self._recent) > self._sweep_at:
            self._recent = [view for view in self._recent if view() is not None]
            self._sweep_at = FEWEST_SWEPT + 2 * len(self._recent)
        return op

    def rewriting(self, root: ir.Operation, rewrite: Callable[[], T]) -> T:
        """Calls `rewrite`, and invalidates the handles on the ops that it takes out of `root`."""
        self.settle()
        before = self._within(root) if self._names else {}
        try:
            return rewrite()
        finally:
            self._invalidate_missing(root, before)

    def expose(self, root: ir.Operation) -> None:
        """Comes before a native pass on `root`. Several in a row share one look for freed ops."""
        if self._recent or not self._exposed or self._exposed[0] != root:
            self.settle()
            self._exposed = (root, self._within(root)) if self._names else None

    def catch_up(self) -> None:
        """Invalidates what was freed since `expose`. It must come before a user's code runs."""
        exposed, self._exposed = self._exposed, None
        if exposed:
            self._invalidate_missing(*exposed)

    def free(self, op: ir.Operation, destroy: Callable[..., object], *arguments: object) -> None:
        """Calls `destroy(op, ...)`, and invalidates the settled handles on `op` and within it."""
        doomed = self._within(op) if self._names else None
        destroy(op, *arguments)
        op._set_invalid()
        if doomed:
            self._invalidate(doomed)

    def settle(self) -> None:
        """Takes the addresses of the recent handles that are still held."""
        self.catch_up()
        recent, self._recent = self._recent, []
        if not self._held:
            self._names.clear()
        for reference in recent:
            if (view := reference()) is None:
                continue
            try:
                key = view.OPERATION_NAME, address_of(view.operation)
            except RuntimeError:  # it is invalid already
                continue
            twins = vars(view)["_twins"] = self._held.setdefault(key, _Twins())
            twins.append(view.operation)
            self._names.add(view.OPERATION_NAME)

    def _within(self, root: ir.Operation) -> dict[_Key, _Twins]:
        found: dict[_Key, _Twins] = {}
        advance = ir.WalkResult.ADVANCE

        def visit(op: ir.Operation) -> ir.WalkResult:
            if op.name in self._names:  # which is far cheaper than the address
                key = op.name, address_of(op)
                if twins := self._held.get(key):
                    found[key] = twins
            return advance

        root.walk(visit)
        return found

    def _invalidate_missing(self, root: ir.Operation, before: dict[_Key, _Twins]) -> None:
        if before:
            left = self._within(root)
            self._invalidate({key: twins for key, twins in before.items() if key not in left})

    def _invalidate(self, freed: dict[_Key, _Twins]) -> None:
        for key, twins in freed.items():
            if self._held.get(key) is twins:  # or else a new op has the address already
                del self._held[key]
            for handle in twins:
                handle._set_invalid()
