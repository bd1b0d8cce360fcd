"""The steps of a graph or a low function, and where in memory each of their values lies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from optpy import Error, Value
from optpy.bindings import ir
from optpy.dialects import graph, low
from optpy.passes.codegen.library import buffers_of
from optpy.passes.low.buffers import Buffers
from optpy.passes.low.packing import Block, extent, pack
from optpy.passes.low.plan import aligned, checked_offsets

Operation: TypeAlias = graph.Node | low.Instruction


class Home(NamedTuple):
    """So many bytes into the parameter of this name, this constant, or (None) the arena."""

    base: str | ir.Attribute | None
    offset: int = 0


@dataclass
class Layout:
    """`steps` has each op with the offset of its scratch memory. `copies` fill what none does."""

    homes: dict[Value, Home]
    steps: list[tuple[Operation, int]]
    arena_bytes: int
    copies: list[tuple[str, Value]] = field(default_factory=list)


def written_by(op: Operation) -> list[Value]:
    return op.output_buffers() if isinstance(op, low.Instruction) else list(op.results)


def graph_layout(
    block: ir.Block, parameters: Sequence[str], scratch_bytes: Callable[[Operation], int]
) -> Layout:
    """`parameters` names the arguments and then the results. The others share the arena."""
    *ops, end = block
    count = len(block.arguments)
    homes = {x: Home(name) for x, name in zip(block.arguments, parameters, strict=False)}
    nodes: list[graph.Node] = []
    for op in ops:
        if isinstance(op, graph.Constant):
            homes[op.result] = Home(op.attributes["value"])
        elif isinstance(op, graph.Node) and low.has_instruction(type(op)):
            nodes.append(op)
        else:
            raise Error(f"'{op.name}' cannot be written in C: lower it to graph ops", at=op)
    copies = []
    for value, name in zip(end.operands, parameters[count:], strict=True):
        if homes.setdefault(value, Home(name)).base != name:
            copies.append((name, value))
    last_use = {x: step for step, node in enumerate(nodes) for x in buffers_of(node)}
    made = {x: step for step, node in enumerate(nodes) for x in node.results if x not in homes}
    blocks = [Block(aligned(low.byte_size(x)), step, last_use[x]) for x, step in made.items()]
    scratch = {step: size for step, node in enumerate(nodes) if (size := scratch_bytes(node))}
    blocks += [Block(size, step, step) for step, size in scratch.items()]
    offsets = pack(blocks)
    homes |= {x: Home(None, offset) for x, offset in zip(made, offsets, strict=False)}
    scratch_at = dict(zip(scratch, offsets[len(made) :], strict=True))
    steps: list[tuple[Operation, int]] = [(n, scratch_at.get(i, 0)) for i, n in enumerate(nodes)]
    return Layout(homes, steps, extent(blocks, offsets), copies)


def low_layout(
    function: ir.OpView, parameters: dict[Value, str], scratch_bytes: Callable[[Operation], int]
) -> Layout:
    """The activations lie where the memory plan has put them, and scratch memory follows."""
    buffers = Buffers(function)
    planned = dict(zip(buffers.activations(), checked_offsets(buffers), strict=True))
    end = max((offset + aligned(storage.size) for storage, offset in planned.items()), default=0)
    homes = {}
    for _, instruction in buffers.instructions:
        for buffer in instruction.operands:
            storage, span = buffers[buffer]
            if storage in planned:
                homes[buffer] = Home(None, planned[storage] + span.start)
            else:
                root = storage.root
                base = parameters.get(root) or root.owner.attributes["value"]
                homes[buffer] = Home(base, span.start)
    steps: list[tuple[Operation, int]] = [(op, end) for _, op in buffers.instructions]
    return Layout(homes, steps, end + max((scratch_bytes(op) for op, _ in steps), default=0))
