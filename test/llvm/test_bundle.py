"""Bundles are linked into C programs and run."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from c_models import CModel, Failure, build
from graph_programs import graph_module, interpret, sample
from random_graphs import random_graph, seeds

import optpy
from optpy.dialects import graph

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_c_program_links_two_bundles_and_gets_the_jits_result(tmp_path):
    module, inputs = optpy.load(EXAMPLES / "cnn.onnx"), dict(np.load(EXAMPLES / "cnn-input.npz"))
    module.save(tmp_path / "native.o")
    module.save(tmp_path / "portable.o", cpu="generic")
    program = Path(__file__).parent / "Inputs" / "two_models.c"
    build(tmp_path, "-std=c11", f"-I{tmp_path}", program, "native.o", "portable.o")
    image = inputs["image"].tobytes()
    done = subprocess.run(["./a.out"], cwd=tmp_path, input=image, capture_output=True, check=True)
    native, portable = np.frombuffer(done.stdout, np.float32).reshape(2, 1, -1)
    expected = optpy.compile(module, threads=1).run(inputs)["probabilities"]
    np.testing.assert_array_equal(native, expected)
    np.testing.assert_allclose(portable, expected, atol=1e-5)
    assert b"not aligned to 64 bytes" in done.stderr


@pytest.mark.parametrize("seed", seeds(3))
def test_random_graphs(tmp_path, seed):
    case = random_graph(seed)
    outputs = CModel(case.module, tmp_path, "bundle").run(*case.inputs.values())
    case.check(dict(zip(interpret(case.module, case.inputs), outputs, strict=True)), "bundle")


def test_a_saved_llvm_module_is_bundled_and_reports_a_bad_index(tmp_path):
    table, indices = sample([4, 8]), np.array([3, -4])
    module = graph_module(lambda i: graph.gather(graph.constant(table), i, 0), indices)
    optpy.Pipeline("compile").run(module)
    model = CModel(optpy.parse(optpy.emit(module)), tmp_path, "bundle")
    np.testing.assert_array_equal(model.run(indices)[0], table[indices])
    with pytest.raises(Failure, match="index is out of range for an axis of size 4"):
        model.run(indices + 1)


def test_the_header_names_the_cpu(tmp_path):
    module = graph_module(graph.relu, sample([64]))
    module.save(tmp_path / "9 lives.o", cpu="x86-64-v4")
    header = (tmp_path / "9 lives.h").read_text()
    assert "for x86-64-v4." in header
    assert re.search(r"static inline int model_9_lives_run\(", header)


def test_what_is_in_the_way_is_said(tmp_path):
    module = graph_module(graph.relu, sample([4]))
    with pytest.raises(optpy.Error, match="a bundle is three files"):
        optpy.emit(module, "bundle")
    entered = 'func.func @f(%x: tensor<1xf32> {graph.name = "entry"}) -> tensor<1xf32> {'
    with pytest.raises(optpy.Error, match="'in_entry' is taken by a parameter"):
        optpy.parse(entered + "return %x : tensor<1xf32> }").save(tmp_path / "in.o")
    optpy.Pipeline("compile{cpu=x86-64}").run(module)
    with pytest.raises(optpy.Error, match="generated for 'x86-64', not 'haswell'"):
        module.save(tmp_path / "model.o", cpu="haswell")
    with pytest.raises(optpy.Error, match="'f' is no model"):
        optpy.parse("func.func @f() { return }").save(tmp_path / "model.o")
    assert not list(tmp_path.iterdir())
