"""Writes a graph in Graphviz's language."""

from optpy.picture.graph import Cluster, Graph
from optpy.picture.labels import escape

_FONT = 'fontname="Helvetica,Arial,sans-serif"'
# Without `newrank`, Graphviz ranks each cluster alone, and on loop nests loses edges or crashes.
_HEADER = f"""\
digraph {{
graph [{_FONT}, fontsize=11, nodesep=0.25, ranksep=0.3, labeljust=l, labelloc=t, style=rounded, \
color="#8c959f", newrank=true]
node [{_FONT}, fontsize=10, shape=box, style="filled,rounded", color="#57606a", margin="0.12,0.04"]
edge [{_FONT}, fontsize=9, color="#57606a", fontcolor="#57606a", arrowsize=0.7]
"""


def write_dot(graph: Graph, title: str, layer: str) -> str:
    """The boxes of `layer` get a heavy outline."""
    lines = [_HEADER]
    opened: dict[Cluster, None] = {}  # outermost first
    for box in graph.boxes:
        missing, cluster = [], box.cluster
        while cluster.parent and cluster not in opened:
            missing.append(cluster)
            cluster = cluster.parent
        while opened and next(reversed(opened)) is not cluster:
            opened.popitem()
            lines.append("}\n")
        for cluster in reversed(missing):
            opened[cluster] = None
            lines.append(f"subgraph {cluster.id} {{\nlabel={cluster.label}\n")
        focus = ", penwidth=2.5" if layer and layer in box.layers else ""
        lines.append(f"{box.id} [label={box.label}, {box.style}{focus}]\n")
    lines.append("}\n" * len(opened))

    for edge in graph.edges:
        settings = ", ".join(filter(None, [edge.label and f'label=" {edge.label}"', edge.style]))
        lines.append(f"{edge.tail.id} -> {edge.head.id} [{settings}]\n")
    if title.strip():
        # Last, or the clusters would inherit it.
        lines.append(f'label=<<font point-size="18">{escape(title)}</font>>\nlabeljust=c\n')
    return "".join([*lines, "}\n"])
