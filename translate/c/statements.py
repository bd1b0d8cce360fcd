"""The loops of a kernel, as the code generator builds them, in C.

A value that is used once becomes part of its user's expression. A vector is an array, and each
statement on vectors a loop over their lanes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import inf

from optpy import Error, Value
from optpy.bindings import ir
from optpy.translate.c.expressions import (
    ATOM,
    INDEX,
    LIBM,
    PLAIN_OPS,
    SUM,
    Code,
    add,
    call,
    element,
    expression,
    infix,
    select,
    value_type,
)
from optpy.translate.c.helpers import HELPERS
from optpy.translate.c.reserved import KEYWORDS
from optpy.translate.c.text import INDENT, Names

_COUNTERS = "ijkmnpqr"
_LANE = Code("lane", INDEX)
_LONGEST_EXPRESSION = 72
_LOADS = {"memref.load", "vector.load", "vector.maskedload"}
_STORES = {"memref.store", "vector.store", "vector.maskedstore"}
_SIMPLE_OPERAND = re.compile(r"(\(\w+\))?-?\w+(\[[^\]]*\])?")
RESERVED = [*KEYWORDS, *_COUNTERS, _LANE.text, *HELPERS, *LIBM, *(f"{name}f" for name in LIBM)]


def _lanes(value: Value) -> int:
    """0 for a scalar."""
    if not isinstance(value.type, ir.VectorType):
        return 0
    if value.type.rank != 1:
        raise Error(f"its kernel has a {value.type}, which cannot be written in C")
    return int(value.type.shape[0])


def _in_lane(code: Code, lane: int) -> Code:
    return Code(re.sub(rf"\b{_LANE.text}\b", str(lane), code.text), code.type, code.level)


class Statements:
    """`lines` is the C for `body`, whose arguments are `parameters`."""

    def __init__(self, body: ir.Block, parameters: Sequence[Code], names: Names) -> None:
        self.lines: list[str] = []
        self._names, self._result_type = names, parameters[0].type
        self._codes: dict[Value, Code] = dict(zip(body.arguments, parameters, strict=True))
        self._uses: Counter[Value] = Counter()
        self._inlined: set[Value] = set()
        self._indent, self._depth = "", 0
        self._plan(body)
        self.lines += [f"(void){self._codes[x].text};" for x in body.arguments if not self._uses[x]]
        self._write(body, [])

    def _plan(self, block: ir.Block) -> None:
        """Counts the uses that are not dead, and chooses the values that need no variable."""
        read_at: dict[Value, float] = {}
        next_store = inf
        for position, op in reversed(list(enumerate(block))):
            written_at: float = position
            if op.name == "memref.prefetch":
                continue
            if op.regions or not op.results:
                next_store = position
                written_at += 0.5 * bool(op.regions)  # C reads a loop's bound in every round
            elif not self._uses[op.result]:
                continue
            elif self._uses[op.result] == 1 and op.result in read_at:
                is_load = op.name in _LOADS
                if not is_load or (read_at[op.result] <= next_store and not _lanes(op.result)):
                    self._inlined.add(op.result)
                    written_at = read_at[op.result]
            for inner in (inner for region in op.regions for inner in region):
                self._plan(inner)
            self._uses.update(op.operands)
            if op.name != "vector.broadcast":
                read_at |= dict.fromkeys(op.operands, written_at)

    def _write(self, block: ir.Block, carried: list[tuple[Code, int]]) -> None:
        """`carried` has the variables, with their lanes, to which the block's end assigns."""
        for op in block:
            name = op.name
            is_dead = op.results and not op.regions and not self._uses[op.result]
            if is_dead or name in ("memref.prefetch", "func.return"):
                continue
            operands = [self._codes[operand] for operand in op.operands]
            if name == "scf.for":
                self._loop(op, operands)
            elif name == "scf.if":
                self._branch(op, operands[0])
            elif name == "scf.yield":
                self._carry(carried, operands)
            elif name in _STORES:
                self._store(op, operands)
            elif len(op.results) == 1 and not op.regions:
                self._codes[op.result] = self._value(op, operands)
            else:
                raise Error(f"its kernel has '{name}', which cannot be written in C")

    def _value(self, op: ir.OpView, operands: list[Code]) -> Code:
        name, result = op.name, op.result
        if name == "memref.alloca":
            c_type = "uint16_t" if element(result.type) == "f16" else value_type(result.type)
            local = Code(self._names.unique("local"), self._for_totals(c_type))
            self._line(f"{local.type} {local.text}[{max(result.type.shape[0], 1)}] = {{0}};")
            return local
        if name == "vector.broadcast":
            return operands[0]
        if name == "vector.shuffle":
            return self._shuffle(op, operands)
        if name == "vector.reduction":
            return self._reduction(op, operands[0])
        code = self._expression(op, operands)
        is_address = code.type == INDEX and name in ("arith.addi", "arith.muli")
        repeatable = code.number is not None or (is_address and "[" not in code.text)
        if (repeatable or result in self._inlined) and len(code.text) <= _LONGEST_EXPRESSION:
            return code
        return self._variable(code, _lanes(result))

    def _for_totals(self, c_type: str) -> str:
        """The IR does not say whether totals have a sign. They mostly do if the result has."""
        return self._result_type if self._result_type == f"u{c_type}" else c_type

    def _expression(self, op: ir.OpView, operands: list[Code]) -> Code:
        name, lanes = op.name, _lanes(op.result)
        if name in _LOADS:
            memory, index, *masked = operands
            code = _element(memory, index, lanes)
            if element(op.result.type) == "f16":
                code = call("float_of_half", "float", code)
            return select(masked[0], code, masked[1]) if masked else code
        if name == "vector.create_mask":
            return infix("<", _LANE, operands[0], "bool")
        if name == "arith.cmpi":
            operands = self._comparable(operands, lanes)
        return expression(op, operands)

    def _comparable(self, operands: list[Code], lanes: int) -> list[Code]:
        """Variables hide a foregone outcome, about which a compiler would warn."""
        left, right = operands
        if left.type == "bool" or sorted(left.text) == sorted(right.text):
            return [self._variable(x, lanes) for x in operands]
        return [
            x if x.type == INDEX or _SIMPLE_OPERAND.fullmatch(x.text) else self._variable(x, lanes)
            for x in operands
        ]

    def _store(self, op: ir.OpView, operands: list[Code]) -> None:
        if op.name == "vector.maskedstore":
            stored, (memory, index, mask, code) = op.operands[3], operands
            guard = f"if ({mask.text}) "
        else:
            stored, (code, memory, index), guard = op.operands[0], operands, ""
        lanes = _lanes(stored)
        if element(stored.type) == "f16":
            code = call("half_of_float", memory.type, code)
        target = _element(memory, index, lanes)
        self._line(f"{guard}{target.text} = {code.to(memory.type).text};", lanes)

    def _shuffle(self, op: ir.OpView, operands: list[Code]) -> Code:
        first, c_type = _lanes(op.operands[0]), operands[0].type
        picks = [
            _in_lane(operands[0], max(pick, 0))
            if pick < first
            else _in_lane(operands[1], pick - first)
            for pick in op.attributes["mask"]
        ]
        name = self._names.numbered("v")
        self._line(f"{c_type} {name}[] = {{{', '.join(x.to(c_type).text for x in picks)}}};")
        return Code(f"{name}[{_LANE.text}]", c_type)

    def _reduction(self, op: ir.OpView, vector: Code) -> Code:
        kind = str(op.attributes["kind"]).partition("<")[2].rstrip(">")
        is_whole = "int" in vector.type or vector.type == "bool"
        suffix = ("i" if is_whole else "f") if kind in ("add", "mul", "or") else ""
        total = self._variable(_in_lane(vector, 0), 0, "total")
        combined = PLAIN_OPS[f"arith.{kind}{suffix}"](total, vector).to(total.type)
        self._line(f"{total.text} = {combined.text};", _lanes(op.operands[0]), first=1)
        return total

    def _loop(self, op: ir.OpView, operands: list[Code]) -> None:
        start, stop, step, *initial = operands
        body = op.regions[0].blocks[0]
        counter, *states = body.arguments
        initial = [code.to(self._for_totals(code.type)) for code in initial]
        carried = [
            (self._variable(code, _lanes(state), "total"), _lanes(state))
            for code, state in zip(initial, states, strict=True)
        ]
        for state, result, (variable, _) in zip(states, op.results, carried, strict=True):
            self._codes[state] = self._codes[result] = variable
        depth = self._depth
        i = _COUNTERS[depth] if depth < len(_COUNTERS) else self._names.numbered("i")
        self._codes[counter] = Code(i, INDEX)
        advance = f"{i}++" if step.number == 1 else f"{i} += {step.text}"
        self._depth += 1
        with self._braces(f"for ({INDEX} {i} = {start.text}; {i} < {stop.within(SUM)}; {advance})"):
            self._write(body, carried)
        self._depth -= 1

    def _branch(self, op: ir.OpView, condition: Code) -> None:
        carried = [(self._declare(value_type(x.type), _lanes(x)), _lanes(x)) for x in op.results]
        self._codes |= {x: variable for x, (variable, _) in zip(op.results, carried, strict=True)}
        for head, region in zip((f"if ({condition.text})", "else"), op.regions, strict=True):
            for block in region:
                with self._braces(head):
                    self._write(block, carried)

    def _carry(self, carried: list[tuple[Code, int]], codes: list[Code]) -> None:
        """All variables change at once, so what reads one that comes earlier is computed first."""
        assigned: set[str] = set()
        ready = []
        for (variable, lanes), code in zip(carried, codes, strict=True):
            is_late = not assigned.isdisjoint(re.findall(r"\w+", code.text))
            ready.append(self._variable(code, lanes) if is_late else code)
            assigned.add(variable.text.partition("[")[0])
        for (variable, lanes), code in zip(carried, ready, strict=True):
            if code.text != variable.text:
                self._line(f"{variable.text} = {code.to(variable.type).text};", lanes)

    def _declare(self, c_type: str, lanes: int, stem: str = "v") -> Code:
        name = self._names.numbered(stem)
        self._line(f"{c_type} {name}[{lanes}];" if lanes else f"{c_type} {name};")
        return Code(f"{name}[{_LANE.text}]" if lanes else name, c_type)

    def _variable(self, code: Code, lanes: int, stem: str = "v") -> Code:
        if lanes:
            variable = self._declare(code.type, lanes, stem)
            self._line(f"{variable.text} = {code.text};", lanes)
            return variable
        name = self._names.numbered(stem)
        self._line(f"{code.type} {name} = {code.text};")
        return Code(name, code.type)

    def _line(self, statement: str, lanes: int = 0, first: int = 0) -> None:
        each = f"for (int lane = {first}; lane < {lanes}; lane++) " if lanes else ""
        self.lines.append(self._indent + each + statement)

    @contextmanager
    def _braces(self, head: str) -> Iterator[None]:
        self._line(f"{head} {{")
        outer, self._indent = self._indent, self._indent + INDENT
        yield
        self._indent = outer
        self._line("}")


def _element(memory: Code, index: Code, lanes: int) -> Code:
    return Code(f"{memory.text}[{(add(index, _LANE) if lanes else index).text}]", memory.type, ATOM)
