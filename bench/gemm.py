"""Times matrix products with constant weights on one thread, as a share of the CPU's FMA peak.

The peak is measured too, with a loop of FMAs that touches no memory.
"""

import argparse
import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import optpy
from optpy.arrays import memref_type, tensor_type
from optpy.dialects import graph
from optpy.passes.loops import Buffer, accumulate, fma, scope
from optpy.passes.target import Target, find_target
from optpy.upstream import func

SHAPES = [
    (1024, 1024, 1024),
    (2048, 2048, 2048),
    (128, 384, 1536),
    (3136, 64, 256),
    (49, 2048, 512),
]
PEAK_ROUNDS = 10_000_000
RANDOM = np.random.default_rng(0)


def seconds(
    body: Callable[[optpy.Value], Any], kind: Callable[..., Any], shape: Sequence[int], cpu: str
) -> float:
    """The best time of a function of one array, whose type `kind` makes."""
    module = optpy.Module.create("gemm")
    with module.building():
        func.FuncOp.from_py_func(kind(shape, np.float32), name="main")(body)
    run = optpy.compile(module, threads=1, cpu=cpu).run
    call = partial(run, {"arg0": RANDOM.random(shape, np.float32)})
    return min(timeit.repeat(call, timer=time.thread_time, number=1, repeat=20))


def peak(target: Target) -> float:
    shape = (target.registers * 3 // 4, target.lanes)

    def spin(memory: optpy.Value) -> None:
        with scope():
            buffer = Buffer(memory)
            first = [buffer.load((row, 0), target.lanes) for row in range(shape[0])]
            last = accumulate(0, PEAK_ROUNDS, first, lambda _, sums: [fma(s, 0.5, 1) for s in sums])
            for row, total in enumerate(last):
                buffer[row, 0] = total

    return 2 * PEAK_ROUNDS * shape[0] * shape[1] / seconds(spin, memref_type, shape, target.cpu)


def rate(rows: int, depth: int, columns: int, cpu: str) -> float:
    def product(x: optpy.Value) -> optpy.Value:
        return graph.matmul(x, graph.constant(RANDOM.random((depth, columns), np.float32)))

    return 2 * rows * depth * columns / seconds(product, tensor_type, (rows, depth), cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target-cpu", default="host")
    cpu = parser.parse_args().target_cpu
    best = peak(target := find_target(cpu))
    print(f"Peak for {target.cpu}: {best / 1e9:.1f} GFLOP/s\n")
    print("| Rows x depth x columns | GFLOP/s | Of peak |")
    print("|---|---|---|")
    for shape in SHAPES:
        flops = rate(*shape, cpu)
        print(f"| {'x'.join(map(str, shape))} | {flops / 1e9:.1f} | {flops / best:.0%} |")


if __name__ == "__main__":
    main()
