"""Seeded layers of odd sizes, and a check of `graph-tune` against the interpreter."""

import numpy as np

import optpy
from optpy.arrays import shape_of, tensor_type
from optpy.dialects import graph
from optpy.upstream import func

# 4, 8 and 16 lanes. The code is always compiled for the host, where LLVM splits wide vectors.
CPUS = ["generic", "x86-64-v3", "znver5"]


class Layers:
    """Builds layers with random weights."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def number(self, low, high):
        return int(self.random.integers(low, high + 1))

    def numbers(self, count, low, high):
        return [self.number(low, high) for _ in range(count)]

    def array(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def weights(self, *shape):
        return graph.constant(self.array(*shape))

    def conv(self, x, outputs, window, strides=None, dilations=None, groups=1, pads=None):
        ones = [1] * len(window)
        low, high = pads or [[size // 2 for size in window]] * 2
        weight = self.weights(outputs, shape_of(x)[1] // groups, *window)
        bias = self.weights(outputs) if self.number(0, 3) else None
        return graph.conv(x, weight, bias, strides or ones, dilations or ones, low, high, groups)

    def activation(self, x):
        """One of the kinds of epilogue: none, short, with a residual, long."""
        kind = self.number(0, 3)
        if kind == 1:
            return graph.relu(x)
        if kind == 2:
            return graph.relu(graph.add(x, self.weights(*shape_of(x))))
        if kind == 3:
            scaled = graph.mul(x, graph.constant(np.float32(0.3)))
            return graph.mul(graph.tanh(scaled), graph.sigmoid(graph.neg(scaled)))
        return x


def module_of(build, *arrays):
    module = optpy.Module.create("layers")
    with module.building():

        @func.FuncOp.from_py_func(*(tensor_type(a.shape, a.dtype) for a in arrays), name="main")
        def _(*inputs):
            return build(*inputs)

    return module


def results(module, arrays, **options):
    inputs = {f"arg{number}": array for number, array in enumerate(arrays)}
    return list(optpy.compile(module, **options).run(inputs).values())


def _assert_close(outputs, expected, tolerance):
    for actual, wanted in zip(outputs, expected, strict=True):
        limit = tolerance * np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        np.testing.assert_allclose(actual, wanted, rtol=0, atol=limit)


def check_interpreted(module, arrays, pipeline, tolerance=2e-5):
    """Runs `pipeline`, checks that the module means what it did, and gives those results."""
    expected = results(module, arrays, backend="interpreter")
    optpy.Pipeline(pipeline).run(module)
    _assert_close(results(module, arrays, backend="interpreter"), expected, tolerance)
    return expected


def check_tuned(build, arrays, cpu, skip=(), tolerance=2e-5):
    """Compares the tuned graph and its code with the original, and names the tuned graph's ops."""
    module = module_of(build, *arrays)
    options = f"cpu={cpu}" + (f" skip={','.join(skip)}" if skip else "")
    expected = check_interpreted(module, arrays, f"graph-tune{{{options}}}", tolerance)
    del module.operation.attributes["optpy.target"]
    _assert_close(results(module, arrays, threads=2), expected, tolerance)
    return [op.name.removeprefix("graph.") for op in optpy.walk(module.operation, graph.Node)]
