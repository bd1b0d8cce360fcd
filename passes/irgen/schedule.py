"""Orders the nodes of a graph so that few bytes are live at once."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from optpy import Pass
from optpy.bindings import ir
from optpy.dialects import graph
from optpy.dialects.low import byte_size


@dataclass(frozen=True)
class Dependencies:
    """Nodes, numbered in a valid order: the nodes that each reads, and the bytes that it makes."""

    reads: Sequence[Sequence[int]]
    sizes: Sequence[int]

    def readers(self) -> list[list[int]]:
        readers: list[list[int]] = [[] for _ in self.sizes]
        for node, sources in enumerate(self.reads):
            for source in sources:
                readers[source].append(node)
        return readers

    def peak(self, order: Sequence[int]) -> int:
        unread = [len(readers) for readers in self.readers()]
        live = peak = 0
        for node in order:
            live += self.sizes[node]
            peak = max(peak, live)
            for source in self.reads[node]:
                unread[source] -= 1
                live -= 0 if unread[source] else self.sizes[source]
            live -= 0 if unread[node] else self.sizes[node]
        return peak


def hungriest_first(nodes: Dependencies) -> list[int]:
    """Depth first, starting with the operand that needs most beyond its result. Best for a tree."""
    needs: list[int] = []
    ranked: list[list[int]] = []
    for node, sources in enumerate(nodes.reads):
        ranked.append(sorted(sources, key=lambda source: nodes.sizes[source] - needs[source]))
        held = need = 0
        for source in ranked[node]:
            need, held = max(need, held + needs[source]), held + nodes.sizes[source]
        needs.append(max(need, held + nodes.sizes[node]))
    order: dict[int, None] = {}
    ends = [node for node, readers in enumerate(nodes.readers()) if not readers]
    stack = [(node, False) for node in reversed(ends)]
    while stack:
        node, ready = stack.pop()
        if ready:
            order[node] = None
        elif node not in order:
            stack += [(node, True), *((source, False) for source in reversed(ranked[node]))]
    return list(order)


def thriftiest_first(nodes: Dependencies) -> list[int]:
    """Always the ready node that adds least to the live bytes. Good where values are shared."""
    unread = [set(readers) for readers in nodes.readers()]
    waiting = [len(sources) for sources in nodes.reads]
    growth = list(nodes.sizes)
    for source, readers in enumerate(unread):
        if len(readers) == 1:
            growth[min(readers)] -= nodes.sizes[source]
    ready = sorted((growth[node], node) for node, count in enumerate(waiting) if not count)
    order: dict[int, None] = {}
    while ready:
        _, node = heapq.heappop(ready)
        if node in order:
            continue
        order[node] = None
        changed = list(unread[node])
        for reader in changed:
            waiting[reader] -= 1
        for source in nodes.reads[node]:
            unread[source].remove(node)
            if len(unread[source]) == 1:
                changed.append(last := min(unread[source]))
                growth[last] -= nodes.sizes[source]
        for reader in changed:
            if not waiting[reader]:
                heapq.heappush(ready, (growth[reader], reader))
    return list(order)


class Schedule(Pass, name="graph-schedule", anchor="func.func"):
    """Reorders the nodes of a graph if that lowers the peak of live bytes."""

    def run(self, op: ir.OpView) -> bool:
        if len(op.regions[0].blocks) != 1:
            return False
        *ops, end = op.regions[0].blocks[0]
        if not all(isinstance(node, graph.Node) for node in ops):
            return False
        nodes = [node for node in ops if not isinstance(node, graph.Constant)]
        numbers = {value: number for number, node in enumerate(nodes) for value in node.results}
        returned = set(end.operands)  # the caller owns these buffers
        dependencies = Dependencies(
            [sorted({numbers[x] for x in node.operands if x in numbers}) for node in nodes],
            [sum(byte_size(x) for x in node.results if x not in returned) for node in nodes],
        )
        given = list(range(len(nodes)))
        orders = given, hungriest_first(dependencies), thriftiest_first(dependencies)
        best = min(orders, key=dependencies.peak)
        if best is given:
            return False
        for number in best:
            nodes[number].move_before(end)
        self.statistics["bytes saved"] += dependencies.peak(given) - dependencies.peak(best)
        return True
