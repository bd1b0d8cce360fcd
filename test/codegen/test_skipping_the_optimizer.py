import numpy as np
import pytest
from tuned_graphs import Layers, module_of, results

import optpy
from optpy.dialects import graph

SKIP = "optpy.skip_llvm_optimizer"


def distinct_convs(count, tail=lambda x: x):
    layers = Layers(0)
    image = layers.array(1, 64, 16, 16)

    def build(x):
        for number in range(count):
            x = layers.conv(graph.mul(x, graph.constant(np.float32(0.04))), 64 + 8 * number, [3, 3])
        return tail(x)

    return module_of(build, image), image


def skips(module, codegen="codegen"):
    optpy.Pipeline(f"graph-optimize,graph-tune,irgen,low-optimize,{codegen}").run(module)
    return SKIP in module.operation.attributes


def test_much_tuned_code_skips_it_and_is_still_right():
    module, image = distinct_convs(10)
    (expected,) = results(module, [image], backend="interpreter")
    assert not skips(module.clone(), "codegen-kernels{always-optimize}")
    assert skips(module)
    (actual,) = results(module, [image], threads=2)
    np.testing.assert_allclose(actual, expected, atol=1e-4 * np.abs(expected).max())


def in_double_precision(x):
    return graph.tanh(graph.broadcast(graph.as_dtype(x, np.float64), [64, 136, 16, 16]))


@pytest.mark.parametrize(
    ("count", "tail"),
    [(1, lambda x: x), (10, in_double_precision)],
    ids=["little code", "plain loops"],
)
def test_other_models_keep_it(count, tail):
    assert not skips(distinct_convs(count, tail)[0])
