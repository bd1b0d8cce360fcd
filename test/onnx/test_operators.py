"""Operators against onnxruntime, with seeded attributes and in the forms of older opsets."""

import itertools

import numpy as np
import pytest
from onnx_models import assert_matches_onnxruntime, assert_same, one_node, run

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def check(operator, inputs, **options):
    assert_matches_onnxruntime(*one_node(operator, inputs, **options))


def geometry(random, dilated=True):
    """A window, an input's spatial shape that holds it, and attributes for sliding it."""
    rank = int(random.integers(1, 4))
    window, strides = random.integers(1, 4, (2, rank))
    attributes, dilations = {"strides": strides.tolist()}, np.ones(rank, int)
    if random.random() < 0.3:
        attributes["strides"] = np.minimum(strides, window).tolist()
        attributes["auto_pad"] = str(random.choice(["SAME_UPPER", "SAME_LOWER", "VALID"]))
    else:
        dilations = random.integers(1, 3, rank) if dilated else dilations
        attributes["dilations"] = dilations.tolist()
        attributes["pads"] = random.integers(0, np.tile(window, 2)).tolist()
    return window.tolist(), (window * dilations + random.integers(1, 5, rank)).tolist(), attributes


@pytest.mark.parametrize("seed", range(25))
def test_convolutions(seed):
    random = np.random.default_rng(seed)
    window, spatial, attributes = geometry(random)
    group = int(random.integers(1, 4))
    x = floats(2, 2 * group, *spatial)
    check("Conv", [x, floats(3 * group, 2, *window), floats(3 * group)], group=group, **attributes)
    extra = random.integers(0, attributes["strides"]).tolist()
    operands = [x, floats(2 * group, 3, *window), floats(3 * group)]
    if "pads" in attributes:
        attributes["output_padding"] = extra
    check("ConvTranspose", operands, group=group, **attributes)


@pytest.mark.parametrize("seed", range(25))
def test_pools(seed):
    random = np.random.default_rng(seed)
    window, spatial, attributes = geometry(random, dilated=seed % 4 < 2)
    x = floats(2, 3, *spatial)
    attributes |= {"kernel_shape": window, "ceil_mode": int(seed % 2 and "pads" in attributes)}
    check("MaxPool", [x], outputs=2, opset=22, storage_order=int(seed % 3 == 0), **attributes)
    check("AveragePool", [x], opset=22, count_include_pad=int(seed % 4 >= 2), **attributes)
    check("LpPool", [x], opset=22, p=3, **attributes)


TRANSFORMATIONS = "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric"


@pytest.mark.parametrize("transformation", TRANSFORMATIONS.split())
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resize(mode, transformation):
    x, options = floats(1, 2, 7, 10), {"coordinate_transformation_mode": transformation}
    check("Resize", [x, None, [1.0, 1.0, 2.0, 0.7]], mode=mode, **options)
    check("Resize", [x, None, None, [1, 2, 3, 23]], mode=mode, nearest_mode="floor", **options)


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_grid_sample(mode, padding):
    for aligned in (0, 1):
        options = {"mode": mode, "padding_mode": padding, "align_corners": aligned}
        check("GridSample", [floats(2, 3, 4, 5), floats(2, 6, 3, 2)], **options)


def test_quantized_convolution_with_a_scale_for_each_channel():
    def scalar(number, dtype):
        return np.array(number, dtype)

    x = [
        RANDOM.integers(256, size=(1, 2, 5, 5), dtype=np.uint8),
        scalar(0.02, "f"),
        scalar(120, "B"),
    ]
    weight = RANDOM.integers(-60, 60, (3, 2, 3, 3), np.int8)
    filters = [weight, np.float32([0.01, 0.02, 0.005]), np.zeros(3, np.int8)]
    output = [scalar(0.05, "f"), scalar(128, "B")]
    check("QLinearConv", [*x, *filters, *output, np.int32([50, -900, 0])], pads=[1] * 4)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("ij,jk,kl", [(2, 3), (3, 4), (4, 2)]),
        ("...ij,...j->...i", [(2, 1, 3, 4), (1, 5, 4)]),
        ("iij->ji", [(3, 3, 2)]),
        ("i,j", [(3,), (4,)]),
        ("bA, cb", [(2, 3), (4, 2)]),
        ("abc,cd->", [(2, 3, 4), (4, 2)]),
        (",i->i", [(), (3,)]),
    ],
)
def test_einsum(equation, shapes):
    operands = [floats(*shape) for shape in shapes]
    got = run(*one_node("Einsum", operands, equation=equation))
    assert_same(got, [np.asarray(np.einsum(equation, *operands))])


def test_slice_clamps_its_bounds():
    bounds = [-(2**63), -9, -2, 0, 3, 9]
    for start, end, step in itertools.product(bounds, bounds, [-2, 3]):
        check("Slice", [floats(5), [start], [end], [0], [step]])


X = floats(2, 4, 3, 5)
OLDER_FORMS = [
    (9, "Slice", [X], {"starts": [1], "ends": [99], "axes": [-1]}),
    (9, "Pad", [X], {"pads": [0, 0, 1, -1, 0, 0, 2, 1], "value": 1.5}),
    (9, "Clip", [X], {"min": -0.5}),
    (9, "Upsample", [X, [1.0, 1.0, 2.0, 1.5]], {"mode": "linear"}),
    (9, "Upsample", [X, [1.0, 1.0, 2.0, 3.0]], {}),
    (9, "TopK", [X], {"k": 2, "outputs": 2}),
    (9, "Dropout", [X], {"ratio": 0.3}),
    (9, "PRelu", [X, floats(4, 1, 1)], {}),
    (9, "LeakyRelu", [X], {"alpha": 0.3}),
    (9, "Selu", [X], {}),
    (9, "HardSigmoid", [X], {}),
    (9, "Softplus", [X * 100], {}),
    (9, "SpaceToDepth", [floats(1, 2, 4, 6)], {"blocksize": 2}),
    (9, "MeanVarianceNormalization", [X], {}),
    (10, "Resize", [X, [1.0, 1.0, 0.7, 2.5]], {}),
    (11, "DepthToSpace", [X], {"blocksize": 2, "mode": "CRD"}),
    (11, "Softmax", [X], {}),
    (11, "LogSoftmax", [X], {"axis": 2}),
    (11, "Hardmax", [X], {"axis": -2}),
    (11, "Split", [X], {"axis": 1, "split": [1, 3], "outputs": 2}),
    (11, "Unsqueeze", [X], {"axes": [-1, 0]}),
    (11, "ReduceSum", [X], {"axes": [3, 1], "keepdims": 0}),
    (11, "ReduceL2", [X], {"axes": [-1]}),
    (13, "ReduceL1", [X], {}),
    (13, "ReduceLogSumExp", [X * 100], {"axes": [1, 2], "keepdims": 0}),
    (18, "GroupNormalization", [X, floats(2), floats(2)], {"num_groups": 2}),
]


@pytest.mark.parametrize(("opset", "operator", "inputs", "options"), OLDER_FORMS)
def test_older_opsets(opset, operator, inputs, options):
    check(operator, inputs, opset=opset, **options)


@pytest.mark.parametrize(("operator", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_recurrent_layers_in_both_directions_with_lengths(operator, gates):
    weights = [floats(2, 3 * gates, 4), floats(2, 3 * gates, 3), floats(2, 6 * gates)]
    inputs = [floats(5, 2, 4), *weights, np.array([5, 2], np.int32), floats(2, 2, 3)]
    options = {"direction": "bidirectional", "hidden_size": 3, "outputs": 2 + (gates == 4)}
    check(operator, inputs, **options)


@pytest.mark.parametrize(
    ("activations", "alphas", "betas"),
    [
        (["HardSigmoid", "Softsign", "Elu"], [0.3, 0.7], [0.4]),
        (["ScaledTanh", "LeakyRelu", "Affine"], [0.9, 0.1, 0.5], [1.2, -0.2]),
        (["Sigmoid", "ThresholdedRelu", "Softplus"], [0.2], [0.0]),
    ],
)
def test_activations_of_a_recurrent_layer(activations, alphas, betas):
    options = {"activations": activations, "activation_alpha": alphas, "activation_beta": betas}
    check("LSTM", [floats(3, 2, 4), floats(1, 12, 4), floats(1, 12, 3)], hidden_size=3, **options)


def test_col2im():
    spacing = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 0, 2]}
    check("Col2Im", [floats(2, 12, 6), [4, 5], [2, 3]], **spacing)


def test_stft():
    check("STFT", [floats(2, 40, 1), np.array(3), floats(12)])
    check("STFT", [floats(2, 40, 1), np.array(8), None, np.array(16)], onesided=0)
    x = floats(1, 6, 2)
    spectrum = np.fft.fft(x.view(np.complex64), axis=1).astype(np.complex64).view(np.float32)
    assert_same(run(*one_node("STFT", [x, np.array(1)], onesided=0)), [spectrum[None]])


def test_empty_and_scalar_tensors():
    check("Concat", [floats(2, 0), floats(2, 3)], axis=1)
    check("Concat", [floats(2, 0), floats(2, 0)], axis=0)
    check("MatMul", [floats(2, 0), floats(0, 3)])
    check("Conv", [floats(0, 2, 4), floats(3, 2, 2)])
    check("Softmax", [floats(0, 3)])
    check("Tile", [floats(2, 3), [0, 2]])
    check("Add", [floats(), floats(0, 2)])
    check("Gather", [floats(3), np.array(-1)])


def test_top_k_tells_equal_and_infinite_elements_apart():
    x = np.array([-np.inf, 2, -np.inf, 2], np.float32)
    assert run(*one_node("TopK", [x, [4]], outputs=2))[1].tolist() == [1, 3, 0, 2]


@pytest.mark.parametrize(
    ("operator", "operands"),
    [
        ("GatherElements", [np.array([[0], [3]])]),
        ("GatherND", [np.array([[0, 3]])]),
        ("ScatterND", [np.array([[0, 3]]), floats(1)]),
    ],
)
def test_an_index_is_checked_against_its_own_axis(operator, operands):
    options = {"axis": 1} if operator == "GatherElements" else {}
    with pytest.raises(Exception, match="index 3 is out of range for an axis of size 3"):
        run(*one_node(operator, [floats(4, 3), *operands], **options))
