"""Cuts a nested op out of its module, with just enough around it to be a valid input."""

import re
from itertools import islice

from optpy.bindings import ir
from optpy.pipeline.ops import children

# On the ops that are there only to be referred to. No pass runs on them, so a replay is exact.
CONTEXT_MARK = "optpy.context"

_REFERENCE = re.compile(rb'@(?:"((?:[^"\\]|\\.)*)"|([\w$.]+))')
# The functions that may lack a body, and the attributes that only a definition may have.
_DECLARABLE = {"func.func": (), "llvm.func": ("linkage", "comdat", "personality")}

_Table = dict[bytes, tuple[int, ir.Operation]]  # name -> its place in the block, and the op


def enclosing_unit(op: ir.Operation, root: ir.Operation) -> ir.Operation:
    """The op to print in place of `op`: itself, unless cutting it out is needless or unsound."""
    unit = op
    while op != root:
        parent = op.parent
        is_alone = unit == op and len(list(islice(op.block, 2))) == 1
        if is_alone or not _can_be_cut(op, parent):
            unit = parent
        op = parent
    return unit


def _can_be_cut(op: ir.Operation, parent: ir.Operation) -> bool:
    has_values = op.operands or op.results or parent.operands or parent.results
    return not has_values and len(parent.regions) == 1 and parent.has_trait(ir.NoTerminatorTrait)


class Surroundings:
    """The symbols around the ops of one nest, looked up once for all of them."""

    def __init__(self, root: ir.Operation) -> None:
        self._root = root
        self._tables: list[tuple[ir.Operation, _Table]] = []

    def forget(self) -> None:
        self._tables.clear()

    def used_by(self, op: ir.Operation, names: set[bytes]) -> set[bytes]:
        """Those of `names` that are symbols beside `op` or beside its parents."""
        used: set[bytes] = set()
        while op != self._root:
            table = self._table(op.parent)
            used |= {name for name in names if name in table and table[name][1] != op}
            op = op.parent
        return used

    def wrap(self, op: ir.Operation, symbols: set[bytes]) -> ir.Operation:
        """A copy of `op` in empty copies of its parents, with `symbols` in their own order."""
        copy = op.clone(ip=False).operation
        while op != self._root:
            parent, table = op.parent, self._table(op.parent)
            shell = _without_body(parent, _attributes(parent))
            place = ir.InsertionPoint(shell.regions[0].blocks.append())
            own = table.get(symbol_key(op), (0, op))[0]
            members = {own: copy}
            for position, other in (table[name] for name in symbols if name in table):
                if other != op:
                    members[position] = _declaration(other)
            for position in sorted(members):
                place.insert(members[position])
            op, copy = parent, shell
        return copy

    def _table(self, parent: ir.Operation) -> _Table:
        table = next((table for owner, table in self._tables if owner == parent), None)
        if table is None:
            ops = enumerate(children(parent), start=1)
            table = {key: (at, op) for at, op in ops if (key := symbol_key(op))}
            self._tables.append((parent, table))
        return table


def symbols_in(text: bytes) -> set[bytes]:
    """The symbols that printed IR names, as `symbol_key` spells them."""
    return {quoted or bare for quoted, bare in _REFERENCE.findall(text)}


def symbol_key(op: ir.Operation) -> bytes:
    """The symbol's name, escaped as it is printed."""
    name = op.attributes.get("sym_name")
    return str(name)[1:-1].encode() if isinstance(name, ir.StringAttr) else b""


def _attributes(op: ir.Operation) -> dict[str, ir.Attribute]:
    return {name: op.attributes[name] for name in op.attributes}


def _without_body(op: ir.Operation, attributes: dict[str, ir.Attribute]) -> ir.Operation:
    made = ir.Operation.create(op.name, attributes=attributes, regions=1, loc=op.location, ip=False)
    return made.operation


def _declaration(op: ir.Operation) -> ir.Operation:
    if op.name in _DECLARABLE and op.regions[0].blocks:
        kept = {k: v for k, v in _attributes(op).items() if k not in _DECLARABLE[op.name]}
        if op.name == "func.func":
            kept["sym_visibility"] = ir.StringAttr.get("private", op.context)
        copy = _without_body(op, kept)
    else:
        copy = op.clone(ip=False).operation
    copy.attributes[CONTEXT_MARK] = ir.UnitAttr.get(op.context)
    return copy
