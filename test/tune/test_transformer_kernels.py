import numpy as np
import pytest
from tuned_graphs import CPUS, Layers, check_tuned

from optpy.arrays import shape_of
from optpy.dialects import graph

CASES = [(seed, CPUS[seed % len(CPUS)]) for seed in range(9)]


@pytest.mark.parametrize(("seed", "cpu"), CASES)
def test_attention_reads_its_heads_in_place(seed, cpu):
    layers = Layers(seed)
    batch, heads, length, depth = *layers.numbers(2, 1, 3), *layers.numbers(2, 16, 45)
    mask_shape = [None, (batch, 1, 1, length), (length, length)][seed // 3]
    arrays = [layers.array(batch, length, 3 * heads * depth)]
    if mask_shape:
        arrays.append(np.where(layers.array(*mask_shape) > 1, -np.inf, layers.array(*mask_shape)))

    def build(packed, mask=None):
        size = heads * depth
        parts = [graph.sliced(packed, {2: range(n * size, (n + 1) * size)}) for n in range(3)]
        split = [graph.reshape(part, [batch, length, heads, depth]) for part in parts]
        query, key, value = (graph.transpose(part, [0, 2, 1, 3]) for part in split)
        return graph.transpose(graph.attention(query, key, value, mask, 0.3), [0, 2, 1, 3])

    turned = ["transpose"] if seed // 3 == 2 else []
    assert check_tuned(build, arrays, cpu, ["graph-tile-transposes"]) == [
        *turned,
        "strided_attention",
    ]


@pytest.mark.parametrize("queries", [1, 3, 20])
def test_attention_with_shared_keys_and_a_row_that_is_masked_whole(queries):
    layers = Layers(queries)
    arrays = [layers.array(2, 3, queries, 9), layers.array(2, 1, 37, 9), layers.array(37, 5)]
    mask = np.zeros((2, 1, queries, 37), np.float32)
    mask[0, 0, -1] = -np.inf
    ops = check_tuned(lambda *x: graph.attention(*x, graph.constant(mask)), arrays, "x86-64-v3")
    assert ("strided_attention" in ops) == (queries >= 8)


@pytest.mark.parametrize("seed", range(15))
def test_products_of_computed_matrices(seed):
    layers = Layers(seed)
    height, depth, width = (layers.number(1, layers.random.choice([3, 40, 130])) for _ in range(3))
    arrays = [layers.array(2, 1, height, depth), layers.array(3, depth, width)]
    turned = layers.numbers(2, 0, 1)
    arrays = [
        array.mT.copy() if turn else array for array, turn in zip(arrays, turned, strict=True)
    ]

    def build(*inputs):
        sides = [graph.matrix_transpose(x) if t else x for x, t in zip(inputs, turned, strict=True)]
        return layers.activation(graph.matmul(*sides))

    ops = check_tuned(build, arrays, CPUS[seed % len(CPUS)])
    assert "strided_matmul" in ops and "transpose" not in ops


def test_a_reversed_slice_is_a_view_and_a_reshaped_transpose_is_not():
    def build(x):
        square = graph.sliced(x, {0: range(11, -1, -2), 1: range(1, 9)})
        return graph.matmul(square, graph.reshape(graph.matrix_transpose(x), [8, 15]))

    ops = check_tuned(build, [Layers(0).array(12, 10)], "x86-64-v3")
    assert ops == ["tiled_transpose", "strided_matmul"]


def test_a_product_does_not_overwrite_a_residual_that_it_also_reads():
    def build(x):
        y = graph.neg(x)
        return graph.neg(graph.softmax(graph.add(graph.matmul(y, y), y), 1))

    check_tuned(build, [Layers(0).array(50, 50)], "x86-64-v3")


@pytest.mark.parametrize("width", [2, 5, 8, 31, 32, 77, 384])
def test_layer_norm_and_softmax(width):
    layers = Layers(width)
    x = layers.array(3, 2, width) * 5
    x[0, 0, 0], x[0, 1, -1], x[1, 0, 0], x[1, 1] = np.nan, np.inf, -np.inf, x[1, 1] + 100

    def build(x):
        shape = shape_of(x)[2:]
        normalized = graph.layer_norm(x, layers.weights(*shape), layers.weights(*shape), 2)
        return normalized, graph.softmax(x, 2), graph.softmax(x, 0)

    ops = check_tuned(build, [x], "x86-64-v3")
    assert ops.count("row_norm") == ops.count("row_softmax") == 1
