"""The C functions of a model: a kernel for each distinct op, and the calls of them."""

import textwrap
from collections.abc import Hashable, Iterator, Sequence

from optpy import Error, Module, Value, apply_greedily
from optpy.arrays import dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects import low
from optpy.passes.codegen.kernel import CheckNumber, Scratch, Status
from optpy.passes.codegen.library import (
    KernelFunction,
    KernelLibrary,
    buffers_of,
)
from optpy.passes.lower import LOWERINGS
from optpy.passes.target import Target
from optpy.translate.c.calls import (
    MEMORY,
    SHARED,
    STATUS,
    Callee,
    Calls,
    described,
    node_class,
    roles,
    short_name,
)
from optpy.translate.c.constants import Constants
from optpy.translate.c.expressions import Code
from optpy.translate.c.layout import Layout, Operation, graph_layout, written_by
from optpy.translate.c.statements import RESERVED, Statements
from optpy.translate.c.text import WIDTH, Names, comment, function, identifier, listed, stored_type
from optpy.upstream import func

# A C compiler's time grows faster than a function's length, so a long list of calls is cut up.
_MOST_CALLS = 1000


class Functions:
    """Collects, in `lines`, each function before its first caller."""

    def __init__(self, workshop: Module, target: Target) -> None:
        """Kernels and lowerings are built in `workshop`, an empty module."""
        self.lines: list[str] = []
        self.constants = Constants()
        self.checks: list[tuple[str, str]] = []
        self._workshop = workshop
        self._library = KernelLibrary(workshop.body, target, threads=False)
        self._names = Names()
        self._kernels: dict[str, Callee] = {}
        self._lowered: dict[Hashable, Callee] = {}
        self._callees: dict[Value | ir.OpView, Callee | None] = {}
        self._is_lowering = False

    def scratch_bytes(self, op: Operation) -> int:
        callee = self._callee_for(op)
        return callee.scratch_bytes if callee else 0

    def entry_body(self, layout: Layout, ports: dict[str, str]) -> tuple[list[str], set[str]]:
        """The calls of a whole model, and the names that they use. `ports` are declarations."""
        calls = Calls(layout, self._callee_for, self.constants, self.checks, name_layers=True)
        if len(layout.steps) <= _MOST_CALLS:
            lines, needs = calls.body(0, _MOST_CALLS)
            return lines, set(needs)
        declarations = ports | SHARED
        lines, all_needs = [""], set()
        for start in range(0, len(layout.steps), _MOST_CALLS):
            body, needs = calls.body(start, start + _MOST_CALLS)
            name = self._names.numbered("part_")
            self._add([], name, [declarations[need] for need in needs], body[1:])
            lines += listed(f"{name}(", needs, ");")
            all_needs.update(needs)
        return lines, all_needs

    def _callee_for(self, op: Operation) -> Callee | None:
        """None if there is nothing to compute."""
        key = op if isinstance(op, low.Instruction) else op.results[0]
        if key not in self._callees:
            if not any(map(low.byte_size, written_by(op))):
                self._callees[key] = None
            elif op.name in LOWERINGS and not self._is_lowering:
                self._callees[key] = self._high_level(op)
            else:
                self._callees[key] = self._kernel(op, self._library.kernel_for(op))
        return self._callees[key]

    def _kernel(self, op: Operation, kernel: KernelFunction) -> Callee:
        if kernel.name in self._kernels:
            return self._kernels[kernel.name]
        names = Names([*RESERVED, *SHARED])
        buffers = _parameters(op, names)
        body = kernel.function.regions[0].blocks[0]
        codes = [Code(name, stored_type(dtype_of(x))) for x, name in buffers.items()]
        declarations = _declarations(op, buffers)
        extras: list[tuple[Scratch, str] | CheckNumber | str] = []
        for extra, argument in zip(kernel.extras, list(body.arguments)[len(codes) :], strict=True):
            c_type = stored_type(dtype_of(argument))
            if isinstance(extra, Scratch):
                name, pointer = names.unique("scratch"), "*restrict "
                extras.append((extra, c_type))
            elif isinstance(extra, CheckNumber):
                name, pointer = names.unique("failure"), ""
                extras.append(extra)
            else:
                assert isinstance(extra, Status)
                name, pointer = names.unique("outcome"), "*"
                extras.append(STATUS)
            codes.append(Code(name, c_type))
            declarations.append(f"{c_type} {pointer}{name}")
        try:
            lines = Statements(body, codes, names).lines
        except Error as error:
            raise Error(f"'{op.name}': {error.message}", at=op) from None
        callee = self._kernels[kernel.name] = Callee(self._name(op), extras)
        self._add(_summary(op, buffers), callee.name, declarations, lines)
        return callee

    def _high_level(self, node: Operation) -> Callee:
        """A function that calls the kernels of the primitives that `node` lowers to."""
        operands = list(dict.fromkeys(node.operands))
        pattern = [(operands.index(x), x.type) for x in node.operands]
        key = (node.name, *node.attributes.items(), *pattern)
        if key in self._lowered:
            return self._lowered[key]
        buffers = _parameters(node, Names([*RESERVED, *SHARED]))
        self._is_lowering = True
        block = self._lower(node, operands)
        names = [buffers[x] for x in (*operands, *node.results)]
        layout = graph_layout(block, names, self.scratch_bytes)
        calls = Calls(layout, self._callee_for, self.constants, self.checks, name_layers=False)
        body, needs = calls.body(0, len(layout.steps))
        self._is_lowering = False
        body[:0] = [f"(void){name};" for name in names if name not in needs]
        shared = [name for name in SHARED if name in needs]
        scratch = Scratch(layout.arena_bytes, per_thread=False), ""
        callee = Callee(self._name(node), [scratch if x == MEMORY else x for x in shared])
        declarations = _declarations(node, buffers) + [SHARED[name] for name in shared]
        self._add(_summary(node, buffers), callee.name, declarations, body)
        if STATUS not in needs:  # a status names one layer
            self._lowered[key] = callee
        return callee

    def _lower(self, node: Operation, operands: list[Value]) -> ir.Block:
        with node.location:
            signature = [x.type for x in operands], [x.type for x in node.results]
            name, end = self._library.unique_name("lowered"), ir.InsertionPoint(self._workshop.body)
            holder = func.FuncOp(name, signature, ip=end)
            block = holder.add_entry_block()
            arguments = dict(zip(operands, block.arguments, strict=True))
            copy = node.clone(ip=ir.InsertionPoint(block))
            for number, operand in enumerate(node.operands):
                copy.operands[number] = arguments[operand]
            with ir.InsertionPoint(block):
                func.ReturnOp(list(copy.results))
        apply_greedily(holder, list(LOWERINGS.values()))
        return block

    def _name(self, op: Operation) -> str:
        """Equal ops share a function, so it is named after their shape, and not after a layer."""
        shape = "x".join(map(str, shape_of(written_by(op)[0]))) or "scalar"
        return self._names.unique(f"{identifier(short_name(op))}_{shape[:24]}")

    def _add(
        self, summary: Sequence[str], name: str, parameters: Sequence[str], body: Sequence[str]
    ) -> None:
        self.lines += [*summary, *function(f"KERNEL void {name}", parameters, body), ""]


def _parameters(op: Operation, names: Names) -> dict[Value, str]:
    """The op's distinct buffers in the order of a kernel's parameters, named after its fields."""
    stems = roles(op)
    return {value: names.unique(stems[value]) for value in buffers_of(op)}


def _declarations(op: Operation, buffers: dict[Value, str]) -> list[str]:
    written = set(written_by(op))
    return [
        f"{'const ' * (x not in written)}{stored_type(dtype_of(x))} *restrict {name}"
        for x, name in buffers.items()
    ]


def _summary(op: Operation, buffers: dict[Value, str]) -> list[str]:
    """A comment that gives the op with its attributes, and each buffer's shape."""

    def settings() -> Iterator[str]:
        for field in node_class(op).schema.attributes:
            if (value := getattr(op, field.name)) is not None:
                yield f"{field.name}={list(value) if isinstance(value, tuple) else value}"

    attributes = ", ".join(settings())
    heading = textwrap.wrap(short_name(op) + (attributes and f": {attributes}"), WIDTH - 6)
    shapes = [f"{name}: {described(x)}" for x, name in buffers.items()]
    return [comment(*heading, *(f"  {line}" for line in shapes))]
