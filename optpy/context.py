"""The MLIR context that the toolkit works in: one thread, lazy dialects, gathered diagnostics."""

import sys
import weakref
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from optpy.bindings import ir
from optpy.constant_store import ConstantStore
from optpy.errors import Diagnostic, Error
from optpy.handles import Handles

if TYPE_CHECKING:
    from optpy.define.dialect import Dialect
    from optpy.rewriting.rules import Rule
    from optpy.source import Source


class Context(ir.Context):  # type: ignore[misc]
    """An `ir.Context` with what the toolkit keeps beside it."""

    def __init__(self, allow_unregistered_dialects: bool = False) -> None:
        super().__init__(load_on_create_dialects=[])
        self.allow_unregistered_dialects = allow_unregistered_dialects
        self._equip()

    @classmethod
    def of(cls, context: ir.Context) -> "Context":
        """`context` as one of ours. A plain context of the bindings is converted in place."""
        if not isinstance(context, cls):
            context.__class__ = cls
            context._equip()
        ours: Context = context
        return ours

    def _equip(self) -> None:
        super().enable_multithreading(False)
        self.source: Source | None = None
        self.constants = ConstantStore()
        self.handles = Handles()
        self.python_dialects: dict[str, Dialect] = {}
        self.definitions: set[type] = set()
        # Gets every diagnostic that does not become an exception.
        self.on_diagnostic: Callable[[Diagnostic], None] = _print
        # Gets each rule's application, while the matched op is still there.
        self.on_rewrite: Callable[[Rule, ir.OpView, Any], None] | None = None
        self._prepared = False
        self._adopted: object = None
        self._gathered: list[list[Diagnostic]] = []
        self.emit_error_diagnostics = True
        # MLIR holds the handler, so a strong reference would keep the context for ever.
        this = weakref.proxy(self)
        self.attach_diagnostic_handler(lambda diagnostic: this._receive(diagnostic))

    def prepare_for_building(self) -> None:
        """Loads all of MLIR's dialects, which the parser does lazily but builders do not.

        An op that is built before its dialect is loaded silently comes out unregistered.
        """
        if not self._prepared:
            self._prepared = True
            self.load_all_available_dialects()

    def adopt(self, module: ir.Module) -> ir.Operation:
        """The op of a new module. The context's first module lives for as long as the context.

        An op keeps its context alive but not its module, so it could outlive its own memory.
        """
        if self._adopted is not None:
            return module.operation
        self._adopted = module.operation._CAPIPtr
        module._clear_mlir_module()
        return ir.Operation._CAPICreate(self._adopted)

    def __del__(self, wrap: Any = ir.Operation._CAPICreate) -> None:
        if self._adopted is not None:
            wrap(self._adopted).erase()

    def enable_multithreading(self, enable: bool) -> None:
        """Does nothing: MLIR's threads deadlock on the first Python verifier that they call."""

    def reporting(self) -> "_Reporting":
        """Turns a failure of MLIR within the block into an `Error` with its diagnostics."""
        return _Reporting(self)

    def emit(self, diagnostic: Diagnostic) -> None:
        """Takes a diagnostic as if MLIR had given it."""
        if diagnostic.severity == "error" and self._gathered:
            self._gathered[-1].append(diagnostic)
        else:
            self.on_diagnostic(diagnostic)

    def _receive(self, native: ir.Diagnostic) -> bool:
        self.emit(_snapshot(native))
        return True


class _Reporting:
    """Not a generator, which would cost more than a native pass on a small function."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def __enter__(self) -> None:
        self._context._gathered.append([])

    def __exit__(self, kind: object, failure: Any, traceback: object) -> None:
        errors = self._context._gathered.pop()
        if failure is not None and isinstance(failure, ir.MLIRError):
            raise Error.of(errors) if errors else Error(failure.message) from None
        for diagnostic in errors:
            self._context.on_diagnostic(diagnostic)


def current_context() -> Context:
    """The context of the running pass, or of the enclosing `module.building()`."""
    context = ir.Context.current
    if context is None:
        raise Error("there is no current context: build IR within 'with module.building():'")
    return Context.of(context)


def verify(op: ir.OpView) -> None:
    """Raises an `Error` if `op`, or anything within it, is invalid."""
    with Context.of(op.context).reporting():
        op.operation.verify()


def handles_of(op: ir.OpView | ir.Operation) -> Handles:
    return Context.of(op.context).handles


@cache
def is_native_dialect(name: str) -> bool:
    try:
        ir.Context(load_on_create_dialects=[name])
    except IndexError:
        return False
    return True


def _snapshot(native: ir.Diagnostic) -> Diagnostic:
    try:
        message = native.message
    except UnicodeDecodeError as error:
        message = error.object.decode(errors="replace")
    diagnostic = Diagnostic.at(native.location, message, native.severity.name.lower())
    return diagnostic._replace(notes=tuple(map(_snapshot, native.notes)))


def _print(diagnostic: Diagnostic) -> None:
    print(diagnostic, file=sys.stderr)
