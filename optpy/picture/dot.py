"""Writes a drawing, or the part of it around one layer, in Graphviz's language."""

from collections import defaultdict

from optpy.errors import Error, suggestion
from optpy.picture.drawing import Box, Cluster, Drawing
from optpy.picture.labels import escape
from optpy.script.tree import Steps, run

_FONT = 'fontname="Helvetica,Arial,sans-serif"'
_HEADER = f"""\
digraph {{
graph [{_FONT}, fontsize=11, nodesep=0.25, ranksep=0.3, labeljust=l, labelloc=t, style=rounded, \
color="#8c959f"]
node [{_FONT}, fontsize=10, shape=box, style="filled,rounded", color="#57606a", margin="0.12,0.04"]
edge [{_FONT}, fontsize=9, color="#57606a", fontcolor="#57606a", arrowsize=0.7]
"""


def neighbourhood(drawing: Drawing, layer: str, distance: int) -> set[Box]:
    """The boxes at most `distance` edges away from one that belongs to the layer."""
    frontier = {box for box in drawing.boxes if layer in box.layers}
    if not frontier:
        known = {name for box in drawing.boxes for name in box.layers}
        raise Error(f"there is no layer '{layer}' to draw{suggestion(layer, sorted(known))}")
    neighbours = defaultdict(list)
    for edge in drawing.edges:
        neighbours[edge.tail].append(edge.head)
        neighbours[edge.head].append(edge.tail)
    reached = set(frontier)
    for _ in range(min(distance, len(drawing.boxes))):
        frontier = {other for box in frontier for other in neighbours[box]} - reached
        reached |= frontier
    return reached


def write_dot(drawing: Drawing, title: str, shown: set[Box], layer: str) -> str:
    lines = [_HEADER]

    def members(cluster: Cluster) -> Steps:
        for member in cluster.members:
            if isinstance(member, Cluster):
                start = len(lines)
                lines.append(f"subgraph {member.id} {{\nlabel={member.label}\n")
                yield members(member)
                if layer and len(lines) == start + 1:
                    lines.pop()
                else:
                    lines.append("}\n")
            elif member in shown:
                focus = ", penwidth=2.5" if layer in member.layers else ""
                lines.append(f"{member.id} [label={member.label}, {member.style}{focus}]\n")

    run(members(drawing.root))
    for edge in drawing.edges:
        if edge.tail in shown and edge.head in shown:
            settings = ", ".join(
                filter(None, [edge.label and f'label=" {edge.label}"', edge.style])
            )
            lines.append(f"{edge.tail.id} -> {edge.head.id} [{settings}]\n")
    if title.strip():
        # Last, or the clusters would inherit it.
        lines.append(f'label=<<font point-size="18">{escape(title)}</font>>\nlabeljust=c\n')
    return "".join([*lines, "}\n"])
