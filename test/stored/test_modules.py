"""Modules that a release saved still open and give the same results.

Inputs/N-LEVEL.* is one model at format version N, with every op of that version among the levels.
The files are never made again: a change that breaks one needs a migration.
"""

from pathlib import Path

import numpy as np
import pytest

import optpy

SAMPLES = Path(__file__).parent / "Inputs"


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        ("1-graph.mlir", "interpreter"),
        ("1-tuned.mlirbc", "interpreter"),
        ("1-tuned.mlirbc", "jit"),
        ("1-low.mlirbc", "interpreter"),
        ("1-loops.mlirbc", "jit"),
    ],
)
def test_a_saved_module_gives_its_saved_results(name, backend):
    inputs, expected = (dict(np.load(SAMPLES / f"{side}.npz")) for side in ("inputs", "outputs"))
    outputs = optpy.compile(SAMPLES / name, backend=backend).run(inputs)
    assert list(outputs) == list(expected)
    for key, array in expected.items():
        np.testing.assert_allclose(outputs[key], array, rtol=1e-4, atol=1e-5)


def test_a_module_from_a_later_release_is_refused():
    text = (SAMPLES / "1-graph.mlir").read_text().replace("model_version = 1", "model_version = 99")
    with pytest.raises(optpy.Error, match="newer"):
        optpy.parse(text)
