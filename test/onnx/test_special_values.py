"""NaN, infinities and large integers reach just the outputs that the model sends them to."""

import numpy as np
import pytest
from graph_programs import graph_module
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import optpy
from optpy.dialects import graph
from optpy.translate.onnx import Model

RANDOM = np.random.default_rng(0)
node = helper.make_node


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def model_of(nodes, inputs, constants):
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in inputs.items()
    ]
    weights = [numpy_helper.from_array(np.asarray(x), name) for name, x in constants.items()]
    body = helper.make_graph(nodes, "g", ports, [helper.make_empty_tensor_value_info("y")], weights)
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", 20)])


def check(source, inputs, expected):
    for backend in ("interpreter", "jit"):
        found = optpy.compile(source, backend=backend).run(inputs)["y"]
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("queries", [3, 19])
@pytest.mark.parametrize(
    ("fill", "guarded", "known"),
    [(-np.inf, False, True), (-3e38, False, False), (-np.inf, True, False)],
)
def test_attention(queries, fill, guarded, known):
    query, key, value, bias = floats(2, queries, 4), floats(2, 4, 7), floats(2, 7, 5), floats(7)
    seen = floats(queries, 7) > -1
    seen[0], seen[1], seen[2], seen[:, 2:4] = False, True, True, False
    key[:, 0, 2], key[:, 1, 3] = np.nan, np.inf  # selected away
    query[0, 1, 0] = np.nan
    key[1, 0, 6], bias[6], seen[3:, 6] = np.nan, -np.inf, False  # only added to, for two queries
    inputs = {"q": query, "k": key, "v": value}
    constants = {"fill": np.float32(fill), "zero": np.float32(0), "bias": bias}
    (constants if known else inputs)["seen"] = seen
    nodes = [
        node("MatMul", ["q", "k"], ["scores"]),
        node("Where", ["seen", "scores", "fill"], ["kept"]),
        node("Add", ["kept", "bias"], ["biased"]),
        node("Softmax", ["biased"], ["p"]),
        node("IsNaN", ["p"], ["undefined"]),
        node("Where", ["undefined", "zero", "p"], ["guarded"]),
        node("MatMul", ["guarded" if guarded else "p", "v"], ["y"]),
    ]
    model = model_of(nodes, inputs, constants)
    with np.errstate(all="ignore"):
        (expected,) = ReferenceEvaluator(model).run(None, inputs)
    assert np.isfinite(expected[0, 2:]).all()
    module = Model(model).build({}).module
    for stage in ("graph-optimize", "graph-lower{keep=graph.attention}, graph-tune"):
        optpy.Pipeline(f"builtin.module({stage})").run(module)
        assert stage != "graph-optimize" or optpy.walk(module.operation, graph.Attention)
        check(module, inputs, expected)


@pytest.mark.parametrize(
    ("window", "strides", "dilations"),
    [
        ((3, 3), (2, 2), (1, 1)),
        ((2, 5), (3, 3), (1, 2)),
        ((3, 4), (1, 4), (3, 6)),
        ((4, 1), (2, 2), (1, 1)),
    ],
)
def test_an_infinity_through_a_transposed_convolution(window, strides, dilations):
    x, weight = floats(1, 2, 4, 3), floats(2, 3, *window)
    x[0, 1, 2, 1] = np.inf
    layer = node("ConvTranspose", ["x", "w"], ["y"], strides=strides, dilations=dilations)
    model = model_of([layer], {"x": x}, {"w": weight})
    (expected,) = ReferenceEvaluator(model).run(None, {"x": x})
    assert not np.isnan(expected).any()
    check(Model(model), {"x": x}, expected)


@pytest.mark.parametrize("backend", ["interpreter", "jit"])
def test_powers_of_integers_are_exact(backend):
    pairs = [(3, 39, 3**39), (-7, 21, -(7**21)), (2**62 + 1, 1, 2**62 + 1), (0, 0, 1)]
    pairs += [(2, -1, 0), (-1, -3, -1), (-1, 65, -1), (0, 64, 0)]
    base, exponent, expected = np.array(pairs).T
    inputs = {"a": base, "b": exponent}
    model = Model(model_of([node("Pow", ["a", "b"], ["y"])], inputs, {}))
    assert optpy.compile(model, backend=backend).run(inputs)["y"].tolist() == expected.tolist()


def test_attention_with_visible_keys_and_no_mask():
    x, seen = floats(9, 4), floats(9, 9) > 0
    module = graph_module(lambda x, seen: [graph.attention(x, x, x, visible=seen)], x, seen)
    powers = np.exp(np.where(seen, x @ x.T, 0))
    found = optpy.compile(module).run({"arg0": x, "arg1": seen})["result0"]
    np.testing.assert_allclose(found, powers / powers.sum(1, keepdims=True) @ x, atol=1e-5)
