"""Times every output format on ResNet-50, and on a model of ten times the size.

The large model is ten ResNet-50s with weights and image sizes of their own, so that neither
constants nor kernels are shared. A figure is CPU time, with the stages that the format has to run.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from cases import Case
from onnx import compose, numpy_helper

import optpy
from optpy.translate.onnx import Model

FORMATS = (
    *("mlir", "bytecode", "script", "dot", "svg", "onnx"),
    *("c", "llvm", "llvm{optimized}", "asm", "bundle"),
)


def copies_of_resnet50(count: int) -> optpy.Module:
    original = Case("resnet50").static_model()
    whole = onnx.ModelProto(ir_version=original.ir_version, opset_import=original.opset_import)
    for number in range(count):
        graph = compose.add_prefix_graph(original.graph, f"copy{number}/")
        for weight in graph.initializer:
            if (array := numpy_helper.to_array(weight)).dtype == np.float32:
                scaled = array * np.float32(1 + number / 1000)
                weight.CopyFrom(numpy_helper.from_array(scaled, weight.name))
        graph.input[0].type.tensor_type.shape.dim[-1].dim_value += 32 * number
        for output in graph.output:
            output.type.tensor_type.ClearField("shape")
        whole.graph.MergeFrom(graph)
    return Model(whole).build().module


def cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure(module: optpy.Module, format: str, repeats: int) -> tuple[float, int]:
    """The least time, and the bytes of all files."""
    times = []
    for _ in range(repeats):
        with TemporaryDirectory() as folder:
            start = cpu_seconds()
            module.save(Path(folder, "model.out"), format)
            times.append(cpu_seconds() - start)
            size = sum(file.stat().st_size for file in Path(folder).iterdir())
    return min(times), size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=FORMATS)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    small, large = copies_of_resnet50(1), copies_of_resnet50(10)
    print("| Format | ResNet-50 | Output | Ten times the size | Growth |")
    print("|---|---|---|---|---|")
    for format in arguments.formats:
        once, size = measure(small, format, arguments.repeats + 1)  # the first also imports
        tenfold, _ = measure(large, format, arguments.repeats)
        cells = f"{once:.2f} s | {size / 1e6:.2f} MB | {tenfold:.2f} s | {tenfold / once:.1f}x"
        print(f"| `{format}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
