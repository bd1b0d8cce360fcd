"""Builds graphs from Python functions, and compares the JIT with the NumPy meaning."""

import numpy as np

import optpy
from optpy.arrays import tensor_type
from optpy.upstream import func


def graph_module(build, *arrays):
    """A module whose `main` takes `arrays` and returns the value or values that `build` makes."""
    module = optpy.Module.create()
    with module.building():
        inputs = [tensor_type(array.shape, array.dtype) for array in arrays]
        main = func.FuncOp("main", (inputs, []))
        with optpy.ir.InsertionPoint(main.add_entry_block()):
            results = build(*main.arguments)
            results = results if isinstance(results, list) else [results]
            func.ReturnOp(results)
        kind = optpy.ir.FunctionType.get(inputs, [result.type for result in results])
        main.attributes["function_type"] = optpy.ir.TypeAttr.get(kind)
    return module


def named(*arrays):
    return {f"arg{number}": array for number, array in enumerate(arrays)}


def interpret(module, inputs):
    return optpy.compile(module, backend="interpreter").run(inputs)


def assert_same(actual, expected, labels=None):
    assert list(actual) == list(expected)
    for label, name in zip(labels or expected, expected, strict=True):
        got, wanted = actual[name], expected[name]
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), label
        if wanted.dtype.kind == "f":
            tolerance = {2: 4e-3, 4: 2e-5, 8: 1e-12}[wanted.itemsize]
            np.testing.assert_allclose(got, wanted, tolerance, tolerance, err_msg=str(label))
        else:
            np.testing.assert_array_equal(got, wanted, err_msg=str(label))


def check_generic_code(build, *arrays, stages="irgen"):
    """Compiles the graph as it is, with no optimisation or tuning, and checks every level."""
    module, inputs = graph_module(build, *arrays), named(*arrays)
    expected = interpret(module, inputs)
    labels = [
        str(value.owner) for value in list(module.body.operations[0].entry_block)[-1].operands
    ]
    optpy.Pipeline(f"{stages},low-optimize").run(module)
    assert_same(interpret(module, inputs), expected, labels)
    assert_same(optpy.compile(module).run(inputs), expected, labels)
    return module


def sample(shape, dtype=np.float32, seed=0):
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return rng.standard_normal(shape).astype(dtype)
    return rng.integers(0, 2 if dtype is bool else 6, shape).astype(dtype)
