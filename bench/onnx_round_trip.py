"""Writes each model as ONNX at each graph level, and compares that with the original.

The written model must pass onnx's full checker, run in onnxruntime and import again. The error is
relative to the largest output.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from cases import add_case_arguments, chosen_cases

import optpy
from optpy.translate.onnx import Model

LEVELS = {"imported": "", "optimized": "graph-optimize", "lowered": "graph-lower"}
TOLERANCE = 1e-4


def run(path: Path, inputs: dict[str, Any]) -> dict[str, Any]:
    session = onnxruntime.InferenceSession(path)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_case_arguments(parser)
    worst = 0.0
    print(f"{'model':20}{'level':12}{'writing':>9}{'error':>10}")
    for case in chosen_cases(parser, parser.parse_args()):
        inputs = case.inputs()
        expected = run(case.model_path, inputs)
        module = Model.load(case.model_path).build(arrays=inputs).module
        for level, pipeline in LEVELS.items():
            optpy.Pipeline(pipeline).run(module)
            with tempfile.TemporaryDirectory() as folder:
                path, start = Path(folder, "model.onnx"), time.perf_counter()
                module.save(path)
                seconds = time.perf_counter() - start
                onnx.checker.check_model(path, full_check=True)
                optpy.load(path)
                actual = run(path, inputs)
            error = max(np.abs(actual[k] - y).max() / np.abs(y).max() for k, y in expected.items())
            worst = np.maximum(worst, error)
            print(f"{case.name:20}{level:12}{seconds:7.2f} s{error:10.1e}", flush=True)
    raise SystemExit(0 if worst <= TOLERANCE else 1)


if __name__ == "__main__":
    main()
