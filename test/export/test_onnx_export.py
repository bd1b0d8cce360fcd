from pathlib import Path

import numpy as np
import onnx
import pytest
from graph_programs import graph_module
from onnx_models import assert_same, from_text, interpret
from random_graphs import random_graph, seeds

import optpy
from optpy.dialects import graph
from optpy.translate.onnx import Model
from optpy.translate.onnx.export import model as writing

CNN = Path(__file__).parents[2] / "examples" / "cnn.onnx"
LEVELS = ["", "graph-optimize", "graph-lower", "graph-lower,graph-fuse-elementwise"]


def written(module):
    proto = onnx.load_from_string(optpy.emit(module, "onnx"))
    onnx.checker.check_model(proto, full_check=True)
    return proto


def in_onnxruntime(model, arrays):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = model if isinstance(model, Path) else model.SerializeToString()
    session = onnxruntime.InferenceSession(source, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, arrays), strict=True))


@pytest.fixture
def cnn():
    (input,) = Model.load(CNN).inputs
    arrays = {input.name: np.random.default_rng(0).standard_normal((1, 3, 32, 32), np.float32)}
    return Model.load(CNN).build(arrays=arrays).module, arrays


@pytest.mark.parametrize("seed", seeds(20, first=300))
def test_a_random_graph_imports_again(seed):
    sample = random_graph(seed)
    optpy.Pipeline(LEVELS[seed % len(LEVELS)]).run(sample.module)
    again = optpy.compile(Model(written(sample.module)), backend="interpreter")
    sample.check(again.run(sample.inputs), "imported again")


@pytest.mark.parametrize("seed", seeds(20, first=400))
def test_a_random_graph_runs_in_onnxruntime(seed):
    # onnxruntime has few kernels for other types, and its own ideas about NaN and -0.0.
    sample = random_graph(seed, dtypes=["f4"] * 6 + ["i8", "i4", "?"], special=False)
    for known in sample.outputs.values():
        known.loose = True
    optpy.Pipeline(LEVELS[seed % len(LEVELS)]).run(sample.module)
    sample.check(in_onnxruntime(written(sample.module), sample.inputs), "in onnxruntime")


@pytest.mark.parametrize("pipeline", LEVELS)
def test_a_model_keeps_its_results_and_interface(cnn, pipeline):
    module, arrays = cnn
    optpy.Pipeline(pipeline).run(module)
    before = str(module)
    actual, expected = in_onnxruntime(written(module), arrays), in_onnxruntime(CNN, arrays)
    assert list(actual) == list(expected)
    assert_same(actual.values(), expected.values())
    assert str(module) == before


def test_layers_keep_their_names(cnn):
    module, _ = cnn
    layers = [(node.name, node.op_type) for node in onnx.load(CNN).graph.node]
    nodes = {node.name: node.op_type for node in written(module).graph.node}
    assert {name for name, _ in layers} <= set(nodes)
    assert all(nodes[name] == kind for name, kind in layers if kind in ("Conv", "Relu"))

    optpy.Pipeline("graph-optimize").run(module)
    notes = " ".join(node.doc_string for node in written(module).graph.node)
    norms = [name for name, kind in layers if kind == "BatchNormalization"]
    assert norms and all(name in notes for name in norms)


def test_a_made_up_name_takes_no_layer_s():
    module = (
        Model(
            from_text("""g (float[2] x) => (float[2] a_output) {
            [a] t = Mean(x, x)
            [a_1] a_output = Exp(t) }""")
        )
        .build()
        .module
    )
    nodes = [(node.name, node.op_type) for node in written(module).graph.node]
    assert nodes == [("a", "Add"), ("a_2", "Div"), ("a_1", "Exp")]


def test_outputs_that_are_inputs_constants_or_each_other():
    proto = from_text("""g (float[2] x, float[1] unused)
        => (float[2] x, float[2] same, float[2] w, float[2] y, float[2] z) <float[2] w = {1, 2}> {
            same = Identity(x)  y = Neg(x)  z = Identity(y) }""")
    arrays = {"x": np.float32([3, 4]), "unused": np.float32([0])}
    outputs = in_onnxruntime(written(Model(proto).build().module), arrays)
    assert {name: array.tolist() for name, array in outputs.items()} == {
        "x": [3, 4], "same": [3, 4], "w": [1, 2], "y": [-3, -4], "z": [-3, -4],
    }  # fmt: skip


@pytest.mark.parametrize(
    ("build", "operands", "expected"),
    [
        (graph.rem, np.int32([[7, -7, 7], [2, 2, -2]]), [1, -1, 1]),
        (graph.shift_left, np.uint32([[1, 1], [31, 32]]), [2**31, 0]),
        (graph.shift_right, np.int32([[-8, -8, 8], [1, 32, -1]]), [-4, -1, 0]),
        (lambda x: graph.reduce(x, [0], "max"), np.int16([[]]), [-(2**15)]),
    ],
)
def test_what_the_opset_forbids_or_leaves_open_is_spelt_out(build, operands, expected):
    proto = written(graph_module(lambda *values: [build(*values)], *operands))
    assert "Mod" not in [node.op_type for node in proto.graph.node]  # fmod=1 is for floats
    arrays = {f"arg{n}": operand for n, operand in enumerate(operands)}
    assert in_onnxruntime(proto, arrays)["result0"].tolist() == expected


def test_a_splat_stays_small():
    proto = from_text("""g () => (float[4096, 4096] y) <int64[2] shape = {4096, 4096}> {
        y = ConstantOfShape <value = float[1] {7}> (shape) }""")
    module = Model(proto).build().module
    optpy.Pipeline("graph-optimize").run(module)
    assert [type(op) for op in optpy.walk(module.operation, graph.Node)] == [graph.Constant]
    assert written(module).ByteSize() < 1000


@pytest.mark.parametrize("asked", [True, False])
def test_weights_go_beside_the_model_if_asked_or_too_large(cnn, tmp_path, monkeypatch, asked):
    module, arrays = cnn
    whole, path = len(optpy.emit(module, "onnx")), tmp_path / "a b.v2.onnx"
    if not asked:
        monkeypatch.setattr(writing, "MAXIMUM_PROTOBUF", whole - 1)
    module.save(path, external_data=asked)
    assert sorted(file.name for file in tmp_path.iterdir()) == [path.name, f"{path.name}.data"]
    assert path.stat().st_size < whole / 2
    onnx.checker.check_model(path, full_check=True)
    expected = interpret(module, arrays)
    assert_same(in_onnxruntime(path, arrays).values(), expected)
    assert_same(interpret(optpy.load(path), arrays), expected)
