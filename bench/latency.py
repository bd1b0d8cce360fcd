"""Times opt-py beside onnxruntime and OpenVINO, in f32, called from Python.

The engines take turns, in short rounds. Each figure is the median of an engine's best round.
`speed-up` is against the faster peer. `error` is the largest difference from onnxruntime's result,
as a share of its largest magnitude.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import openvino
from cases import Case, add_case_arguments, chosen_cases

import optpy

Call = Callable[[], Any]

ROUND_SECONDS = 0.05
# The peers' idle threads spin for a while, which would slow whoever runs next.
PAUSE_SECONDS = 0.1


def engines(case: Case, threads: int) -> dict[str, Call]:
    model, inputs = case.static_model().SerializeToString(), case.inputs()
    program = optpy.compile(case.model_path, threads=threads)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = onnxruntime.InferenceSession(model, options)
    core = openvino.Core()
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(core.read_model(model), "CPU", settings).create_infer_request()
    return {
        "opt-py": lambda: program.run(inputs),
        "onnxruntime": lambda: session.run(None, inputs),
        "OpenVINO": lambda: request.infer(inputs, share_inputs=True, share_outputs=True),
    }


def round_median(call: Call) -> float:
    time.sleep(PAUSE_SECONDS)
    call()
    times: list[float] = []
    deadline = time.perf_counter() + ROUND_SECONDS
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def relative_error(calls: dict[str, Call]) -> float:
    pairs = zip(calls["opt-py"]().values(), calls["onnxruntime"](), strict=True)
    return max(float(np.abs(ours - theirs).max() / np.abs(theirs).max()) for ours, theirs in pairs)


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.1f} µs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_case_arguments(parser)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=8)
    arguments = parser.parse_args()
    cases = chosen_cases(parser, arguments)
    print("| Model | Threads | opt-py | onnxruntime | OpenVINO | Speed-up | Error |")
    print("|---|---|---|---|---|---|---|")
    for case in cases:
        for threads in arguments.threads:
            calls = engines(case, threads)
            error = relative_error(calls)
            rounds = [list(map(round_median, calls.values())) for _ in range(arguments.rounds)]
            ours, *peers = best = np.min(rounds, axis=0)
            cells = [case.name, threads, *map(duration, best), f"{min(peers) / ours:.2f}x"]
            print("|", " | ".join(map(str, cells)), f"| {error:.1e} |", flush=True)


if __name__ == "__main__":
    main()
