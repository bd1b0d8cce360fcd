"""Results worked out from the text of the standard, where its node cases do not look."""

import numpy as np
import pytest
from onnx_models import one_node, run

import optpy
from optpy.translate.onnx import Model

f2, f4, f8, i4, i8, u1 = np.float16, np.float32, np.float64, np.int32, np.int64, np.uint8
INF, MOST = np.inf, np.finfo(f4).max
ROW = f4([[[1, 2, 3, 4, 5]]])
CROPPING = {"coordinate_transformation_mode": "tf_crop_and_resize", "mode": "linear"}
LINEAR = {"coordinate_transformation_mode": "asymmetric", "mode": "linear"}
PAIRS = {"kernel_shape": [2], "strides": [2]}
PLAIN_CELL = {"activations": ["Relu"] * 3, "hidden_size": 1}
# One step of one unit: x, the gates' weights, no feedback, and a memory of 8.
ONE_STEP = [f4([[[1]]]), f4([[[0.25], [1], [1], [2]]]), np.zeros((1, 4, 1), f4)]
ONE_STEP += [None, None, None, f4([[[8]]])]


def scalar(number, dtype=f4):
    return np.array(number, dtype)


RESULTS = [
    (13, "Clip", [f4([-INF, INF]), scalar(0)], {}, f4([0, MOST])),
    (7, "Dropout", [f4([1, 2])], {}, f4([1, 2])),
    (7, "Clip", [f4([-INF, 2])], {"max": 1.0}, f4([-MOST, 1])),
    (12, "Celu", [f4([-1, 1])], {"alpha": -1.0}, f4([1 - np.e, 1])),
    (9, "Shrink", [u1([0, 1, 3])], {"lambd": 1.5, "bias": 1.0}, u1([0, 0, 2])),
    (9, "Erf", [i4([0, 9, -9])], {}, i4([0, 1, -1])),
    (29, "Expm1", [f4([1e-45])], {}, f4([1e-45])),
    (18, "Mish", [f4([-200, 0, 200, INF])], {}, f4([0, 0, 200, INF])),
    (13, "Mean", [f2([60000])] * 2, {}, f2([60000])),
    (13, "ReduceL2", [f8([1, 1e-4])], {}, f8([np.hypot(1, 1e-4)])),
    (13, "ReduceL2", [f2([300, 400])], {}, f2([500])),
    (7, "ReduceLogSum", [i4([10, 11])], {}, i4([3])),
    (13, "ReduceLogSumExp", [f4([[-INF, -INF], [INF, 0]])], {"axes": [1]}, f4([[-INF], [INF]])),
    (18, "ReduceSumSquare", [f4([2, -3])], {"noop_with_empty_axes": 1}, f4([4, 9])),
    (9, "MeanVarianceNormalization", [f4([[[[9999, 10001]]]])], {}, f4([[[[-1, 1]]]])),
    (7, "BatchNormalization", [f4([[[3, 5]]]), *[f4([[1, 2]])] * 2, f4([[1, 1]]), f4([[4, 4]])],
     {"spatial": 0, "epsilon": 0.0}, f4([[[2, 6]]])),
    (21, "GroupNormalization", [f4([[[-1e30, 1e30]]]), f4([1]), f4([0])],
     {"num_groups": 1, "stash_type": 11}, f4([[[-1, 1]]])),
    (13, "Hardmax", [f4([[]])], {}, f4([[]])),
    (9, "OneHot", [i8([-1, 1]), [2], f4([0, 1])], {}, f4([[0, 0], [0, 1]])),
    (11, "OneHot", [i8([-2, 1]), [2], f4([0, 1])], {}, f4([[1, 0], [0, 1]])),
    (11, "TopK", [f4([1, 2]), [0]], {"outputs": 2}, f4([])),
    (18, "CenterCropPad", [f4([[1, 2, 3, 4]]), i4([2, 1])], {}, f4([[2], [0]])),
    (9, "Pad", [f4([1])], {"pads": [1, 0]}, f4([0, 1])),
    (12, "MaxPool", [ROW], {**PAIRS, "ceil_mode": 1}, f4([[[2, 4, 5]]])),
    (12, "MaxPool", [ROW], {**PAIRS, "ceil_mode": 1, "auto_pad": "VALID"}, f4([[[2, 4]]])),
    (13, "Resize", [ROW.ravel(), [0.0, 0.5], [1.2]], CROPPING, f4([1, 2, 3])),
    (13, "Resize", [ROW.ravel(), [1.0, 0.0], [1.0]], CROPPING, f4([5, 4, 3, 2, 1])),
    (18, "Resize", [ROW[0], [0.0, 0.5, 1.0, 1.0], None, [3]], {**CROPPING, "axes": [1]},
     f4([[3, 4, 5]])),
    (20, "AffineGrid", [f4([[[2, 0, 1], [0, 1, 3]]]), [1, 1, 1, 2]], {}, f4([[[[0, 3], [2, 3]]]])),
    (13, "Resize", [f4([1, 3, INF]), None, [2.0]], LINEAR, f4([1, 2, 3, INF, INF, INF])),
    (13, "Resize", [i4([2**30 + 1] * 2), None, [1.5]], LINEAR, i4([2**30 + 1] * 3)),
    (11, "Upsample", [f4([1, 2]), [2.0]], {}, f4([1, 1, 2, 2])),
    (20, "GridSample", [f4([[[INF, 1]]]), f4([[[-9], [INF], [0.5]]])], {}, f4([[[0, 0, 1]]])),
    (20, "GridSample", [i8([[[2**62+1]]]), f4([[[0]]])], {"mode": "nearest"}, i8([[[2**62+1]]])),
    (19, "QuantizeLinear", [i4([3, 5, 7]), scalar(2, i4)], {}, u1([2, 2, 4])),
    (14, "LSTM", ONE_STEP, PLAIN_CELL, f4([[[[8.5]]]])),
    (14, "LSTM", ONE_STEP, {**PLAIN_CELL, "input_forget": 1}, f4([[[[6.5]]]])),
    (14, "LSTM", ONE_STEP, {**PLAIN_CELL, "clip": 3.0}, f4([[[[3]]]])),
]  # fmt: skip


@pytest.mark.parametrize(("opset", "operator", "inputs", "options", "expected"), RESULTS)
def test_a_result(opset, operator, inputs, options, expected):
    proto, arrays = one_node(operator, inputs, opset=opset, **options)
    tolerance = 4 * np.finfo(expected.dtype).eps if expected.dtype.kind == "f" else 0
    for backend in ("interpreter", "jit"):
        found = optpy.compile(Model(proto), backend=backend).run(arrays)["y0"]
        if tolerance:
            np.testing.assert_allclose(found, expected, rtol=tolerance, strict=True)
        else:
            np.testing.assert_equal(found, expected, strict=True)


@pytest.mark.parametrize(("name", "dtype"), [("value_ints", i8), ("value_floats", f4)])
def test_a_constant_from_an_empty_list_keeps_its_type(name, dtype):
    proto, _ = one_node("Constant", [], **{name: [dtype(1).item()]})
    proto.graph.node[0].attribute[0].ClearField(name.removeprefix("value_"))
    np.testing.assert_equal(run(proto, {})[0], np.array([], dtype), strict=True)


REFUSALS = [
    (11, "MaxPool", [ROW], {**PAIRS, "auto_pad": "VALID", "pads": [1, 1]}, "both pads"),
    (11, "MaxPool", [ROW], {**PAIRS, "auto_pad": "SAME"}, "bad 'auto_pad': it is 'SAME'"),
    (11, "Conv", [ROW, ROW], {"strides": [1.5]}, "bad 'strides'"),
    (13, "Split", [ROW], {"axis": 2, "outputs": 2}, "size 5 into 2 equal parts"),
    (13, "Split", [ROW, [1, 1, 3]], {"axis": 2, "outputs": 2}, "2 entries in split, not 3"),
    (13, "Squeeze", [ROW, [0]], {"axes": [1]}, "unsupported attribute 'axes'"),
    (13, "GatherND", [f4([[1], [2]]), i8([[0]])], {"batch_dims": 1}, "batches of [2]"),
    (14, "LSTM", ONE_STEP, {"hidden_size": 2}, "hidden_size 2, but weights for 1"),
    (14, "LSTM", ONE_STEP, {"linear_before_reset": 1}, "attribute 'linear_before_reset'"),
    (14, "LSTM", ONE_STEP, {"activations": ["Affine"] * 3}, "lacks an activation_alpha"),
    (14, "LSTM", ONE_STEP, {"activations": ["Gelu"] * 3}, "unsupported activation 'Gelu'"),
    (21, "QuantizeLinear", [ROW, scalar(1), scalar(0, u1)], {"output_dtype": 3}, "output_dtype"),
    (13, "NegativeLogLikelihoodLoss", [ROW[0], i8([0])], {"reduction": "max"}, "bad 'reduction'"),
    (29, "GeGLU", [ROW, ROW], {"approximate": "fast"}, "approximate"),
    (29, "GeGLU", [ROW, f4([1])], {}, "GeGLU: is not valid"),
    (29, "CausalConvWithState", [ROW, ROW], {"activation": "relu", "outputs": 2}, "activation"),
    (23, "RMSNormalization", [ROW], {}, "RMSNormalization: is not valid"),
    (23, "RMSNormalization", [ROW, ROW], {"axis": "last"}, "axis"),
]


@pytest.mark.parametrize(("opset", "operator", "inputs", "options", "message"), REFUSALS)
def test_a_refusal(opset, operator, inputs, options, message):
    with pytest.raises(optpy.Error) as caught:
        run(*one_node(operator, inputs, opset=opset, **options))
    assert message in str(caught.value)
