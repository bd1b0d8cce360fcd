"""What a picture consists of, and ways to take a part of it."""

from collections import defaultdict
from dataclasses import dataclass, replace

from optpy.errors import Error, suggestion

_COPY_STYLE = 'style="dashed,rounded", fontcolor="#57606a"'


@dataclass(eq=False)
class Cluster:
    id: str
    label: str
    parent: "Cluster | None"  # None for the picture itself


@dataclass(eq=False)
class Box:
    id: str
    label: str
    style: str
    layers: list[str]
    cluster: Cluster
    position: int  # in the order of the IR


@dataclass
class Edge:
    tail: Box
    head: Box
    label: str = ""
    style: str = ""


@dataclass
class Graph:
    boxes: list[Box]
    edges: list[Edge]

    def around(self, layer: str, distance: int) -> "Graph":
        """The boxes at most `distance` edges away from one that belongs to the layer."""
        frontier = {box for box in self.boxes if layer in box.layers}
        if not frontier:
            known = sorted({name for box in self.boxes for name in box.layers})
            raise Error(f"there is no layer '{layer}' to draw{suggestion(layer, known)}")
        neighbours = defaultdict(list)
        for edge in self.edges:
            neighbours[edge.tail].append(edge.head)
            neighbours[edge.head].append(edge.tail)
        reached = set(frontier)
        for _ in range(min(distance, len(self.boxes))):
            frontier = {other for box in frontier for other in neighbours[box]} - reached
            reached |= frontier
        return Graph(
            [box for box in self.boxes if box in reached],
            [edge for edge in self.edges if edge.tail in reached and edge.head in reached],
        )

    def sheets(self, size: int) -> list["Graph"]:
        """Runs of `size` boxes. An edge from another sheet starts at a dashed copy of its box."""
        sheets = [Graph(self.boxes[at : at + size], []) for at in range(0, len(self.boxes), size)]
        sheet_of = {box: number for number, sheet in enumerate(sheets) for box in sheet.boxes}
        copies: dict[tuple[Box, int], Box] = {}
        for edge in self.edges:
            tail, number = edge.tail, sheet_of[edge.head]
            if sheet_of[tail] != number:
                if (tail, number) not in copies:
                    copies[tail, number] = replace(tail, style=_COPY_STYLE)
                    sheets[number].boxes.append(copies[tail, number])
                tail = copies[tail, number]
            sheets[number].edges.append(replace(edge, tail=tail))
        return sheets

    def shortened(self, most_rows: int) -> "Graph":
        """Its longest edges start at dashed copies, until the rest pass `most_rows` rows in all."""
        rows = self._rows()
        passed = [max(abs(rows[edge.head] - rows[edge.tail]) - 1, 0) for edge in self.edges]
        excess, edges = sum(passed) - most_rows, list(self.edges)
        copies = defaultdict(list)
        for at in sorted(range(len(edges)), key=passed.__getitem__, reverse=True):
            if excess <= 0:
                break
            excess -= passed[at]
            tail, head = edges[at].tail, edges[at].head
            copy = replace(tail, id=f"copy{at}", style=_COPY_STYLE, cluster=head.cluster)
            copies[head].append(copy)
            edges[at] = replace(edges[at], tail=copy)
        return Graph([each for box in self.boxes for each in (*copies[box], box)], edges)

    def _rows(self) -> dict[Box, int]:
        """Roughly where Graphviz puts each box: below its operands, just above its first use."""
        edges = sorted(self.edges, key=_moment)
        earliest = dict.fromkeys(self.boxes, 0)
        for edge in edges:
            earliest[edge.head] = max(earliest[edge.head], earliest[edge.tail] + 1)
        latest: dict[Box, int] = {}
        for edge in reversed(edges):
            row = latest.get(edge.head, earliest[edge.head]) - 1
            latest[edge.tail] = min(row, latest.get(edge.tail, row))
        return earliest | latest


def _moment(edge: Edge) -> tuple[int, bool]:
    """Orders edges as the program runs: an op reads, then writes."""
    tail, head = edge.tail.position, edge.head.position
    return max(tail, head), tail >= head
