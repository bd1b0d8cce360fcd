"""Times compiling and running long chains of graph ops, which should grow linearly."""

import argparse
import time

import numpy as np

import optpy
from optpy.arrays import tensor_type
from optpy.dialects import graph
from optpy.upstream import func

LINKS = {
    "element-wise, which fuse": lambda y, x: graph.tanh(graph.add(y, x)),
    "a kernel call each": lambda y, x: graph.tanh(graph.scan(y, 0)),
}


def chain(link: str, ops: int) -> optpy.Module:
    module = optpy.Module.create()
    with module.building():
        kind = tensor_type([4, 4], np.float32)
        main = func.FuncOp("main", ([kind], [kind]))
        with optpy.ir.InsertionPoint(main.add_entry_block()):
            x = y = main.arguments[0]
            for _ in range(ops // 2):
                y = LINKS[link](y, x)
            func.ReturnOp([y])
    return module


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lengths", type=int, nargs="*", default=[10_000, 100_000])
    inputs = {"arg0": np.linspace(-1, 1, 16, dtype=np.float32).reshape(4, 4)}
    print("| Ops | Kind | Compile, CPU | Interpret, CPU | Difference |\n|---|---|---|---|---|")
    for ops in parser.parse_args().lengths:
        for link in LINKS:
            module, results, cells = chain(link, ops), [], []
            for backend in ("jit", "interpreter"):
                start = time.process_time()
                results.append(optpy.compile(module, backend=backend).run(inputs)["result0"])
                cells.append(f"{time.process_time() - start:.1f} s")
            difference = np.abs(results[0] - results[1]).max()
            print(f"| {ops:,} | {link} | {' | '.join(cells)} | {difference:.0e} |", flush=True)


if __name__ == "__main__":
    main()
