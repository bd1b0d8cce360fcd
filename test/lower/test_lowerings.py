"""Each lowering computes what its node's NumPy meaning does."""

import numpy as np
import pytest
from onnx_models import assert_same, interpret

import optpy
from optpy.arrays import tensor_type
from optpy.dialects import graph
from optpy.passes.lower import LOWERINGS
from optpy.upstream import func

WINDOW = {"strides": [2, 3], "dilations": [2, 1], "low": [1, -1], "high": [-2, 1], "groups": 2}
SCALED_AND_TRANSPOSED = {"alpha": 0.5, "beta": 2.0, "transpose_lhs": True, "transpose_rhs": True}
CASES = [
    (graph.Gemm, [(3, 2), (4, 3), (2, 1)], SCALED_AND_TRANSPOSED),
    (graph.BatchNorm, [(2, 3, 4), *[(3,)] * 4], {"epsilon": 0.1}),
    (graph.LayerNorm, [(2, 3, 4), (3, 4), (3, 4)], {"axis": 1}),
    (graph.Softmax, [(2, 3, 4)], {"axis": 1}),
    (graph.Gelu, [(40,)], {}),
    (graph.Gelu, [(40,)], {"approximate": "tanh"}),
    (graph.Attention, [(2, 3, 4, 5), (2, 1, 6, 5), (2, 1, 6, 7), (2, 1, 1, 6)], {"scale": 0.4}),
    (graph.ConvTranspose, [(2, 4, 3, 5), (4, 3, 3, 2), (6,)], WINDOW),
]


def module_of(kind, arrays, attributes):
    module = optpy.Module.create()
    with module.building():

        @func.func(*(tensor_type(array.shape, array.dtype) for array in arrays))
        def main(*operands):
            return kind(*operands, **attributes).results[0]

    return module


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(("kind", "shapes", "attributes"), CASES)
def test_a_lowering_keeps_the_result(kind, shapes, attributes, dtype):
    random = np.random.default_rng(0)
    arrays = [random.standard_normal(shape).astype(dtype) for shape in shapes]
    if kind is graph.BatchNorm:
        arrays[-1] = np.abs(arrays[-1])
    module = module_of(kind, arrays, attributes)
    expected = optpy.walk(module.operation, kind)[0].compute(arrays)
    optpy.Pipeline("builtin.module(graph-lower)").run(module)
    assert not optpy.walk(module.operation, graph.HighLevel)
    named = {f"arg{index}": array for index, array in enumerate(arrays)}
    assert_same(interpret(module, named), expected, tolerance=4 * np.finfo(dtype).eps)


def test_every_high_level_node_has_a_case():
    ours = {name for name in LOWERINGS if name.startswith("graph.")}
    assert ours == {kind.OPERATION_NAME for kind, _, _ in CASES}


def test_a_node_with_no_lowering_is_an_error():
    class Opaque(graph.HighLevel, dialect=optpy.Dialect("unlowered", "For a test."), name="opaque"):
        input: optpy.Value

        def infer(self):
            return self.input.type

    module = module_of(Opaque, [np.zeros(2)], {})
    with pytest.raises(optpy.Error, match=r"'unlowered\.opaque' has no lowering"):
        optpy.Pipeline("builtin.module(graph-lower)").run(module)
