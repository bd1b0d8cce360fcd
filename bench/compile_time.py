"""Times file to first result, for opt-py and for IREE, each in new processes.

IREE gets the model with its input sizes already fixed, and compiles it for the host CPU.
`memory` is opt-py's peak resident size.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from cases import Case, add_case_arguments, chosen_cases

MIB = 1 << 20
# A small process starts each command, because a child's peak begins at its parent's size.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measured(folder: Path, *commands: list[object]) -> tuple[float, int]:
    """The seconds that the commands take, and the largest resident size in bytes."""
    start, peaks = time.perf_counter(), []
    for command in commands:
        line = [sys.executable, "-IS", "-c", MEASURE, *map(str, command)]
        peaks.append(int(subprocess.check_output(line, cwd=folder)))
    return time.perf_counter() - start, max(peaks) * (1 if sys.platform == "darwin" else 1024)


def ours(case: Case, folder: Path) -> tuple[float, int]:
    tool = Path(sys.executable).parent / "opt-py-run"
    return measured(folder, [tool, case.model_path, "--inputs", case.inputs_path, "-o", "out.npz"])


def iree(case: Case, folder: Path, tools: Path) -> float:
    model, inputs = case.static_model(), case.inputs()
    onnx.save(model, folder / "model.onnx")
    for number, declared in enumerate(model.graph.input):
        np.save(folder / f"{number}.npy", inputs[declared.name])
    host = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    upgrade = ["--opset-version=17"] if model.opset_import[0].version < 17 else []
    seconds, _ = measured(
        folder,
        [tools / "iree-import-onnx", "model.onnx", *upgrade, "-o", "model.mlir"],
        [
            tools / "iree-compile",
            "model.mlir",
            *host,
            "--iree-llvmcpu-target-cpu=host",
            "-o",
            "model.vmfb",
        ],
        [
            *(tools / "iree-run-module", "--module=model.vmfb", "--device=local-task"),
            *(f"--input=@{number}.npy" for number in range(len(inputs))),
            "--output=@out.npy",
        ],
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_case_arguments(parser)
    parser.add_argument(
        "--iree",
        type=Path,
        default=Path(sys.executable).parent,
        help="the folder of IREE's commands",
    )
    parser.add_argument("--repeats", type=int, default=2, help="each figure is the best of these")
    arguments = parser.parse_args()
    cases = chosen_cases(parser, arguments)
    if not (arguments.iree / "iree-compile").exists():
        parser.error(f"{arguments.iree} has no iree-compile; see bench/requirements.txt")
    print("| Model | opt-py | IREE | Speed-up | Memory | Weights |")
    print("|---|---|---|---|---|---|")
    for case in cases:
        with tempfile.TemporaryDirectory() as name:
            repeats, folder = range(arguments.repeats), Path(name)
            seconds, peak = min(ours(case, folder) for _ in repeats)
            theirs = min(iree(case, folder, arguments.iree.resolve()) for _ in repeats)
        print(
            f"| {case.name} | {seconds:.2f} s | {theirs:.2f} s | {theirs / seconds:.1f}x "
            f"| {peak // MIB} MiB | {case.model_path.stat().st_size / MIB:.1f} MiB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
