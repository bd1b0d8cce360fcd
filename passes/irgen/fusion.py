"""Merges element-wise nodes, so that the values between them never reach memory."""

from dataclasses import dataclass, field

from optpy import Pass, Value, before, erase, replace, walk
from optpy.arrays import dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects import graph
from optpy.dialects.graph.expressions import Step, can_be_step
from optpy.locations import fuse
from optpy.passes.codegen.elementwise import SCALARS


@dataclass
class _Group:
    """Nodes of one shape, the last first. Only the last one's result is used elsewhere."""

    shape: tuple[int, ...]
    nodes: list[graph.Elementwise] = field(default_factory=list)


class FuseElementwise(Pass, name="graph-fuse-elementwise", anchor="func.func"):
    """Turns each chain of element-wise nodes into one `graph.fused` of at most `limit` of them.

    A node stays out if it has a user outside the chain, or is smaller than the chain's result:
    either way it would be computed more than once.
    """

    limit: int = 32

    def run(self, op: ir.OpView) -> bool:
        blocks = op.regions[0].blocks
        groups = self._groups(blocks[0]) if len(blocks) == 1 else []
        for group in groups:
            _fuse(group.nodes[::-1])
            self.statistics["nodes fused"] += len(group.nodes)
        return bool(groups)

    def _groups(self, block: ir.Block) -> list[_Group]:
        groups: list[_Group] = []
        # For each value, the group that all its users so far are in, if there is one.
        wanted_by: dict[Value, _Group | None] = {}
        for node in reversed(list(block)):
            group = None
            if type(node) in SCALARS and can_be_step(type(node)):
                group, shape = wanted_by.get(node.result), shape_of(node.result)
                if not group or group.shape != shape or len(group.nodes) >= self.limit:
                    groups.append(group := _Group(shape))
                group.nodes.append(node)
            for user in walk(node) if len(node.regions) else [node]:
                for operand in user.operands:
                    wanted_by[operand] = group if wanted_by.get(operand, group) is group else None
        return [group for group in groups if len(group.nodes) > 1]


def _fuse(nodes: list[graph.Elementwise]) -> None:
    steps: list[Step] = []
    positions: dict[Value, int] = {}
    inputs: list[Value] = []
    numbers: list[Value] = []
    for node in nodes:
        for operand in node.operands:
            if operand in positions:
                continue
            positions[operand] = len(steps)
            # A constant of higher rank may be what gives the result its rank.
            scalar = graph.constant_of(operand) if not shape_of(operand) else None
            steps.append(graph.Input(len(inputs)) if scalar is None else graph.Number.of(scalar))
            (inputs if scalar is None else numbers).append(operand)
        to = dtype_of(node.result) if isinstance(node, graph.Cast) else None
        step = graph.Apply(type(node), tuple(positions[x] for x in node.operands), to)
        positions[node.result] = len(steps)
        steps.append(step)
    *inner, last = nodes
    with before(last), fuse(node.location for node in nodes):
        replace(last, graph.fused(inputs, graph.Expression(tuple(steps))))
    for node in reversed(inner):
        erase(node)
    for number in numbers:
        if next(number.uses, None) is None:
            erase(number.owner)
