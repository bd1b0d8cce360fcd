"""The models that build_models.py made, each at the size of one of its input files."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

MODELS = Path(__file__).parent / "models"
HEADLINE = ("resnet18", "resnet50", "mobilenetv2", "minilm", "lenet", "mlp")


@dataclass(frozen=True)
class Case:
    """NAME or NAME-VARIANT."""

    name: str

    @property
    def model_path(self) -> Path:
        return MODELS / f"{self.name.partition('-')[0]}.onnx"

    @property
    def inputs_path(self) -> Path:
        return MODELS / f"{self.name}.npz"

    def inputs(self) -> dict[str, Any]:
        return dict(np.load(self.inputs_path))

    def static_model(self) -> onnx.ModelProto:
        """The model with its input sizes fixed, so that every compiler can specialise."""
        model, inputs = onnx.load(self.model_path), self.inputs()
        for declared in model.graph.input:
            dims = declared.type.tensor_type.shape.dim
            for dim, size in zip(dims, inputs[declared.name].shape, strict=True):
                dim.dim_value = size
        del model.graph.value_info[:]
        return model


def add_case_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", nargs="*", help=f"default: {' '.join(HEADLINE)}")
    parser.add_argument("--all", action="store_true", help="every input file in bench/models")


def chosen_cases(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> list[Case]:
    built = sorted(path.stem for path in MODELS.glob("*.npz"))
    names = built if arguments.all else arguments.cases or HEADLINE
    if missing := [name for name in names if name not in built]:
        parser.error(f"{MODELS} has no {missing[0]}.npz; bench/build_models.py makes the models")
    return [Case(name) for name in names]
