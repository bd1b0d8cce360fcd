"""Layers of seeded, odd sizes: the tuned graph and its code both match the original's meaning."""

import numpy as np
import pytest
from tuned_graphs import CPUS, Layers, check_interpreted, check_tuned, module_of, results

import optpy
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.dialects.graph.bilinear import can_filter, filtering
from optpy.dialects.graph.expressions import parse_expression
from optpy.passes.tune.pipeline import STEPS

SEEDS = range(6)
each_target = pytest.mark.parametrize(("cpu", "seed"), [(CPUS[s % 3], s) for s in SEEDS])


def geometry(layers, rank, largest):
    """A window and how it moves, with the least input size that it fits."""
    window, dilations = layers.numbers(rank, 1, largest), layers.numbers(rank, 1, 2)
    pads = [layers.numbers(rank, 0, 3), layers.numbers(rank, 0, 3)]
    spans = graph.window_spans(window, dilations)
    sizes = [span + layers.number(0, 40 // rank) for span in spans]
    return window, layers.numbers(rank, 1, 3), dilations, pads, sizes


@each_target
def test_matmul(cpu, seed):
    layers = Layers(seed)
    depth, rows = layers.number(1, 70), layers.numbers(layers.number(1, 2), 1, 25)

    def build(x):
        product = graph.matmul(x, layers.weights(depth, layers.number(1, 150)))
        return layers.activation(graph.add(product, layers.weights(shape_of(product)[-1])))

    assert set(check_tuned(build, [layers.array(*rows, depth)], cpu)) == {"constant", "packed_conv"}


@each_target
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_direct_convolution(cpu, seed, rank):
    layers = Layers([seed, rank])
    window, strides, dilations, pads, sizes = geometry(layers, rank, 3)
    groups = layers.number(1, 3)
    x = layers.array(layers.number(1, 2), groups * layers.number(2, 9), *sizes)

    def build(x):
        outputs = groups * layers.number(1, 40)
        return layers.activation(layers.conv(x, outputs, window, strides, dilations, groups, pads))

    assert "packed_conv" in check_tuned(build, [x], cpu, ["graph-winograd"])


def test_convolution_with_computed_weights():
    layers = Layers(0)

    def build(x, weight):
        return graph.conv(x, weight, None, (1, 2), (1, 1), (1, 0), (1, 0), 2)

    arrays = [layers.array(1, 6, 9, 8), layers.array(42, 3, 3, 2)]
    assert "packed_conv" in check_tuned(build, arrays, "x86-64-v3")


@pytest.mark.parametrize(
    ("cpu", "shape", "outputs", "window", "strides"),
    [
        ("x86-64-v3", (1, 67, 45, 51), 45, (3, 3), (1, 1)),
        ("znver5", (2, 70, 9, 11), 90, (3, 3), (1, 1)),
        ("generic", (3, 33, 30, 30), 32, (5, 5), (1, 1)),
        ("znver5", (1, 96, 61, 59), 128, (3, 3), (2, 2)),
        ("x86-64-v3", (2, 64, 301), 72, (3,), (1,)),
        ("x86-64-v3", (1, 3, 75, 62), 64, (7, 7), (2, 2)),
    ],
)
def test_winograd(cpu, shape, outputs, window, strides):
    layers = Layers(shape)

    def build(x):
        return layers.activation(layers.conv(x, outputs, window, strides))

    x = layers.array(*shape)
    assert "guarded_winograd_conv" in check_tuned(build, [x], cpu, tolerance=1e-4)


@pytest.mark.parametrize(
    ("cpu", "shape", "window", "strides"),
    [
        ("x86-64-v3", (1, 35, 22, 27), (3, 3), (1, 1)),
        ("znver5", (1, 96, 41, 39), (3, 3), (2, 2)),
        ("generic", (2, 64, 101), (3,), (1,)),
        ("x86-64-v3", (1, 3, 75, 62), (7, 7), (2, 2)),  # its window is filled up to 8x8
    ],
)
def test_winograd_spoils_only_the_outputs_that_read_a_nonfinite_input(cpu, shape, window, strides):
    layers = Layers(shape)
    x = layers.array(*shape)
    for special in (np.inf, -np.inf, np.nan):
        x.flat[layers.numbers(3, 0, x.size - 1)] = special
    x.flat[0] = np.inf

    def build(x):
        y = layers.conv(x, 90, window, strides)
        return graph.relu(graph.add(y, layers.weights(*shape_of(y))))

    assert "guarded_winograd_conv" in check_tuned(build, [x], cpu, tolerance=1e-4)


def test_winograd_does_not_overflow_where_the_definition_does_not():
    layers = Layers(0)
    x = np.full((1, 32, 20, 20), np.finfo(np.float32).min)

    def build(x):
        weight = graph.constant(layers.array(32, 32, 3, 3) / 1000)
        return graph.conv(x, weight, None, (1, 1), (1, 1), (1, 1), (1, 1))

    assert "guarded_winograd_conv" in check_tuned(build, [x], "x86-64-v3", tolerance=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_winograd_patch_and_tile_agree_with_the_meaning(seed):
    layers = Layers(seed)
    window, patch, lanes = layers.numbers(2, 1, 4), layers.numbers(2, 1, 4), 4 << seed % 3
    strides, channels = [layers.number(1, min(size, 2)) for size in window], layers.number(1, 50)
    x = layers.array(layers.number(1, 2), *layers.numbers(2, 4, 23), layers.number(1, 80))

    def build(x):
        points = [axis.products for axis in map(filtering, patch, window, strides)]
        columns = lanes * layers.number(1, 2)
        weights = layers.weights(-(-channels // columns), *points, shape_of(x)[-1], columns)
        pads = layers.numbers(2, 0, 4), layers.numbers(2, 0, 4)
        return graph.winograd_conv(
            x,
            [],
            parse_expression("x0"),
            lanes,
            weights,
            channels,
            window,
            strides,
            *pads,
            patch,
            3,
        )

    check_tuned(build, [x], "generic")


def test_every_filtering_is_a_correlation():
    random = np.random.default_rng(0)
    for outputs, taps, stride in np.ndindex(8, 15, 4):
        if stride and can_filter(outputs, taps, stride):
            method = filtering(outputs, taps, stride)
            samples, weights = random.random(method.span), random.random(taps)
            actual = method.output @ ((method.filter @ weights) * (method.input @ samples))
            np.testing.assert_allclose(actual, np.correlate(samples, weights)[::stride])


@each_target
@pytest.mark.parametrize("kind", ["conv", "max", "mean"])
@pytest.mark.parametrize("fused", [False, True])
def test_depthwise(cpu, seed, kind, fused):
    layers = Layers([seed, len(kind), ord(kind[1]), fused])
    rank = 2 if fused or seed else 1
    window, strides, dilations, pads, sizes = geometry(layers, rank, 9 if seed > 3 else 3)
    channels = layers.number(2, 70)
    x = layers.array(layers.number(1, 2), channels, *sizes)

    def build(x):
        if fused:
            x = layers.activation(layers.conv(x, layers.number(2, 70), layers.numbers(2, 1, 2)))
        if kind != "conv":
            return graph.pool(x, kind, window, strides, dilations, *pads)
        count = shape_of(x)[1]
        return layers.activation(layers.conv(x, count, window, strides, dilations, count, pads))

    ops = check_tuned(build, [x], cpu, ["graph-winograd"])
    assert ("conv_depthwise" if fused else "depthwise") in ops


@pytest.mark.parametrize("seed", range(40))
def test_simplified_pools_mean_the_same(seed):
    layers = Layers(seed)
    rank = layers.number(1, 3)
    window, strides, dilations, _, _ = geometry(layers, rank, 9)
    sizes, spans = layers.numbers(rank, 1, 6), graph.window_spans(window, dilations)
    low = layers.numbers(rank, 0, 9)
    high = [
        max(s - a - n, 0) + layers.number(0, 4) for s, a, n in zip(spans, low, sizes, strict=True)
    ]
    kind = ("max", "mean")[seed % 2]
    x = layers.array(2, 3, *sizes)
    module = module_of(lambda x: graph.pool(x, kind, window, strides, dilations, low, high), x)
    check_interpreted(module, [x], "graph-simplify-pools")


LAYOUT_USERS = {
    "flatten": lambda x, y: graph.reshape(x, (2, 6, 20)),
    "split channels": lambda x, y: graph.reshape(x, (2, 3, 2, 2, 10)),
    "mix channels": lambda x, y: graph.reshape(x, (2, 4, 30)),
    "pick channels": lambda x, y: graph.gather(x, graph.constant(np.array([5, 0])), 1),
    "pick a channel": lambda x, y: graph.gather(x, graph.constant(np.array(2)), 1),
    "pick a row": lambda x, y: graph.gather(x, graph.constant(np.array(2)), 2),
    "pick pairs": lambda x, y: graph.gather(x, graph.constant(np.array([[1, 2], [4, 0]])), 3),
    "repeat": lambda x, y: graph.broadcast(graph.reduce(x, (1, 2), "sum"), (2, 7, 3, 5)),
    "crop": lambda x, y: graph.padded(x, (0, -1, 2, 0), (1, 0, -1, 3)),
    "join": lambda x, y: graph.concat([y, x], 2),
    "scale": lambda x, y: graph.mul(x, graph.reshape(graph.reduce(y, (0, 1, 2), "max"), (5,))),
}


@pytest.mark.parametrize("name", LAYOUT_USERS)
def test_sinking_a_transpose_keeps_the_meaning(name):
    layers = Layers(0)
    arrays = [layers.array(2, 4, 5, 6), layers.array(2, 6, 4, 5)]
    module = module_of(
        lambda x, y: LAYOUT_USERS[name](graph.transpose(x, (0, 3, 1, 2)), y), *arrays
    )
    check_interpreted(module, arrays, "graph-sink-transposes")


@pytest.mark.parametrize(
    ("shape", "perm"),
    [((8, 8), (1, 0)), ((2, 70, 3, 131), (0, 3, 2, 1)), ((3, 17, 5, 29), (0, 2, 3, 1))],
)
def test_tiled_transpose(shape, perm):
    ops = check_tuned(lambda x: graph.transpose(x, perm), [Layers(0).array(*shape)], "haswell")
    assert ops == ["tiled_transpose"]


def test_nan_and_infinity_pass_through_relu_and_max_pool():
    layers = Layers(0)
    x = layers.array(1, 5, 12, 12)
    x[0, 1, 2, 3], x[0, 2, 8, 9] = np.nan, np.inf

    def build(x):
        x = graph.relu(layers.conv(x, 8, (1, 1)))
        return graph.pool(x, "max", (3, 3), (2, 2), (1, 1), (1, 1), (1, 1))

    check_tuned(build, [x], "x86-64-v3")


def network(layers, x):
    x = graph.relu(layers.conv(x, 32, (7, 7), (2, 2)))
    wide = graph.relu(layers.conv(layers.conv(x, 40, (1, 1)), 40, (3, 3), groups=40))
    twins = [layers.conv(wide, 8, (3, 3), dilations=(2, 2), pads=[(2, 2)] * 2) for _ in range(2)]
    x = graph.concat([graph.add(layers.conv(wide, 32, (3, 3)), x), *twins], 1)
    x = graph.mul(x, graph.sigmoid(graph.reduce(x, (2, 3), "mean")))
    x = graph.pool(x, "mean", (1, 40), (1, 1), (1, 1), (0, 0), (0, 8))
    x = graph.reshape(graph.tanh(x), (48, 32))
    x = graph.softmax(graph.attention(x, x, x), 1)
    x = graph.matmul(x, graph.matrix_transpose(x))
    return graph.matrix_transpose(graph.gelu(graph.matmul(x, layers.weights(48, 10)), "tanh"))


@pytest.mark.parametrize("step", STEPS)
def test_each_pass_can_be_left_out(step):
    layers = Layers(0)
    module = module_of(lambda x: network(layers, x), x := layers.array(1, 3, 64, 64))
    whole = module.clone()
    optpy.Pipeline("graph-tune{cpu=haswell}").run(whole)
    check_interpreted(module, [x], f"graph-tune{{cpu=haswell skip={step}}}", tolerance=1e-3)
    assert str(module) != str(whole)


def test_compiling_frees_only_the_constants_that_no_other_module_uses():
    layers = Layers(0)
    x = layers.array(3, 40)
    module = module_of(
        lambda x: graph.matmul(graph.add(x, layers.weights(40)), layers.weights(40, 9)), x
    )
    store = module.context.constants
    before = set(store.arrays)
    compiled = results(module, [x])
    assert set(store.arrays) == before  # the packed weights are gone, and the shared bias is not
    np.testing.assert_allclose(compiled, results(module, [x], backend="interpreter"), atol=1e-4)
