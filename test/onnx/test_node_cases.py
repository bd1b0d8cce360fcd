"""A seeded part of the onnx package's node cases. test/support/node_cases.py runs them all."""

import random
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from node_cases import all_cases, how_imported, refusal_of
from onnx_models import one_node

import optpy
from optpy import onnx_backend
from optpy.translate.onnx.importers import IMPORTERS


def test_a_sample_is_right_or_refused_by_name():
    # One test, so that parallel test runs generate the cases once.
    shuffled = random.Random(0).sample(sorted(all_cases()), 240)
    backends = ["jit"] * 40 + ["interpreter"] * 200
    passed = 0
    for name, backend in zip(shuffled, backends, strict=True):
        try:
            refusal = refusal_of(all_cases()[name], backend)
        except Exception as error:
            error.add_note(f"in {name}, on the {backend}")
            raise
        assert refusal is None or re.search("unsupported|training mode|an output", refusal), name
        passed += refusal is None
    assert passed >= 0.75 * len(shuffled)


def test_the_operator_table_is_current():
    text = (Path(__file__).parents[2] / "docs" / "operators.md").read_text()
    rows = dict(re.findall(r"^\| (\w+) \| (direct|function) \|", text, re.MULTILINE))
    assert rows == {operator: how_imported(operator) for operator in rows}
    assert {operator for domain, operator in IMPORTERS if not domain} <= set(rows)


def test_the_backend_interface():
    x = np.array([[1, -2]], np.float32)
    model, _ = one_node("Relu", [x])
    assert issubclass(onnx_backend.Backend, onnx.backend.base.Backend)
    assert onnx_backend.run_model(model, [x])["y0"].tolist() == [[1, 0]]
    assert onnx_backend.run_node(model.graph.node[0], [x])[0].tolist() == [[1, 0]]
    assert onnx_backend.is_compatible(model)
    assert not onnx_backend.is_compatible(one_node("Det", [x])[0])
    with pytest.raises(optpy.Error, match="device 'CUDA' is not supported"):
        onnx_backend.prepare(model, "CUDA")


def test_a_shape_that_is_an_input_is_read_at_each_call():
    x = np.arange(6, dtype=np.float32)
    prepared = onnx_backend.prepare(one_node("Reshape", [x, np.array([2, 3])])[0])
    for shape in ([2, 3], [6, 1], [2, 3]):
        np.testing.assert_equal(
            prepared.run([x, np.array(shape)])[0], x.reshape(shape), strict=True
        )
