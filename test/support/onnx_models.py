"""Small ONNX models for tests, and their results from us and from onnxruntime."""

import os

import numpy as np
import onnx
from onnx import helper, numpy_helper

import optpy
from optpy.translate.onnx import Model

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def from_text(text, opset=21):
    """A model in ONNX's text syntax, which may also use the domain `local`."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>'
    return onnx.parser.parse_model(header + text)


def one_node(operator, inputs, outputs=1, opset=21, **attributes):
    """A model of one node, and its arrays. Lists become weights, and arrays become inputs."""
    names = ["" if given is None else f"x{n}" for n, given in enumerate(inputs)]
    given = dict(zip(names, inputs, strict=True))
    arrays = {name: array for name, array in given.items() if isinstance(array, np.ndarray)}
    weights = [
        numpy_helper.from_array(
            np.array(v, np.float32 if float in map(type, v) else np.int64), name
        )
        for name, v in given.items()
        if isinstance(v, list)
    ]
    node = helper.make_node(operator, names, [f"y{n}" for n in range(outputs)], "it", **attributes)
    infos = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in arrays.items()
    ]
    results = [onnx.ValueInfoProto(name=name) for name in node.output]
    graph = helper.make_graph([node], "test", infos, results, weights)
    opsets = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), arrays


def interpret(module, arrays):
    return list(optpy.compile(module, backend="interpreter").run(arrays).values())


def run(proto, arrays):
    return interpret(Model(proto).build(arrays=arrays).module, arrays)


def assert_same(actual, expected, tolerance=1e-5):
    for got, wanted in zip(actual, expected, strict=True):
        scale = np.abs(np.nan_to_num(wanted.astype(float), posinf=0, neginf=0)).max(initial=0)
        np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * scale, strict=True)


def assert_matches_onnxruntime(proto, arrays):
    """Compares the imported graph, and then its lowered form, with onnxruntime."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    expected = onnxruntime.InferenceSession(proto.SerializeToString(), options).run(None, arrays)
    module = Model(proto).build(arrays=arrays).module
    module.verify()
    assert_same(interpret(module, arrays), expected)
    optpy.Pipeline("builtin.module(graph-lower)").run(module)
    assert_same(interpret(module, arrays), expected)


def op_names(module):
    """The graph ops of the first function, without their prefix."""
    ops = module.body.operations[0].entry_block
    return [op.name.removeprefix("graph.") for op in ops if op.name != "func.return"]
