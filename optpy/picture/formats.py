"""The `dot` and `svg` formats."""

from importlib.util import find_spec
from typing import Any

from optpy.bindings import ir
from optpy.errors import Error
from optpy.formats import Format, Printing
from optpy.generic.reading import tree_of
from optpy.generic.tree import collection_paused
from optpy.picture.dot import write_dot
from optpy.picture.drawing import draw
from optpy.picture.graph import Graph
from optpy.picture.labels import Labels

MOST_ELEMENTS = 16


class Dot(Format, name="dot"):
    """A picture of the IR, in Graphviz's language."""

    comment = "//"

    title: str = ""
    short_names: bool = False
    control_flow: bool = False
    layer: str = ""
    distance: int = 2

    def render(self, op: ir.OpView, printing: Printing) -> bytes:
        return write_dot(self.graph(op, printing), self.title, self.layer).encode()

    def graph(self, op: ir.OpView, printing: Printing) -> Graph:
        limit = MOST_ELEMENTS if printing.elide_elements is None else printing.elide_elements
        with collection_paused():
            tree = tree_of(op, Printing(debuginfo=True, elide_elements=limit, elide_resources=0))
            labels = Labels(tree.aliases, limit, self.short_names)
            graph = draw(tree.nodes[0], labels, self.control_flow)
        return graph.around(self.layer, self.distance) if self.layer else graph


class Svg(Dot, name="svg"):
    """A picture of the IR, laid out by Graphviz. It needs the `svg` extra."""

    comment = ""

    def __init__(self, **options: Any) -> None:
        # Here, so that the message comes before any pass has run.
        if find_spec("pygraphviz") is None:
            raise Error("the 'svg' format needs an optional extra: pip install 'opt-py[svg]'")
        super().__init__(**options)

    def render(self, op: ir.OpView, printing: Printing) -> bytes:
        from optpy.picture.svg import write_svg

        return write_svg(self.graph(op, printing), self.title, self.layer)
