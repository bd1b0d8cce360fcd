"""Lays a graph out with Graphviz, whose time grows far faster than the graph: so in sheets."""

import re

import pygraphviz

from optpy.errors import Error
from optpy.picture.dot import write_dot
from optpy.picture.graph import Graph
from optpy.pipeline.native import captured_stderr

MOST_BOXES_WHOLE = 800
BOXES_PER_SHEET = 200
# Graphviz places a hidden box wherever an edge passes a row.
MOST_ROWS_PASSED = 1500
_OPENING = re.compile(rb'<svg width="(\d+)pt" height="(\d+)pt"')


def write_svg(graph: Graph, title: str, layer: str) -> bytes:
    if len(graph.boxes) <= MOST_BOXES_WHOLE:
        return _lay_out(graph, title, layer)
    sheets = graph.sheets(BOXES_PER_SHEET)
    return _stack(
        [
            _lay_out(sheet, f"{title} (sheet {number} of {len(sheets)})", layer)
            for number, sheet in enumerate(sheets, 1)
        ]
    )


def _lay_out(graph: Graph, title: str, layer: str) -> bytes:
    dot = write_dot(graph.shortened(MOST_ROWS_PASSED), title, layer)
    # Graphviz and its font library warn on stderr of things that a user cannot mend.
    with captured_stderr():
        picture: bytes = pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot")
    if lost := len(graph.edges) - picture.count(b'class="edge"'):
        raise Error(f"Graphviz could not draw {lost} edges: the 'dot' format has them all")
    return picture


def _stack(pictures: list[bytes]) -> bytes:
    """One picture that holds these, each below the one before."""
    pieces = []
    width = height = 0
    for number, picture in enumerate(pictures):
        opening = next(_OPENING.finditer(picture))
        body = picture[opening.end() :].replace(b'<g id="', b'<g id="sheet%d-' % number)
        pieces.append(
            b'<svg y="%d" width="%b" height="%b"' % (height, opening[1], opening[2]) + body
        )
        width, height = max(width, int(opening[1])), height + int(opening[2])
    size = f'width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}"'
    outer = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n'
    return b"".join([outer.encode(), *pieces, b"</svg>\n"])
