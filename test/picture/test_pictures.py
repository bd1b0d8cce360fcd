import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz
import pytest

import optpy
from optpy.formats import Printing, find_format

CNN = Path(__file__).parents[2] / "examples" / "cnn.onnx"


def parse(text):
    return optpy.parse(text, context=optpy.Context(allow_unregistered_dialects=True))


class Picture:
    """The `dot` output as Graphviz reads it."""

    def __init__(self, module, printing=None, **options):
        dot = find_format("dot", **options).render(module.operation, printing or Printing())
        self.graph = pygraphviz.AGraph(string=dot.decode())
        self.boxes = [self.lines(node) for node in self.graph.nodes()]

    @staticmethod
    def lines(item):
        label = item.attr["label"] if isinstance(item, str) else item.graph_attr["label"]
        if not label:
            return []
        cells = ElementTree.fromstring(re.search("<table.*</table>", label)[0]).iter("td")
        return ["".join(cell.itertext()) for cell in cells]

    def edges(self, style=""):
        return sorted(
            (self.lines(edge[0])[0], (edge.attr["label"] or "").strip(), self.lines(edge[1])[0])
            for edge in self.graph.edges()
            if (edge.attr["style"] or "") == style
        )

    def clusters(self, graph=None):
        inner = (self.graph if graph is None else graph).subgraphs()
        return sorted((self.lines(each)[:1], self.clusters(each)) for each in inner)


def test_a_box_shows_op_name_attributes_and_type_and_edges_show_operand_order():
    picture = Picture(
        parse("""func.func @f(%x: f32 loc("x")) {
          %0:2 = "my.split"(%x) {axis = 1} : (f32) -> (i8, i16) loc("layer")
          "my.join"(%0#1, %0#0) : (i16, i8) -> () loc("dir/model.py":3:7)
          return loc(unknown)
        }""")
    )
    assert picture.boxes == [
        ["argument 0", "x", "f32"],
        ["my.split", "layer", "axis=1", "i8", "i16"],
        ["my.join", "model.py:3:7"],
        ["func.return"],
    ]
    assert picture.edges() == [
        ("argument 0", "", "my.split"),
        ("my.split", "result 0 → 1", "my.join"),
        ("my.split", "result 1 → 0", "my.join"),
    ]


NESTED = """
module @inner {
  func.func @f(%p: i1) {
    scf.if %p { "my.then"() : () -> () } else { "my.else"() : () -> () }
    cf.br ^next
  ^next:
    return
  }
}
func.func @g() { return }"""


def test_modules_functions_regions_and_blocks_are_clusters():
    condition = ([], [(["region 0"], []), (["region 1"], [])])
    assert Picture(parse(NESTED)).clusters() == [
        (
            ["builtin.module @inner"],
            [(["func.func @f"], [(["^bb0"], [condition]), (["^bb1"], [])])],
        ),
        (["func.func @g"], []),
    ]


def test_control_flow_edges():
    branch = ("cf.br", "", "func.return")
    assert Picture(parse(NESTED)).edges("dashed") == [branch]
    assert Picture(parse(NESTED), control_flow=True).edges("dashed") == [
        branch,
        ("my.else", "", "scf.yield"),
        ("my.then", "", "scf.yield"),
        ("scf.if", "", "cf.br"),
        ("scf.if", "", "my.else"),
        ("scf.if", "", "my.then"),
    ]


def test_a_use_before_its_definition():
    picture = Picture(parse('"my.use"(%x) : (i8) -> ()\n%x = "my.define"() : () -> i8'))
    assert (len(picture.boxes), picture.edges()) == (2, [("my.define", "", "my.use")])


def test_edges_follow_the_data_through_buffers():
    picture = Picture(
        optpy.parse(
            """
def main(x: Buffer(f32[4]), y: Annotated[Buffer(f32[4]), {"low.access": "out"}]):
    t: Buffer(f32[4]) = low.alloc()
    t[...] = low.exp(x)
    t[inout] = low.tanh(t)
    y[...] = low.copy(t)
    return
""",
            "script",
        )
    )
    assert picture.edges() == [
        ("argument 0", "1", "low.exp"),
        ("low.alloc", "0", "low.tanh"),
        ("low.alloc", "1", "low.tanh"),
        ("low.copy", "0", "argument 1"),
        ("low.exp", "0", "low.alloc"),
        ("low.tanh", "0", "same buffer"),
        ("same buffer", "1", "low.copy"),
    ]


@pytest.mark.parametrize(
    ("attribute", "limit", "shown"),
    [
        ("dense<0.5> : tensor<99xf32>", None, "0.5 : tensor<99xf32>"),
        (f"dense<{[1, 2] * 8}> : tensor<16xi8>", None, f"{[1, 2] * 8} : tensor<16xi8>"),
        (f"dense<{[1, 2, 3] * 6}> : tensor<18xi8>", None, "[…]"),
        (f"dense<{[1, 2, 3] * 6}> : tensor<18xi8>", 18, f"{[1, 2, 3] * 6} : tensor<18xi8>"),
        (f"{[7] * 16}", None, f"{[7] * 16}"),
        (f"{[7] * 17}", None, "[… 17 entries]"),
        ("array<i64: 1, 2, 3>", 2, "[… 3 entries]"),
    ],
)
def test_long_attributes_are_elided(attribute, limit, shown):
    module = parse(f'"my.op"() {{a = {attribute}}} : () -> () loc(unknown)')
    (box,) = Picture(module, Printing(elide_elements=limit)).boxes
    assert " ".join(box[1:]) == f"a={shown}"


def test_the_neighbourhood_of_a_layer_with_short_names():
    picture = Picture(optpy.load(CNN), layer="stem.relu", distance=1, short_names=True)
    assert [box[:2] for box in picture.boxes] == [
        ["batch_norm", "stem.norm"],
        ["relu", "stem.relu"],
        ["pool", "stem.pool"],
    ]


def test_an_unknown_layer_is_an_error():
    with pytest.raises(
        optpy.Error, match=r"no layer 'stem\.rlu' to draw; did you mean 'stem\.relu'"
    ):
        optpy.emit(optpy.load(CNN), "dot", layer="stem.rlu")


def test_names_stay_text():
    name = '{a|b}<i>"q"&amp;\\N]]> größe'
    literal = name.replace("\\", "\\\\").replace('"', '\\"')
    module = parse(
        f'func.func @"{literal}"() {{ "my.{literal}"() {{a = "\\00\\FF"}} : () -> () '
        f'loc("{literal}") \n return loc("\\01")}}'
    )
    svg = ElementTree.fromstring(optpy.emit(module, "svg", title=name).encode())
    texts = [each.text for each in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert texts.count(name) == 2
    assert {f"func.func @{name}", f"my.{name}", "\ufffd"} <= set(texts)


def test_svg_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(optpy.Error, match=re.escape("pip install 'opt-py[svg]'")):
        find_format("svg")


def test_a_large_picture_is_laid_out_in_sheets(monkeypatch):
    monkeypatch.setattr("optpy.picture.svg.MOST_BOXES_WHOLE", 4)
    monkeypatch.setattr("optpy.picture.svg.BOXES_PER_SHEET", 3)
    chain = "".join(f'%{n + 1} = "my.op{n + 1}"(%{n}) : (i8) -> i8\n' for n in range(4))
    module = parse(f'%0 = "my.op0"() : () -> i8\n{chain}')
    first, second = ElementTree.fromstring(optpy.emit(module, "svg"))
    assert (first.get("y"), second.get("y")) == ("0", first.get("height"))
    shown = [re.findall(r"my\.op(\d)", "".join(sheet.itertext())) for sheet in (first, second)]
    assert list(map(sorted, shown)) == [["0", "1", "2"], ["2", "3", "4"]]
    assert "(sheet 2 of 2)" in "".join(second.itertext())


def test_generated_loop_nests_are_laid_out_without_errors(capfd):
    module = parse("""
        func.func @main(%x: tensor<1x3x6x6xf32>) -> tensor<1x4x4x4xf32> {
          %w = "graph.constant"() {value = dense<0.5> : tensor<4x3x3x3xf32>}
            : () -> tensor<4x3x3x3xf32>
          %y = "graph.conv"(%x, %w) {dilations = array<i64: 1, 1>, groups = 1,
              high = array<i64: 0, 0>, low = array<i64: 0, 0>, strides = array<i64: 1, 1>}
            : (tensor<1x3x6x6xf32>, tensor<4x3x3x3xf32>) -> tensor<1x4x4x4xf32>
          return %y : tensor<1x4x4x4xf32>
        }""")
    optpy.Pipeline("compile").run(module)
    graph = Picture(module).graph
    assert graph.draw(format="svg", prog="dot").count(b'class="edge"') == len(graph.edges())
    assert "Error" not in capfd.readouterr().err


def test_long_edges_start_at_copies_so_that_layout_ends():
    chain = "".join(f'%{n + 1} = "my.op"(%{n}, %0) : (i8, i8) -> i8\n' for n in range(300))
    svg = optpy.emit(parse(f'%0 = "my.shared"() : () -> i8\n{chain}'), "svg")
    assert svg.count('class="edge"') == 600
    assert 200 < svg.count("my.shared") < 300
