"""How a model's structure is imported: names, shapes, functions, control flow and refusals."""

import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_models import assert_matches_onnxruntime, from_text, one_node, op_names, run

import optpy
from optpy.locations import layer_names
from optpy.translate.onnx import Model, NeedsInputs

X = np.arange(6, dtype=np.float32).reshape(2, 3) - 2
EXAMPLES = Path(__file__).parents[2] / "examples"

FLATTENS_BY_SHAPE = """
g (float[batch, 3, width] x) => (float[batch, ?] y) <int64[1] zero = {0}, int64[1] rest = {-1}> {
    shape = Shape(x)
    rows = Gather(shape, zero)
    wanted = Concat<axis = 0>(rows, rest)
    y = Reshape(x, wanted)
}"""


def build(proto, **options):
    return Model(proto).build(**options).module


def refusal(proto, **options):
    with pytest.raises(optpy.Error) as caught:
        build(proto, **options)
    return str(caught.value)


def layers(module):
    return [layer_names(op.location) for op in module.body.operations[0].entry_block][:-1]


def test_the_example_matches_onnxruntime():
    arrays = dict(np.load(EXAMPLES / "cnn-input.npz"))
    assert_matches_onnxruntime(onnx.load(EXAMPLES / "cnn.onnx"), arrays)


@pytest.mark.parametrize("name", ["squeezenet", "shufflenet", "inception_v1"])
def test_light_models_of_opset_9_import(name):
    folder = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"
    module = optpy.load(folder / f"light_{name}.onnx")
    module.verify()
    assert "conv" in op_names(module)


def test_shape_arithmetic_leaves_nothing_behind():
    module = build(from_text(FLATTENS_BY_SHAPE), dims={"batch": 2, "width": 5})
    assert op_names(module) == ["reshape"]
    assert "-> (tensor<2x15xf32>" in str(module)


def test_unbound_dimensions_are_named_with_their_flags():
    with pytest.raises(NeedsInputs, match="'batch', 'width' have no size; use --dim batch=N --dim"):
        build(from_text(FLATTENS_BY_SHAPE))
    wrong = refusal(from_text(FLATTENS_BY_SHAPE), dims={"bach": 1})
    assert "no dimension 'bach'; they have 'batch', 'width'" in wrong
    assert "--dim x.0=N" in refusal(from_text("g (float[?] x) => (float[?] y) { y = Relu(x) }"))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": X}, "input 'b' is missing"),
        ({"a": X, "b": X, "c": X}, "note: the inputs are: 'a' float32[n, 3], 'b' float32[n, 3]"),
        ({"a": X, "b": X, "c": X}, "there is no input 'c'"),
        ({"a": X, "b": X.astype(float)}, "input 'b' must be float32, but is float64"),
        ({"a": X, "b": X[:1]}, "input 'b' must be float32[n=2, 3], but has shape [1, 3]"),
        ({"a": X.ravel(), "b": X}, "input 'a' must be float32[n, 3], but has shape [6]"),
    ],
)
def test_wrong_arrays(arrays, message):
    model = from_text("g (float[n, 3] a, float[n, 3] b) => (float[n, 3] y) { y = Add(a, b) }")
    assert message in refusal(model, arrays=arrays)


def test_only_inputs_that_shapes_depend_on_are_read_by_value():
    proto, arrays = one_node("Reshape", [X, np.array([3, -1])])
    assert Model(proto).build(arrays=arrays).by_value == ("x1",)
    with pytest.raises(NeedsInputs, match=r"layer 'it': Reshape: .* contents of input 'x1'"):
        build(proto)


def test_a_shape_that_depends_on_data_is_refused_even_with_arrays():
    model = from_text("""g (int64[999] x) => (float[?] y) {
        size = ReduceMax(x)
        y = ConstantOfShape(size) }""")
    assert "contents of input 'x'" in refusal(model, arrays={"x": np.ones(999, np.int64)})


def test_outputs_that_are_inputs_or_constants_and_weights_that_are_inputs():
    model = from_text("""g (float[2, 3] x, float[1] w) => (float[2, 3] x, float[1] c, float[2, 3] y)
        <float[1] w = {2.0}, float[1] c = {7.0}> { y = Mul(x, w) }""")
    assert [input.name for input in Model(model).inputs] == ["x"]
    assert_matches_onnxruntime(model, {"x": X})
    assert_matches_onnxruntime(model, {"x": X, "w": np.float32([5])})


def test_nodes_out_of_order():
    model = from_text(
        "g (float[2, 3] x) => (float[2, 3] y) { y = Add(a, b) b = Neg(a) a = Exp(x) }"
    )
    assert op_names(build(model)) == ["exp", "neg", "add"]
    cycle = from_text("g (float[2] x) => (float[2] y) { y = Add(x, a) a = Exp(y) }")
    assert "Add: needs 'a', which is never defined, or depends on itself" in refusal(cycle)


def test_a_tensor_has_one_definition():
    twice = from_text("g (float[2] x) => (float[2] y) { y = Neg(x) y = Exp(x) }")
    assert "more than one node gives the tensor 'y'" in refusal(twice)


@pytest.mark.parametrize("size", ["3", 2.5, -1, None])
def test_a_dimension_is_a_whole_number(size):
    with pytest.raises(optpy.Error, match="dimension 'batch' cannot be"):
        build(from_text(FLATTENS_BY_SHAPE), dims={"batch": size, "width": 2})


def test_local_functions_take_attributes_and_prefix_layer_names():
    model = from_text("""
        g (float[2, 3] x) => (float[2, 3] y) {
            [first] a = local.Block<slope = 0.5>(x)
            [second] y = local.Block(a)
        }
        <domain: "local", opset_import: ["" : 21]>
        Block <slope: float = 0.25> (in) => (out) {
            [act] out = LeakyRelu<alpha: float = @slope>(in)
        }
    """)
    np.testing.assert_equal(run(model, {"x": X})[0], np.where(X < 0, X / 8, X))
    assert {name for (name,) in layers(build(model))} == {"first/act", "second/act"}


def test_a_function_that_calls_itself():
    model = from_text("""g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["local" : 1]> F (in) => (out) { out = local.F(in) }""")
    assert "over 64 deep" in refusal(model)


BRANCHES = """
g (float[n, 3] x) => (float[n, 3] y) <int64 six = {6}> {
    size = Size(x)
    small = Equal(size, six)
    y = If(small) <then_branch = a () => (float[n, 3] t) { t = Exp(x) },
                   else_branch = b () => (float[n, 3] e) { [odd] e = Det(x) }>
}"""


def test_if_imports_only_the_branch_that_is_taken():
    assert op_names(build(from_text(BRANCHES), dims={"n": 2})) == ["exp"]
    assert "Det, in node 'odd'" in refusal(from_text(BRANCHES), dims={"n": 3})


def test_a_loop_that_never_ends_is_refused():
    model = from_text("""g (float[2] x) => (float[2] y) {
        y = Loop("", "", x) <body = b (int64 i, bool c, float[2] v) => (bool c, float[2] v) {}>
    }""")
    assert "limit of 10000 steps" in refusal(model)


def test_sequences_leave_no_trace():
    model = from_text("""g (float[2, 3] x) => (float[2, 3] y)
        <int64 last = {-1}, int64 zero = {0}> {
        columns = SplitToSequence<axis = 1, keepdims = 0>(x)
        moved = SequenceAt(columns, last)
        fewer = SequenceErase(columns)
        turned = SequenceInsert(fewer, moved, zero)
        y = ConcatFromSequence<axis = 1, new_axis = 1>(turned) }""")
    assert_matches_onnxruntime(model, {"x": X})


def test_the_graph_of_a_standard_function_reads_the_names_around_it():
    model = from_text("""g (float[2, 3] x) => (float[2, 3] y) <float two = {2.0}> {
        rows = SplitToSequence(x)
        mapped = SequenceMap<body = b (float[1, 3] r) => (float[1, 3] z) { z = Mul(r, two) }>(rows)
        y = ConcatFromSequence<axis = 0>(mapped) }""")
    np.testing.assert_equal(run(model, {"x": X})[0], 2 * X)


def test_one_message_lists_every_unsupported_operator():
    model = from_text("""
        g (float[n, n] x) => (float y) {
            [d1] a = Det(x) [d2] b = Det(x) [nz] c = NonZero(x) [own] d = local.Mystery(a)
            y = local.F(d)
        }
        <domain: "local", opset_import: ["" : 21]> F (in) => (out) { [inner] out = Unique(in) }""")
    assert refusal(model).splitlines() == [
        "<model>: error: the model has 4 unsupported operators:",
        "  Det, in node 'd1' and 1 more",
        "  NonZero of data that is not constant, in node 'nz'",
        "  local.Mystery, in node 'own'",
        "  Unique, in node 'inner'",
    ]


@pytest.mark.parametrize(
    ("operator", "inputs", "options", "message"),
    [
        ("Add", [X, X.T], {}, "Add: 'graph.add' op cannot broadcast [2, 3] with [3, 2]"),
        ("Add", [X], {}, "Add: lacks its input or attribute 'b'"),
        ("Add", [X, X], {"opset": 6}, "Add of opset 6, in node 'it'"),
        ("Relu", [X], {"opset": 999}, "the model has opset 999"),
        ("Relu", [X], {"slope": 1.0}, "Relu: has the unsupported attribute 'slope'"),
        ("Softmax", [X], {"axis": 2}, "Softmax: axis 2 is out of range for rank 2"),
        ("Softmax", [X], {"axis": "last"}, "Softmax: has a bad 'axis': it must be one int"),
        ("Pad", [X, [0] * 4], {"mode": "odd"}, "it is 'odd', but must be 'constant' or 'reflect'"),
        ("Cast", [X], {"to": 16}, "Cast: uses the unsupported element type bfloat16"),
        ("Trilu", [X[0]], {}, "Trilu: has attributes or inputs (float32[3]) that are not valid"),
        ("ConstantOfShape", [[2**19, 2**19]], {}, "the limit for one tensor is 64 GiB"),
        ("Range", [[0], [2**40], [1]], {}, "computed at import; the limit is 256 MiB"),
    ],
)
def test_a_bad_node_is_named(operator, inputs, options, message):
    assert message in refusal(one_node(operator, inputs, **options)[0])


def test_a_long_chain_needs_no_recursion():
    count = 3 * sys.getrecursionlimit()
    nodes = [helper.make_node("Abs", [f"v{n}"], [f"v{n + 1}"]) for n in range(count)]
    proto, arrays = one_node("Reshape", [X, np.array([3, 2])])
    proto.graph.input[1].name, proto.graph.node[0].input[1] = "v0", f"v{count}"
    proto.graph.node.extend(reversed(nodes))
    assert op_names(build(proto, arrays={"x0": X, "v0": arrays["x1"]})) == ["reshape"]
