"""C source is built with a strict compiler, run, and compared with the NumPy meaning."""

import re
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from c_models import CModel, Failure, build
from graph_programs import assert_same, graph_module, interpret, named, sample
from onnx import helper, numpy_helper
from random_graphs import random_graph, seeds

import optpy
from optpy.arrays import element_type
from optpy.dialects import graph
from optpy.passes.low.plan import memory_plan
from optpy.translate.c import functions, reserved
from optpy.translate.onnx import Model

EXAMPLES = Path(__file__).parents[2] / "examples"
STAGES = ["", "graph-lower", "graph-optimize,irgen,low-optimize", "graph-tune,irgen"]


def example(pipeline=""):
    module = optpy.load(EXAMPLES / "cnn.onnx")
    optpy.Pipeline(pipeline).run(module)
    return module


def check(folder, build_graph, *arrays, **options):
    module = graph_module(build_graph, *arrays)
    expected = interpret(module, named(*arrays))
    model = CModel(module, folder, **options)
    outputs = model.run(*arrays)
    assert_same(dict(zip(expected, outputs, strict=True)), expected)
    return outputs, list(expected.values())


def entry_of(source):
    return re.search(r"(?ms)^int \w+_run\([^;{]*\{.*?^\}", source)[0]


@pytest.mark.parametrize("pipeline", STAGES)
def test_the_example_matches_onnxruntime_at_each_level(tmp_path, pipeline):
    inputs = dict(np.load(EXAMPLES / "cnn-input.npz"))
    (expected,) = onnxruntime.InferenceSession(EXAMPLES / "cnn.onnx").run(None, inputs)
    (result,) = CModel(example(pipeline), tmp_path).run(inputs["image"])
    np.testing.assert_allclose(result, expected, atol=1e-5)


@pytest.mark.parametrize("seed", seeds(8))
def test_random_graphs(tmp_path, seed):
    case = random_graph(seed, steps=20)
    names = list(interpret(case.module, case.inputs))
    optpy.Pipeline(STAGES[seed % len(STAGES)]).run(module := case.module.clone())
    outputs = CModel(module, tmp_path).run(*case.inputs.values())
    case.check(dict(zip(names, outputs, strict=True)), "C")


@pytest.mark.parametrize("pipeline", ["", "graph-lower"])
def test_the_entry_has_one_call_for_each_node_under_its_layer(pipeline):
    module = example(pipeline)
    nodes = [op for op in optpy.walk(module.operation, graph.Node) if op.name != "graph.constant"]
    entry = entry_of(optpy.emit(module, "c"))
    calls = re.findall(r"/\* (.*) \*/\n(?:.* = .*\n)*    ([a-z_]+)_\d", entry)
    assert calls == [(op.location.name_str, op.name.removeprefix("graph.")) for op in nodes]
    assert len(re.findall(r"(?m)^    \w+\(", entry)) == len(nodes)


def test_low_level_code_uses_the_planned_offsets():
    module = example("irgen,low-optimize")
    for number, alloc in enumerate(optpy.walk(module.operation, "low.alloc")):
        alloc.arena_offset = number << 20
    planned = {buffer.offset for buffer in memory_plan(module.body.operations[0]).buffers}
    offsets = re.findall(r"memory \+ (\d+)", entry_of(optpy.emit(module, "c")))
    assert set(map(int, offsets)) == planned


def test_nothing_is_allocated_and_the_module_stays_as_it_is():
    module = example("irgen")
    before = str(module)
    source = optpy.emit(module, "c")
    assert "alloc" not in source
    assert str(module) == before
    assert optpy.emit(module, "c") == source


def edge_values(dtype):
    if np.dtype(dtype).kind == "f":
        info = np.finfo(dtype)
        special = [np.inf, -np.inf, np.nan, -0.0, info.max, info.min, info.smallest_subnormal]
        return np.array([*special, 0, 1, -1, 0.1, 2.5, -7], dtype)
    if dtype is bool:
        return np.array([False, True])
    info = np.iinfo(dtype)
    return np.array([info.min, info.max, info.max // 2, 0, 1, 3, info.min and -1], dtype)


DTYPES = [bool, *(f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)), "f2", "f4", "f8"]


@pytest.mark.parametrize("weights", ["embed", "file"])
def test_constants_of_every_type_keep_their_bits(tmp_path, weights):
    arrays = [np.tile(edge_values(dtype), 3) for dtype in DTYPES] + [np.zeros((0, 2), np.float32)]
    module = graph_module(lambda: [graph.constant(array) for array in arrays])
    outputs = CModel(module, tmp_path, weights=weights).run()
    assert [x.tobytes() for x in outputs] == [x.tobytes() for x in arrays]


def test_arithmetic_at_the_edges_of_every_type_is_defined(tmp_path, capfd):
    """Any overflow or bad shift in the C would show in the sanitiser's report."""
    arrays = [edge_values(dtype) for dtype in DTYPES]

    def everything(*values):
        results = []
        for x, array in zip(values, arrays, strict=True):
            y, kind = graph.reshape(x, [array.size, 1]), array.dtype.kind
            binary = [graph.Equal]
            binary += [graph.And, graph.Or, graph.Xor] * (kind != "f")
            binary += [graph.ShiftLeft, graph.ShiftRight] * (kind in "iu")
            binary += [graph.Add, graph.Sub, graph.Mul, graph.Div, graph.Rem] * (kind != "b")
            binary += [graph.Max, graph.Min, graph.Less] * (kind != "b")
            results += [op(x, y).result for op in binary] + [graph.Equal(x, x).result]
            results += [op(x).result for op in (graph.Abs, graph.Neg) if kind != "b"]
        return results

    with np.errstate(all="ignore"):
        check(tmp_path, everything, *arrays, flags=["-fsanitize=undefined"])
    assert "runtime error" not in capfd.readouterr().err


def test_unsigned_totals_stay_unsigned(tmp_path):
    """GCC 12's vectoriser gets the minimum wrong if they pass through `int8_t`."""
    x = np.uint8([[200, 4], [3, 255], [130, 1], [9, 7]])
    check(tmp_path, lambda x: graph.reduce(x, [0], "min"), x, flags=["-O3"])


def test_fast_math_changes_no_result(tmp_path):
    def build(x):
        shares = graph.softmax(x, 1)
        return [graph.exp(x), graph.select(graph.equal(shares, shares), shares, graph.exp(x))]

    # These are the parts of -ffast-math that do not change the modes of the whole process.
    flags = ["-O3", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"]
    x = np.float32([[-3.3, 0.4, 7.7], [-np.inf] * 3])
    check(tmp_path, build, x, flags=[*flags, "-ffinite-math-only"])


def test_every_float16_converts_as_in_numpy(tmp_path):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        exact = halves.astype(np.float32)
        ties = (exact[:-1] + exact[1:]) / 2
        singles = np.concatenate([exact, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
        singles = np.append(singles, np.float32([65519.9, 65520, 1e30]))
        outputs, expected = check(
            tmp_path,
            lambda a, b: [
                graph.cast(a, element_type(np.float32)),
                graph.cast(b, element_type(np.float16)),
            ],
            halves,
            singles,
        )
    for result, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_array_equal(result, wanted)


HOSTILE_NAMES = [
    *(
        "a.b",
        "a_b",
        "A_B",
        "a_b_1",
        "int",
        "return",
        "NAN",
        "expf",
        "weights",
        "arena",
        "1st",
        "层",
    ),
    *(
        "*/ #error out /*",
        "/* in",
        "ends*",
        "??/",
        "back\\",
        "line\n#error",
        '"',
        "\u202e",
        "x" * 5000,
    ),
]


def test_no_name_can_break_the_source(tmp_path):
    """Each is the name of a layer, of a weight's layer, of an output and of a checked index."""
    nodes, last = [], "in*/put"
    for name in HOSTILE_NAMES:
        nodes.append(helper.make_node("Gather", [last, "float"], [f"{name}!"], name))
        nodes.append(helper.make_node("Add", [f"{name}!", "step"], [name], f"{name}+"))
        last = name
    inputs = [("in*/put", 1, [3]), ("float", 7, [3])]
    proto = helper.make_graph(
        nodes,
        "names",
        [helper.make_tensor_value_info(*declared) for declared in inputs],
        [helper.make_tensor_value_info(name, 1, [3]) for name in HOSTILE_NAMES],
        [numpy_helper.from_array(np.float32([1, 2, 3]), "step")],
    )
    module = Model(helper.make_model(proto)).build().module
    model = CModel(module, tmp_path)
    outputs = model.run(np.zeros(3, np.float32), np.arange(3))
    assert [x[0] for x in outputs] == list(range(1, len(HOSTILE_NAMES) + 1))
    assert "/* 层 */" in model.file.read_text(encoding="utf-8")
    with pytest.raises(Failure, match=r"index is out of range .* size 3, in layer 'a\.b'"):
        model.run(np.zeros(3, np.float32), np.array([0, 3, 0]))


@pytest.mark.parametrize(
    ("file", "header", "prefix"),
    [
        ("math.c", "math.model.h", "math"),
        ("Features.c", "Features.model.h", "Features"),
        ("int.c", "int.h", "int"),
        ("stdint.o", "stdint.model.h", "stdint"),
        ("gai.o", "gai.h", "model_gai"),
    ],
)
def test_no_output_name_collides_with_the_c_library(tmp_path, file, header, prefix):
    graph_module(graph.sqrt, sample([2])).save(tmp_path / file)
    includes = f'#include <math.h>\n#include <netdb.h>\n#include "{header}"\n'
    main = f"int main(void) {{ return isnan(NAN) && *{prefix}_error(0) && &{prefix}_run == 0; }}\n"
    (tmp_path / "main.c").write_text(includes + main)
    build(tmp_path, "-I.", "-D_GNU_SOURCE", "-Wno-address", "main.c", file)


def test_every_header_that_the_library_includes_is_known(tmp_path):
    names = ["math", "stdbool", "stddef", "stdint", "stdio", "stdlib", "string", "time", "unistd"]
    (tmp_path / "all.c").write_text("".join(f"#include <{name}.h>\n" for name in names))
    build(tmp_path, "-D_GNU_SOURCE", "-M", "-MF", "all.d", "all.c")
    included = re.findall(r"/include/([^/\s]+)\.h", (tmp_path / "all.d").read_text())
    assert set(names) < set(included) <= reserved.HEADERS


def test_outputs_that_no_node_writes_are_copied(tmp_path):
    def returns(x, unused):
        y = graph.relu(x)
        return [x, y, y, graph.constant(np.float32([1, 2]))]

    check(tmp_path, returns, sample([5]), sample([2]))


def test_a_long_model_is_cut_into_parts(tmp_path, monkeypatch):
    def chain(x):
        first = last = graph.relu(x)
        for _ in range(10):
            last = graph.softmax(graph.add(last, first), 0)
        return [last, last]

    monkeypatch.setattr(functions, "_MOST_CALLS", 4)
    check(tmp_path, chain, sample([5]))


CALLS = """
func.func private @twice(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "graph.add"(%x, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = call @twice(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %z = call @twice(%y) : (tensor<2xf32>) -> tensor<2xf32>
  return %z : tensor<2xf32>
}
"""


@pytest.mark.parametrize("format", ["c", "bundle"])
@pytest.mark.parametrize(("entry", "factor"), [(None, 4), ("twice", 2)])
def test_calls_are_followed_from_the_chosen_entry(tmp_path, format, entry, factor):
    model = CModel(optpy.parse(CALLS), tmp_path, format, entry=entry)
    assert model.run(np.float32([1, 2]))[0].tolist() == [factor, 2 * factor]


def test_large_weights_go_to_a_file_that_the_code_recognises(tmp_path):
    x, weight = sample([1, 600]), sample([600, 500])
    module = graph_module(lambda x: graph.matmul(x, graph.constant(weight)), x)
    model = CModel(module, tmp_path)
    assert model.file.stat().st_size < 5000
    np.testing.assert_allclose(model.run(x)[0], x @ weight, atol=1e-3)
    other = graph_module(lambda x: graph.matmul(x, graph.constant(weight + 1)), x)
    model.weights[:] = CModel(other, tmp_path).weights
    with pytest.raises(Failure, match="not this model's weights"):
        model.run(x)
    with pytest.raises(optpy.Error, match="name the output with -o"):
        optpy.emit(module, "c")


def test_without_a_file_name_the_source_stands_alone(tmp_path):
    (tmp_path / "alone.c").write_text(optpy.emit(optpy.parse(CALLS), "c", prefix="net"))
    build(tmp_path, "-O2", "-Wextra", "-c", "alone.c")
    assert b"net_run" in (tmp_path / "alone.o").read_bytes()


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("model.h", {}, "is written beside the output"),
        ('a"b.c', {}, "cannot include a header of this name"),
        ("model.c", {"prefix": "1x"}, "is no C name"),
        ("model.c", {"entry": "mian"}, "no function 'mian'"),
    ],
)
def test_a_refusal_leaves_no_file(tmp_path, file, options, message):
    with pytest.raises(optpy.Error, match=message):
        optpy.parse(CALLS).save(tmp_path / file, "c", **options)
    assert not list(tmp_path.iterdir())


def test_loop_code_is_refused_with_the_reason():
    with pytest.raises(optpy.Error, match="C is written from a graph or from low instructions"):
        optpy.emit(example("irgen,codegen"), "c")
