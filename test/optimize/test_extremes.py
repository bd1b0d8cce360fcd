"""Rules keep results where a careless regrouping would leave the range of the element type."""

import numpy as np
import pytest
from graph_programs import graph_module, interpret, named, sample

import optpy
from optpy.dialects import graph
from optpy.dialects.graph import constant_like


def assert_kept(pipeline, build, *arrays):
    module, inputs = graph_module(build, *arrays), named(*arrays)
    (expected,) = interpret(module, inputs).values()
    optpy.Pipeline(pipeline).run(module)
    (actual,) = interpret(module, inputs).values()
    assert np.isfinite(expected).all()
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, 16 * np.finfo(expected.dtype).eps)


def positive(shape, size, dtype):
    return (size * np.random.default_rng(0).uniform(0.5, 1, shape)).astype(dtype)


SMALL = [(np.float16, 2e4, 1e-3, 1e-4), (np.float32, 1e25, 1e-15, 1e-30)]


@pytest.mark.parametrize("dtype, input, weight, scale", SMALL)
@pytest.mark.parametrize("layer", ["matmul", "conv"])
@pytest.mark.parametrize("side", ["before", "after"])
def test_a_scale_does_not_make_weights_underflow(side, layer, dtype, input, weight, scale):
    """Only the first channel is scaled down, and only its inputs are large."""
    weights, scales = np.diag([weight, 1, 1]), np.array([scale, 1, 2])
    x = (positive((3, 3), 1, float) * [input, 1, 1]).astype(dtype)
    if layer == "conv":
        x, scales = x[:, :, None], scales[:, None]

    def apply(x):
        if layer == "matmul":
            return graph.matmul(x, constant_like(x, weights))
        return graph.conv(x, constant_like(x, weights[:, :, None]), None, [1], [1], [0], [0])

    def build(x):
        factor = constant_like(x, scales)
        return apply(graph.mul(x, factor)) if side == "before" else graph.mul(apply(x), factor)

    assert_kept("graph-optimize", build, x)


def test_a_few_weights_that_underflow_beside_large_ones_are_folded():
    def build(x):
        product = graph.matmul(x, constant_like(x, [[1, 1e-4], [1e-4, 1]]))
        return graph.mul(product, constant_like(x, [0.01, 0.02]))

    module = graph_module(build, sample((2, 2), np.float16))
    optpy.Pipeline("graph-fold-batchnorm").run(module)
    assert not optpy.walk(module.operation, graph.Mul)


def test_a_product_is_not_scaled_before_a_large_shift_is_taken_off():
    def build(x):
        centred = graph.sub(graph.matmul(x, constant_like(x, [[1]])), constant_like(x, 600))
        return graph.mul(centred, constant_like(x, 100))

    assert_kept("graph-optimize", build, np.array([[700]], np.float16))


def attention(query, key, value, between=lambda scores: scores):
    scores = between(graph.matmul(query, graph.matrix_transpose(key)))
    return graph.matmul(graph.softmax(scores, 1), value)


def test_attention_scales_huge_operands_first():
    def build(query, key, value):
        tiny = constant_like(query, 1e-20)
        return attention(graph.mul(query, tiny), graph.mul(key, tiny), value)

    huge = positive((3, 4), 1e20, np.float32)
    assert_kept("graph-optimize", build, huge, huge, positive((3, 2), 1, np.float32))


def test_attention_does_not_scale_a_mask_by_infinity():
    def build(query, value, mask):
        def between(scores):
            return graph.div(graph.add(scores, mask), constant_like(mask, 1e-5))

        return attention(query, query, value, between)

    query, value = np.eye(2, dtype=np.float16) / 64, positive((2, 2), 1, np.float16)
    assert_kept("graph-optimize", build, query, value, np.zeros((2, 2), np.float16))


def test_rows_of_no_columns_may_be_regrouped_into_any_number():
    def build(x, weights):
        return graph.reshape(graph.matmul(graph.reshape(graph.neg(x), [6, 2]), weights), [5, 0])

    assert_kept("graph-sink-layout", build, sample(12), sample((2, 0)))


def test_an_epsilon_of_higher_rank_still_shapes_an_expanded_layer_norm():
    def build(x, gain):
        mean = graph.reduce(x, [1], "mean")
        centred = graph.sub(x, mean)
        variance = graph.reduce(graph.mul(centred, centred), [1], "mean")
        factor = graph.div(gain, graph.sqrt(graph.add(variance, constant_like(x, [[[1e-5]]]))))
        shift = graph.sub(constant_like(x, 9), graph.mul(mean, factor))
        return graph.add(graph.mul(x, factor), shift)

    assert_kept("graph-recognize-layers", build, sample((2, 4)), positive(4, 1, np.float32))
