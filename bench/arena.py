"""Compares each model's arena with its peak of live bytes."""

import argparse
from pathlib import Path

import onnx
from cases import add_case_arguments, chosen_cases

import optpy
from optpy.passes.low.plan import memory_plan
from optpy.passes.pipelines import Level, lower
from optpy.translate.onnx import Model

LIGHT_MODELS = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"


def report(name: str, module: optpy.Module) -> None:
    lower(module, Level.LOW)
    plan = memory_plan(module.body.operations[0])
    arena, peak = plan.arena_bytes, plan.peak_bytes
    print(f"| {name} | {arena:,} | {peak:,} | {arena / peak - 1:.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_case_arguments(parser)
    parser.add_argument("--light", action="store_true", help="also onnx's nine light models")
    arguments = parser.parse_args()
    print("| Model | Arena, bytes | Peak live, bytes | Excess |\n|---|---|---|---|")
    for case in chosen_cases(parser, arguments):
        report(case.name, Model.load(case.model_path).build(arrays=case.inputs()).module)
    for path in sorted(LIGHT_MODELS.glob("*.onnx")) if arguments.light else []:
        report(path.stem, optpy.load(path))


if __name__ == "__main__":
    main()
