"""Times each feature on a tiny model, a usual one, and ten times that, to show how it grows.

The models are stacks of residual blocks that nothing was tuned to. Each feature is timed as a call
in Python and as a whole command. The passes that grow fastest are listed at the end.
"""

import argparse
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import chdir

import numpy as np

import optpy
from optpy.arrays import tensor_type
from optpy.dialects import graph
from optpy.upstream import func

SHAPE = (1, 24, 15, 15)


def write_model(blocks):
    random, module = np.random.default_rng(0), optpy.Module.create()

    def weights(*shape):
        return graph.constant(random.normal(0, 0.05, shape).astype(np.float32))

    with module.building():

        @func.func(tensor_type(SHAPE, np.float32))
        def main(x):
            one, statistics = [1, 1], [graph.constant(np.ones(SHAPE[1], np.float32))] * 4
            for block in range(blocks):
                with optpy.ir.Location.name(f"block{block}"):
                    y = graph.conv(x, weights(24, 24, 3, 3), weights(24), one, one, one, one, 1)
                    y = graph.matmul(graph.relu(graph.batch_norm(y, *statistics)), weights(15, 15))
                    x = graph.add(x, graph.softmax(y, 3) if block == 0 else graph.tanh(y))
            return x

    module.save("m.onnx")
    inputs = {"arg0": random.normal(size=SHAPE).astype(np.float32)}
    np.savez("in.npz", **inputs)
    return inputs


def compile_with(*instruments):
    optpy.Pipeline("compile").run(optpy.load("m.onnx"), instruments)


def features(inputs):
    """Each feature's name, call and command."""
    run, compile = "opt-py-run m.onnx --inputs in.npz -o out.npz", "opt-py m.onnx --compile -o o"
    return [
        ("import", lambda: optpy.load("m.onnx"), "opt-py m.onnx -o o"),
        ("compile", compile_with, compile),
        ("compile and run", lambda: optpy.compile("m.onnx").run(inputs), run),
        (
            "interpret",
            lambda: optpy.compile("m.onnx", backend="interpreter").run(inputs),
            f"{run} --backend=interpreter",
        ),
        (
            "compile with dumps",
            lambda: compile_with(optpy.DumpDirectory("dumps")),
            f"{compile} -ir-dump-directory=dumps",
        ),
        ("report", lambda: optpy.write_report("dumps", "r.html"), "opt-py-view dumps -o r.html"),
        ("check each pass", lambda: compile_with(optpy.CheckEach()), f"{compile} --check-each"),
        (
            "reduce",
            lambda: optpy.reduce(optpy.load("m.onnx"), lambda m: "graph.softmax" in str(m)),
            "opt-py-reduce m.onnx --test='grep -q graph.softmax' -o small.mlir",
        ),
    ]


def seconds(action, *arguments, **keywords):
    start = time.perf_counter()
    action(*arguments, **keywords)
    return time.perf_counter() - start


def measure(blocks):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shell = {"shell": True, "check": True, "capture_output": True}
        figures = {
            name: (seconds(call), seconds(subprocess.run, command, **shell))
            for name, call, command in features(write_model(blocks))
        }
        compile_with(timing := optpy.Timing())
    passes = Counter()
    for step, spent in timing.seconds.items():
        passes[step.name] += spent
    return figures, passes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=30, help="of the usual model, 9 ops each")
    sizes = [1, (usual := parser.parse_args().blocks), 10 * usual]
    optpy.Pipeline("compile")  # imports the compiler
    (tiny, _), (small, small_passes), (large, large_passes) = map(measure, sizes)
    print("| Seconds, call / command |", " | ".join(f"{n} blocks" for n in sizes), "| Growth |")
    print("|---|---|---|---|---|")
    for name in tiny:
        cells = (f"{size[name][0]:.2f} / {size[name][1]:.2f}" for size in (tiny, small, large))
        print(f"| {name} | {' | '.join(cells)} | {large[name][0] / small[name][0]:.1f}x |")
    growth = {n: spent / small_passes[n] for n, spent in large_passes.items() if spent > 0.02}
    for name, factor in Counter(growth).most_common(3):
        print(f"{name}: {large_passes[name]:.2f} s, {factor:.1f}x")


if __name__ == "__main__":
    main()
