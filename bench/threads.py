"""Times what threads cost when they cannot help: on too few cores, and between calls. Linux only.

`crowded` has threads for every core, but all of them are then confined to one core. `idle` is
the CPU time that the process uses in the second after a call.
"""

import argparse
import os
import threading
import time
from statistics import median

from cases import add_case_arguments, chosen_cases

import optpy
from optpy.passes.pipelines import lower
from optpy.runtime.profile import latencies
from optpy.translate.onnx import Model


def confine(cores: set[int]) -> None:
    for thread in threading.enumerate():
        os.sched_setaffinity(thread.native_id or 0, cores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_case_arguments(parser)
    cores = os.sched_getaffinity(0)
    print(f"| Model | 1 thread | {len(cores)} | {8 * len(cores)} | Crowded | Idle |")
    print("|---|---|---|---|---|---|")
    for case in chosen_cases(parser, parser.parse_args()):
        inputs = case.inputs()
        module = Model.load(case.model_path).build(arrays=inputs).module
        lower(module)
        programs = [optpy.compile(module, threads=n) for n in (1, len(cores), 8 * len(cores))]
        times = [median(latencies(lambda p=p, x=inputs: p.run(x))) for p in programs]
        confine({min(cores)})
        times.append(median(latencies(lambda p=programs[1], x=inputs: p.run(x))))
        confine(cores)
        start = time.process_time()
        time.sleep(1)
        cells = (f"{seconds * 1e3:.4g} ms" for seconds in (*times, time.process_time() - start))
        print(f"| {case.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
