"""Times graph-optimize and the ONNX writer on long chains, to show that both grow linearly."""

import argparse
import time
from collections.abc import Callable

import numpy as np

import optpy
from optpy import Value, ir
from optpy.arrays import tensor_type
from optpy.dialects import graph
from optpy.upstream import func

SHAPE = (1, 4, 4)


def _constant(*shape: int) -> Value:
    return graph.constant(np.random.default_rng().uniform(0.9, 1.1, shape).astype(np.float32))


def arithmetic(x: Value, first: Value) -> Value:
    return graph.tanh(graph.add(graph.mul(x, first), _constant(4)))


def layout(x: Value, first: Value) -> Value:
    turned = graph.tanh(graph.transpose(x, [0, 2, 1]))
    return graph.reshape(graph.exp(graph.reshape(turned, [2, 8])), SHAPE)


def layers(x: Value, first: Value) -> Value:
    y = graph.conv(x, _constant(4, 4, 1), None, [1], [1], [0], [0])
    return graph.relu(graph.batch_norm(y, *(_constant(4) for _ in range(4))))


def matmuls(x: Value, first: Value) -> Value:
    query, key = (graph.matmul(x, _constant(4, 4)) for _ in range(2))
    return graph.matmul(graph.softmax(graph.matmul(query, graph.matrix_transpose(key)), 2), first)


def slices(x: Value, first: Value) -> Value:
    return graph.sliced(graph.concat([x, first], 2), {2: range(1, 5)})


STEPS = {step.__name__: step for step in (arithmetic, layout, layers, matmuls, slices)}


def chain(step: Callable[[Value, Value], Value], size: int) -> optpy.Module:
    """`step`, repeated until there are about `size` ops."""
    module = optpy.Module.create()
    with module.building():
        type_ = tensor_type(SHAPE, np.float32)
        block = func.FuncOp("main", ([type_], [type_])).add_entry_block()
        with ir.InsertionPoint(block):
            x = step(block.arguments[0], block.arguments[0])
            for number in range(size // len(block.operations)):
                with ir.Location.name(f"layer{number}"):
                    x = step(x, block.arguments[0])
            func.ReturnOp([x])
    return module


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chains", nargs="*", help=f"default: all of {', '.join(STEPS)}")
    parser.add_argument("--ops", type=int, default=100_000)
    arguments = parser.parse_args()
    print(f"{'chain':12}{'ops':>8}{'graph-optimize':>16}{'ONNX':>10}")
    for name in arguments.chains or STEPS:
        for size in (arguments.ops // 10, arguments.ops):
            module = chain(STEPS[name], size)
            start = time.process_time()
            optpy.emit(module, "onnx")
            written = time.process_time()
            optpy.Pipeline("graph-optimize").run(module)
            optimized = time.process_time()
            print(
                f"{name:12}{size:8}{optimized - written:14.2f} s{written - start:8.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
