"""Builds real models as C source and as bundles, runs each from a C program, and checks them.

An error is the largest difference from onnxruntime's result, as a share of its largest magnitude;
above 1e-4 the script fails. A time is one thread's CPU time, in the best of several runs.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from cases import Case, add_case_arguments, chosen_cases

import optpy
from optpy.arrays import Array
from optpy.translate.onnx import Model

TOLERANCE = 1e-4
SECONDS = 1
STRICT = "-std=c99 -pedantic -Wall -Werror"
# A label, the pipeline that runs first, and the file to write.
FORMS = (
    ("C, as imported", "", "model.c"),
    ("C, lowered", "graph-optimize,graph-lower", "model.c"),
    ("C, low level", "graph-optimize,irgen,low-optimize", "model.c"),
    ("bundle", "", "model.o"),
)

PROGRAM = r"""
#define _POSIX_C_SOURCE 200112L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "model.h"

static void *memory(size_t size, const char *file)
{
    void *block;
    FILE *stream = file ? fopen(file, "rb") : NULL;
    if (posix_memalign(&block, 64, size) || (file && !(stream && fread(block, size, 1, stream))))
        exit(2);
    return block;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void)
{
#ifdef MODEL_WEIGHTS_FILE
    const void *weights = memory(MODEL_WEIGHTS_BYTES, MODEL_WEIGHTS_FILE);
#else
    const void *weights = model_weights;
#endif
    void *arena = memory(MODEL_ARENA_BYTES, NULL), *arrays[] = {@ARRAYS};
    size_t sizes[] = {@OUTPUT_BYTES};
    double best = 1e9, end = now() + @SECONDS;
    do {
        double start = now();
        if (model_run(@ARGUMENTS, weights, arena))
            return 1;
        double taken = now() - start;
        best = taken < best ? taken : best;
    } while (now() < end);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        fwrite(arrays[@INPUTS + i], sizes[i], 1, stdout);
    fprintf(stderr, "%g\n", best);
    return 0;
}
"""


def run_from_c(
    module: optpy.Module, file: str, inputs: list[Array], like: list[Array], compiler: str
) -> tuple[list[Array], float]:
    """The outputs, which are shaped `like` these, and the time of one run."""
    arrays = [f'memory({x.nbytes}, "input{number}")' for number, x in enumerate(inputs)]
    arrays += [f"memory({x.nbytes}, NULL)" for x in like]
    fields = {
        "ARRAYS": ", ".join(arrays),
        "ARGUMENTS": ", ".join(f"arrays[{number}]" for number in range(len(arrays))),
        "OUTPUT_BYTES": ", ".join(str(x.nbytes) for x in like),
        "INPUTS": str(len(inputs)),
        "SECONDS": str(SECONDS),
    }
    with TemporaryDirectory() as folder:
        module.save(Path(folder, file))
        Path(folder, "main.c").write_text(re.sub(r"@(\w+)", lambda m: fields[m[1]], PROGRAM))
        for number, array in enumerate(inputs):
            array.tofile(Path(folder, f"input{number}"))
        command = [*shlex.split(f"{compiler} {STRICT}"), "main.c", file, "-lm"]
        subprocess.run(command, cwd=folder, check=True)
        done = subprocess.run(["./a.out"], cwd=folder, capture_output=True, check=True)
    starts = np.cumsum([0, *(x.nbytes for x in like)])
    pairs = zip(like, starts, strict=False)
    outputs = [np.frombuffer(done.stdout, x.dtype, x.size, at).reshape(x.shape) for x, at in pairs]
    return outputs, float(done.stderr)


def jit_seconds(module: optpy.Module, inputs: dict[str, Array]) -> float:
    program, times = optpy.compile(module, threads=1), []
    end = time.thread_time() + SECONDS
    while (start := time.thread_time()) < end:
        program.run(inputs)
        times.append(time.thread_time() - start)
    return min(times)


def check(case: Case, compiler: str) -> bool:
    proto, given = case.static_model(), case.inputs()
    inputs = {declared.name: given[declared.name] for declared in proto.graph.input}
    expected = onnxruntime.InferenceSession(proto.SerializeToString()).run(None, inputs)
    module = Model(proto).build().module
    jit, errors = jit_seconds(module, inputs), []
    for label, pipeline, file in FORMS:
        optpy.Pipeline(pipeline).run(staged := module.clone())
        outputs, seconds = run_from_c(staged, file, list(inputs.values()), expected, compiler)
        pairs = zip(outputs, expected, strict=True)
        errors.append(np.max([np.abs(a - b).max() / np.abs(b).max() for a, b in pairs]))
        cells = f"{errors[-1]:.1e} | {seconds * 1e3:.4g} ms | {seconds / jit:.2f}"
        print(f"| {case.name} | {label} | {cells} |", flush=True)
    return all(error <= TOLERANCE for error in errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_case_arguments(parser)
    parser.add_argument("--compiler", default="cc -O3 -march=native -ffp-contract=fast")
    arguments = parser.parse_args()
    print("| Model | Form | Error | Time | Over the JIT's |")
    print("|---|---|---|---|---|")
    passed = [check(case, arguments.compiler) for case in chosen_cases(parser, arguments)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
