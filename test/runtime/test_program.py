"""`optpy.compile`, and what a program promises its callers."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from graph_programs import assert_same, graph_module, interpret, named, sample
from onnx import parser

import optpy
from optpy.dialects import graph
from optpy.passes import target
from optpy.runtime import threads
from optpy.runtime.interpreter import Interpreter
from optpy.translate.onnx import Model

BACKENDS = ["jit", "interpreter"]
X = sample((3, 4))


@pytest.fixture(scope="module", params=BACKENDS)
def program(request):
    def build(x):
        return [graph.neg(x), x, graph.constant(np.arange(20))]

    return optpy.compile(graph_module(build, X), backend=request.param)


def test_arrays_in_any_layout(program):
    read_only = X.copy()
    read_only.flags.writeable = False
    unaligned = np.frombuffer(b"." + X.tobytes(), np.float32, offset=1).reshape(3, 4)
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    for x in (read_only, unaligned, strided, np.asfortranarray(X), X.astype(">f4"), X.tolist()):
        np.testing.assert_array_equal(program.run({"arg0": x})["result0"], -X)


def test_outputs_belong_to_the_caller(program):
    x = X.copy()
    first = program.run(named(x))
    first["result2"][:] = 0
    x += 1
    second = program.run(named(x))
    np.testing.assert_array_equal(first["result0"], -X)
    np.testing.assert_array_equal(first["result1"], X)
    np.testing.assert_array_equal(second["result2"], np.arange(20))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "input 'arg0' is missing"),
        ({"arg": X}, "there is no input 'arg'; did you mean 'arg0'?"),
        ({"arg0": X, "more": X}, "there is no input 'more'"),
        ({"arg0": X.T}, r"must be float32\[3, 4\], but has shape \[4, 3\]"),
        ({"arg0": X.astype(np.float64)}, "must be float32, but is float64"),
        ({"arg0": [[1], [2, 3]]}, "is not an array of float32"),
        ([X], "inputs must be a dict of arrays, not a list"),
    ],
)
def test_wrong_inputs(program, inputs, message):
    with pytest.raises(optpy.Error, match=message):
        program.run(inputs)


def test_the_module_is_left_alone():
    module = graph_module(graph.exp, X)
    before = str(module)
    optpy.compile(module)
    assert str(module) == before


def layers(x):
    for _ in range(3):
        x = graph.tanh(graph.matmul(x, graph.transpose(x, [1, 0])))
        x = graph.sub(x, graph.reduce(x, [0], "mean"))
    return x


@pytest.fixture(scope="module")
def team():
    """A program with more threads than there are cores, its inputs, and one thread's outputs."""
    inputs = [named(sample((130, 130), seed=seed)) for seed in range(4)]
    module = graph_module(layers, inputs[0]["arg0"])
    optpy.Pipeline("compile").run(module)
    alone = optpy.compile(module, threads=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "usable_cores", lambda: 5)
        return optpy.compile(module), inputs, [alone.run(x)["result0"] for x in inputs]


def agrees(team, call):
    program, inputs, expected = team
    return np.array_equal(program.run(inputs[call % 4])["result0"], expected[call % 4])


def test_threads_change_no_bit_even_with_several_callers(team):
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda call: agrees(team, call), range(200)))
    assert any(thread.name == "optpy-helper-4" for thread in threading.enumerate())


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_runs_and_compiles(team):
    assert agrees(team, 0)
    if not (child := os.fork()):
        try:
            again = optpy.compile(graph_module(graph.neg, X)).run(named(X))["result0"]
            os._exit(0 if agrees(team, 1) and np.array_equal(again, -X) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_a_small_model_wakes_no_thread(monkeypatch):
    monkeypatch.setattr(threads, "wake", lambda *_: pytest.fail("woke a helper"))
    x = sample((32, 32))
    optpy.compile(graph_module(layers, x), threads=2).run(named(x))


class Compilations(optpy.Instrument):
    count = 0

    def start(self, run):
        self.count += 1


def test_one_compilation_for_each_shape_and_each_value_that_gives_a_shape():
    text = """<ir_version: 8, opset_import: ["": 17]>
    g (float[n, 4] x, int64[2] shape) => (float[a, b] y) { y = Reshape(x, shape) }"""
    counter = Compilations()
    program = optpy.compile(Model(parser.parse_model(text)), instruments=[counter])
    assert [port.shape for port in program.inputs] == [(-1, 4), (2,)]
    for rows, shape in [(3, [2, -1]), (3, [-1, 2]), (2, [2, -1])] * 2:
        y = program.run({"x": X[:rows], "shape": shape})["y"]
        np.testing.assert_array_equal(y, X[:rows].reshape(shape))
    assert counter.count == 3


def test_code_for_another_cpu_is_refused_before_it_runs(monkeypatch):
    module = graph_module(graph.neg, X)
    optpy.Pipeline("compile{cpu=x86-64-v4}").run(module)
    monkeypatch.setattr(target, "host_has", lambda feature: feature != "avx512f")
    with pytest.raises(optpy.Error, match="the CPU 'x86-64-v4', but this one lacks avx512f"):
        optpy.compile(module)


CALLS = """
!t = tensor<3x4xf32>
func.func private @square(%x: !t) -> !t {
  %0 = "graph.mul"(%x, %x) : (!t, !t) -> !t loc("square")
  return %0 : !t
}
func.func @main(%x: !t) -> !t {
  %0 = call @square(%x) : (!t) -> !t
  %1 = call @square(%0) : (!t) -> !t
  return %1 : !t
}"""


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("entry", "power"), [(None, 4), ("square", 2)])
def test_calls(backend, entry, power):
    outputs = optpy.compile(optpy.parse(CALLS), backend=backend, entry=entry).run(named(X))
    np.testing.assert_allclose(outputs["result0"], X**power, rtol=1e-6)


@pytest.mark.parametrize("pipeline", ["", "inline,irgen-instructions,low-optimize"])
def test_the_interpreter_shows_each_layer(pipeline):
    module, seen = optpy.parse(CALLS), []
    optpy.Pipeline(pipeline).run(module)
    Interpreter(module).run(named(X), lambda op, values: seen.append((op, values[0].copy())))
    assert all('"square"' in str(op.location) for op, _ in seen)
    np.testing.assert_allclose([value for _, value in seen], [X**2, X**4], rtol=1e-6)


def test_a_chain_longer_than_the_recursion_limit_and_than_one_entry_function():
    def build(x):
        for _ in range(600):
            x = graph.neg(graph.transpose(x, [1, 0]))
        return x

    module = graph_module(build, X)
    expected = interpret(module, named(X))
    optpy.Pipeline("irgen").run(module, verify_each=False)
    program = optpy.compile(module, profile=True)
    assert_same(program.run(named(X)), expected)
    assert len(program.profile(named(X), runs=1)) == 1200


@pytest.mark.parametrize(("quota", "cores"), [("max 100000", 8), ("150000 100000", 2)])
def test_threads_are_limited_by_affinity_and_by_a_containers_quota(
    quota, cores, tmp_path, monkeypatch
):
    (tmp_path / "cpu.max").write_text(f"{quota}\n")
    monkeypatch.setattr(threads, "_CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    assert [threads.thread_count(wanted) for wanted in (None, 1, 64)] == [cores, 1, cores]
