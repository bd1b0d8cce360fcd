"""Shows --check-each and opt-py-reduce on real models. It exits 1 if a claim does not hold.

alarms  checks every pass of `compile` on each model: none may fail or go unchecked
bisect  plants a fault at each stage of ResNet-50's compile, and times the search for it
reduce  plants a fault on one kind of layer, and shrinks ResNet-50 while it shows
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import onnx
from cases import MODELS, Case

import optpy
from optpy.passes.pipelines import Level, stages

TOOLS = Path(sys.executable).parent
FAULTS = f"--load={Path(__file__).resolve().parents[1] / 'test' / 'support' / 'planted_faults.py'}"
MOST_COMPILES, MOST_OPS, MOST_SECONDS = 10, 5, 120
# Writing the weights out would make a plain compile look longer than it is.
SMALL_OUTPUT = ["--mlir-elide-resource-strings-if-larger=0", "-o", "out.mlir"]
BLAME = re.compile(r"pass '([\w-]+)' \(number \d+\) on \S+(?: @\S+)? broke")
SYMPTOMS = {"scale": " broke @main", "crash": " crashed", "fail": "cannot handle"}

# Each fault, and the stage that it goes before.
PLANTED = [
    ("func.func(plant-on{op=graph.pool how=scale})", "graph-optimize"),
    ("plant-scaled-packed-weights", "irgen"),
    ("plant-overlapping-buffers", "codegen"),
    ("plant-llvm-difference-for-sum", None),
]
TO_REDUCE = [
    ("graph.pool", "scale"),
    ("graph.conv", "scale"),
    ("graph.add", "scale"),
    ("graph.conv", "crash"),
    ("graph.gemm", "fail"),
]


def model_arguments(case: Case) -> list[str]:
    """The model, with each of its symbolic sizes bound as in the case's inputs."""
    inputs, dims = case.inputs(), {}
    for declared in onnx.load(case.model_path, load_external_data=False).graph.input:
        sizes = zip(declared.type.tensor_type.shape.dim, inputs[declared.name].shape, strict=True)
        dims |= {dim.dim_param: size for dim, size in sizes if dim.dim_param}
    return [str(case.model_path), *(f"--dim={name}={size}" for name, size in dims.items())]


def timed(folder: Path, tool: str, *arguments: str) -> tuple[float, int, str]:
    """The seconds, the exit status and the messages of a command."""
    start = time.perf_counter()
    done = subprocess.run([TOOLS / tool, *arguments], cwd=folder, capture_output=True, text=True)
    return time.perf_counter() - start, done.returncode, done.stderr.strip()


def alarms(folder: Path, names: list[str]) -> bool:
    holds = True
    for name in names or sorted(path.stem for path in MODELS.glob("*.onnx")):
        arguments = [*model_arguments(Case(name)), "--compile", "--check-each", *SMALL_OUTPUT]
        seconds, status, said = timed(folder, "opt-py", *arguments)
        print(f"{name:14} {seconds:6.1f} s  {said}", flush=True)
        holds &= status == 0 and said.endswith(" 0 unchecked")
    return holds


def bisect(folder: Path, names: list[str]) -> bool:
    model = [*model_arguments(Case(names[0] if names else "resnet50")), *SMALL_OUTPUT]
    plain = min(timed(folder, "opt-py", *model, "--compile")[0] for _ in range(3))
    print(f"{'plain compile':34} {plain:6.1f} s", flush=True)
    holds = True
    for fault, stage in [("", None), *PLANTED]:
        steps = stages(Level.GRAPH, Level.LLVM)
        steps.insert(steps.index(stage) if stage else len(steps), fault)
        pipeline = f"--pass-pipeline=builtin.module({','.join(filter(None, steps))})"
        seconds, status, said = timed(
            folder, "opt-py", *model, FAULTS, pipeline, "--check-each=bisect"
        )
        planted, blamed = re.findall(r"plant-[\w-]+", fault), BLAME.findall(said)
        is_right = blamed == planted and status == len(planted)
        label, verdict = planted[0] if planted else "no fault", "right" if is_right else said
        print(
            f"{label:34} {seconds:6.1f} s  {seconds / plain:4.1f} compiles  {verdict}", flush=True
        )
        holds &= is_right and seconds < MOST_COMPILES * plain
    return holds


def reduce(folder: Path, names: list[str]) -> bool:
    model = model_arguments(Case(names[0] if names else "resnet50"))
    holds = True
    for op, how in TO_REDUCE:
        passes = [FAULTS, f"--plant-on=op={op} how={how}", "--compile"]
        seconds, status, said = timed(folder, "opt-py-reduce", *model, *passes, "-o", "small.mlir")
        if status != 0 or SYMPTOMS[how] not in said:
            print(said)
            return False
        left = [
            x.operation.name for x in optpy.walk(optpy.load(folder / "small.mlir").operation)[2:]
        ]
        print(f"{how:6} {op:12} {seconds:6.1f} s  {said.splitlines()[-1]}:", *left, flush=True)
        holds &= len(left) <= MOST_OPS and seconds < MOST_SECONDS
    return holds


def main() -> None:
    claims = {claim.__name__: claim for claim in (alarms, bisect, reduce)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("claim", choices=claims)
    parser.add_argument("cases", nargs="*", help="names of input files in bench/models")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not claims[arguments.claim](Path(folder), arguments.cases))


if __name__ == "__main__":
    main()
