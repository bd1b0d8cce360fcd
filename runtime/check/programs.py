"""Cuts each public function out of a module, with all that it calls, so that it can be run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from optpy.bindings import ir
from optpy.op_text import generic_text
from optpy.parcel import Parcel
from optpy.passes.codegen.interface import PlainInterface
from optpy.passes.entry import is_function, is_public
from optpy.pipeline.ops import children, symbol_of
from optpy.pipeline.standalone import symbol_key, symbols_in
from optpy.pipeline.tree import MODULE


class Symbol(NamedTuple):
    """`scope` names the nested modules that lead to it."""

    scope: tuple[str, ...]
    key: bytes


@dataclass(frozen=True)
class Program:
    """A module with one function to run."""

    parcel: Parcel
    entry: str
    is_public: bool
    # Its `PlainInterface` as text, from when it was last a `func.func`. LLVM's types hide it.
    signature: str


class Catalog:
    """The symbols of a module and what each refers to, kept current at the cost of what changes."""

    def __init__(self, root: ir.Operation) -> None:
        self._root = root
        self._signatures: dict[Symbol, str] = {}
        self._reach: dict[Symbol, set[Symbol]] = {}
        self._read_all()
        functions = {symbol: op for symbol, (_, op) in self._ops.items() if is_function(op)}
        # What a private function does may depend on its callers, so it is run through them.
        public = {symbol: op for symbol, op in functions.items() if is_public(op)}
        self.entries = {symbol: symbol_of(op) for symbol, op in (public or functions).items()}

    def add_entry(self, function: ir.Operation, alone: bool) -> Symbol:
        """Makes an entry of a top-level function, which may be a private one."""
        symbol = Symbol((), symbol_key(function))
        self.entries = ({} if alone else self.entries) | {symbol: symbol_of(function)}
        return symbol

    def update(self, path: Sequence[ir.Operation]) -> list[Symbol]:
        """Takes in a change to the last op of `path`, and gives the entries that it may affect."""
        changed = next((op for op in path[1:] if op.name != MODULE), None)
        symbol = self._symbol_at(changed) if changed else None
        if symbol is None:
            self._read_all()
            return list(self.entries)
        self._uses.pop(symbol, None)
        return [entry for entry in self.entries if symbol in self._reach.get(entry, ())]

    def program(self, entry: Symbol) -> Program | None:
        """`entry` as it is now, unless it is gone."""
        if entry not in self._ops or not is_function(function := self._ops[entry][1]):
            return None
        reach = self._reached_from(entry)
        reach |= set(filter(self._is_live_global, self._reach.get(entry, reach) - reach))
        self._reach[entry] = reach
        shell = ir.Module.create(ir.Location.unknown(self._root.context))
        if (scope := self._scopes[entry.scope]).name == MODULE:
            for name in scope.attributes:
                shell.operation.attributes[name] = scope.attributes[name]
        for symbol in sorted(reach, key=lambda symbol: self._ops[symbol][0]):
            self._ops[symbol][1].clone(ip=ir.InsertionPoint(shell.body))
        if function.name == "func.func":
            self._signatures[entry] = str(PlainInterface.of(function.opview).to_attribute())
        signature = self._signatures.get(entry, "")
        return Program(
            Parcel.of(shell.operation), self.entries[entry], is_public(function), signature
        )

    def _read_all(self) -> None:
        self._scopes: dict[tuple[str, ...], ir.Operation] = {}
        self._uses: dict[Symbol, list[Symbol]] = {}
        members = enumerate(self._members(self._root, ()))
        self._ops = {symbol: (position, op) for position, (symbol, op) in members}

    def _members(
        self, module: ir.Operation, scope: tuple[str, ...]
    ) -> Iterator[tuple[Symbol, ir.Operation]]:
        self._scopes[scope] = module
        inner = 0
        for op in children(module) if module.name == MODULE else [module]:
            if op.name == MODULE:
                inner += 1
                yield from self._members(op, (*scope, symbol_of(op) or str(inner)))
            elif key := symbol_key(op):
                yield Symbol(scope, key), op

    def _symbol_at(self, op: ir.Operation) -> Symbol | None:
        scope = next((scope for scope, module in self._scopes.items() if module == op.parent), ())
        symbol = Symbol(scope, symbol_key(op))
        return symbol if symbol in self._ops else None

    def _is_live_global(self, symbol: Symbol) -> bool:
        """Whether other code could tell that a function no longer writes to it."""
        if symbol not in self._ops or (op := self._ops[symbol][1]).name != "memref.global":
            return False
        others = (other for other in self._ops if other != symbol)
        is_variable = "constant" not in op.attributes
        return is_variable and (is_public(op) or any(symbol in self._used_by(x) for x in others))

    def _reached_from(self, entry: Symbol) -> set[Symbol]:
        reached, pending = {entry}, [entry]
        while pending:
            new = [symbol for symbol in self._used_by(pending.pop()) if symbol not in reached]
            reached.update(new)
            pending += new
        return reached

    def _used_by(self, symbol: Symbol) -> list[Symbol]:
        if symbol not in self._uses:
            text = generic_text(self._ops[symbol][1])
            named = (Symbol(symbol.scope, key) for key in symbols_in(text))
            self._uses[symbol] = [other for other in named if other in self._ops]
        return self._uses[symbol]
