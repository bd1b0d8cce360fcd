"""Builds a graph with the builders, and compares what two pipelines make of it."""

import timeit
from collections import Counter

import numpy as np

import optpy
from optpy.arrays import tensor_type
from optpy.dialects import graph
from optpy.upstream import func

PIPELINES = ("graph-lower", "graph-optimize,graph-lower,graph-tune")
CHANNELS, SIZE = 32, 28
random = np.random.default_rng(0)


def conv_block(x: optpy.Value, name: str) -> optpy.Value:
    weights = random.normal(0, 0.1, (CHANNELS, CHANNELS, 3, 3)).astype(np.float32)
    statistics = random.uniform(0.5, 1.5, (4, CHANNELS)).astype(np.float32)
    one = [1, 1]
    with optpy.ir.Location.name(name):
        y = graph.conv(x, graph.constant(weights), None, one, one, one, one, 1)
        return graph.relu(graph.batch_norm(y, *map(graph.constant, statistics)))


def build() -> optpy.Module:
    module = optpy.Module.create("residual")
    with module.building():

        @func.func(tensor_type([1, CHANNELS, SIZE, SIZE], np.float32))
        def main(x: optpy.Value) -> optpy.Value:
            return graph.add(x, conv_block(conv_block(x, "first"), "second"))

    return module


def measure(pipeline: str, module: optpy.Module, inputs: dict[str, np.ndarray]) -> np.ndarray:
    optpy.Pipeline(pipeline).run(module)
    nodes = Counter(op.name for op in optpy.walk(module, graph.Primitive))
    # The rest of the way by hand, since `compile` would optimise both alike.
    optpy.Pipeline("irgen,low-optimize,codegen,to-llvm").run(module)
    program = optpy.compile(module, threads=1)
    seconds = min(timeit.repeat(lambda: program.run(inputs), number=1, repeat=20))
    print(f"{pipeline}\n  {seconds * 1e3:.2f} ms, {dict(nodes)}")
    (output,) = program.run(inputs).values()
    return output


if __name__ == "__main__":
    original = build()
    image = {"arg0": random.normal(size=(1, CHANNELS, SIZE, SIZE)).astype(np.float32)}
    plain, tuned = (measure(text, original.clone(), image) for text in PIPELINES)
    print(f"relative difference: {np.abs(plain - tuned).max() / np.abs(plain).max():.1e}")
