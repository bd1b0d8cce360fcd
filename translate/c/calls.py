"""A list of nodes or instructions as C: one call for each, under the name of its layer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod

from optpy import Value
from optpy.arrays import dtype_of, shape_of
from optpy.bindings import ir
from optpy.constants import to_array
from optpy.dialects import graph, low
from optpy.locations import first_layer, layer_names
from optpy.passes.codegen.interface import Port
from optpy.passes.codegen.kernel import CheckNumber, Scratch
from optpy.passes.codegen.library import buffers_of
from optpy.passes.low.plan import aligned
from optpy.translate.c.constants import Constants
from optpy.translate.c.layout import Layout, Operation, written_by
from optpy.translate.c.text import INDENT, Names, comment, identifier, listed, literals, stored_type

# What the functions of a model hand down to each other, with their declarations.
CONSTANTS, MEMORY, STATUS = "c", "memory", "status"
SHARED = {
    CONSTANTS: f"const struct constants *{CONSTANTS}",
    MEMORY: f"unsigned char *{MEMORY}",
    STATUS: f"int64_t *{STATUS}",
}
_MOST_LAYERS_NAMED = 4


@dataclass(frozen=True)
class Callee:
    """A C function of an op's buffers, and then of `extras`. A string is one of `SHARED`."""

    name: str
    extras: Sequence[tuple[Scratch, str] | CheckNumber | str]

    @property
    def scratch_bytes(self) -> int:
        return sum(aligned(extra[0].bytes) for extra in self.extras if isinstance(extra, tuple))


def node_class(op: Operation) -> type[graph.Node]:
    return op.node_class if isinstance(op, low.Instruction) else type(op)


def short_name(op: Operation) -> str:
    return str(op.name.partition(".")[2])


def roles(op: Operation) -> dict[Value, str]:
    """The name of the field that holds each buffer. In capitals it could be a macro."""
    names = dict.fromkeys(written_by(op), "out")
    for field in node_class(op).schema.operands:
        held, stem = getattr(op, field.name), identifier(field.name).lower()
        for value in held if isinstance(held, list) else [] if held is None else [held]:
            names.setdefault(value, stem if stem[:1].isalpha() else "operand")
    return names


def described(value: Value) -> str:
    return str(Port("", shape_of(value), dtype_of(value)))


class Calls:
    """Writes the steps of one layout. `checks` gains the layer and message of each new status."""

    def __init__(
        self,
        layout: Layout,
        callee_for: Callable[[Operation], Callee | None],
        constants: Constants,
        checks: list[tuple[str, str]],
        name_layers: bool,
    ) -> None:
        self._layout, self._callee_for = layout, callee_for
        self._constants, self._checks, self._name_layers = constants, checks, name_layers
        self._names = Names()
        self._variables: dict[Value, str] = {}
        self._declared: set[Value] = set()
        self._needs: dict[str, None] = {}

    def body(self, start: int, stop: int) -> tuple[list[str], list[str]]:
        """The statements of these steps, and the parameters and `SHARED` names that they use."""
        self._declared, self._needs = set(), {}
        steps = self._layout.steps
        lines = [line for op, scratch in steps[start:stop] for line in self._step(op, scratch)]
        for name, value in self._layout.copies if stop >= len(steps) else []:
            if size := low.byte_size(value):
                self._needs[name] = None
                lines.append(f"memcpy({name}, {self._pointer(value)}, {size});")
        return lines, list(self._needs)

    def _step(self, op: Operation, scratch: int) -> Iterator[str]:
        if self._name_layers:
            yield ""
            yield comment(self._title(op))
        if not (callee := self._callee_for(op)):
            return
        buffers = buffers_of(op)
        yield from filter(None, map(self._declaration, buffers))
        takes_scalars = issubclass(node_class(op), graph.Elementwise | graph.Fused | graph.Pad)
        arguments = [(takes_scalars and self._scalar(x)) or self._pointer(x, op) for x in buffers]
        for extra in callee.extras:
            if isinstance(extra, CheckNumber):
                self._checks.append((first_layer(op.location), extra.message))
                arguments.append(str(len(self._checks)))
            elif isinstance(extra, str):
                arguments.append(self._needed(extra))
            else:
                arguments.append(self._in_arena(scratch, extra[1]))
                scratch += aligned(extra[0].bytes)
        lines = listed(f"{callee.name}(", arguments, ");", INDENT)
        yield from (line.removeprefix(INDENT) for line in lines)

    @staticmethod
    def _title(op: Operation) -> str:
        layers = layer_names(op.location)
        if len(layers) > _MOST_LAYERS_NAMED:
            layers[_MOST_LAYERS_NAMED - 1 : -1] = ["..."]
        return ", ".join(layers) or f"{short_name(op)} to {described(written_by(op)[0])}"

    def _declaration(self, value: Value) -> str:
        """Names a buffer in the arena, the first time that this function meets it."""
        base, offset = self._layout.homes[value]
        if base is not None or value in self._declared:
            return ""
        self._declared.add(value)
        if value not in self._variables:
            layer = first_layer(value.owner.location) if self._name_layers else ""
            self._variables[value] = self._names.for_user("t", layer or short_name(value.owner))
        c_type = stored_type(dtype_of(value))
        return f"{c_type} *{self._variables[value]} = {self._in_arena(offset, c_type)};"

    def _in_arena(self, offset: int, c_type: str) -> str:
        address = f"{self._needed(MEMORY)} + {offset}"
        return f"({c_type} *)({address})" if c_type else address

    def _scalar(self, value: Value) -> str:
        """A constant of one element reads best where it is used."""
        base = self._layout.homes[value].base
        if not isinstance(base, ir.Attribute) or prod(shape_of(value)) != 1:
            return ""
        array = to_array(base)
        return f"&({stored_type(array.dtype)}){{{literals(array)[0]}}}" if array.size == 1 else ""

    def _pointer(self, value: Value, user: Operation | None = None) -> str:
        home = self._layout.homes[value]
        if home.base is None:
            return self._variables[value]
        if isinstance(home.base, str):
            start = self._needed(home.base)
        else:
            start = f"{self._needed(CONSTANTS)}->{self._member(home.base, value, user)}"
        return f"{start} + {home.offset // dtype_of(value).itemsize}" if home.offset else start

    def _member(self, constant: ir.Attribute, value: Value, user: Operation | None) -> str:
        if constant not in self._constants:
            layer, role = first_layer(value.owner.location), roles(user)[value] if user else ""
            self._constants.add(constant, f"{layer} {role}")
        return self._constants[constant]

    def _needed(self, name: str) -> str:
        self._needs[name] = None
        return name
