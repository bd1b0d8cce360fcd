"""Builds the benchmark models into bench/models/, each with sample inputs in NAME.npz.

Image models have the symbolic dimensions `batch`, `height` and `width`, and text models
`batch_size` and `sequence_length`. A file NAME-VARIANT.npz holds inputs of another size for NAME.
"""

import argparse
import shutil
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download
from torch import nn

MODELS = Path(__file__).parent / "models"
RANDOM = np.random.default_rng(0)

Arrays = dict[str, Any]


class Logits(nn.Module):
    """A `transformers` model with one input and one output."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.model(x).logits


def images(batch: int = 1, height: int = 224, width: int = 224, channels: int = 3) -> Arrays:
    return {"pixel_values": RANDOM.standard_normal((batch, channels, height, width), np.float32)}


def tokens(batch: int = 1, length: int = 128) -> Arrays:
    return {"input_ids": RANDOM.integers(1000, 30000, (batch, length))}


def sentences(batch: int = 1, length: int = 128) -> Arrays:
    mask = np.ones((batch, length), np.int64)
    mask[:, length - length // 8 :] = 0
    return tokens(batch, length) | {"attention_mask": mask, "token_type_ids": np.zeros_like(mask)}


def save_inputs(name: str, sample: Arrays, **variants: Arrays) -> None:
    np.savez(MODELS / name, **sample)
    for variant, arrays in variants.items():
        np.savez(MODELS / f"{name}-{variant}", **arrays)


def export(name: str, model: nn.Module, example: Arrays, symbolic: dict[int, str]) -> None:
    """`example` has no size 1 on a symbolic axis, which the exporter would take as fixed."""
    torch.onnx.export(
        model.eval(),
        tuple(map(torch.from_numpy, example.values())),
        MODELS / f"{name}.onnx",
        input_names=list(example),
        output_names=["logits"],
        dynamic_shapes=[symbolic],
        external_data=False,
        verbose=False,
    )


def calibrated(model: nn.Module) -> nn.Module:
    """Gives an untrained model batch-norm statistics, without which its activations vanish."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = None
    with torch.no_grad():
        model.train()(torch.from_numpy(images(8)["pixel_values"]))
    return model


def cnn(name: str, model: nn.Module) -> None:
    export(name, Logits(model), images(2), {0: "batch", 2: "height", 3: "width"})
    save_inputs(name, images(), batch8=images(8), odd=images(1, 161, 203))


def resnet18() -> None:
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2, 2, 2, 2], hidden_sizes=[64, 128, 256, 512], num_labels=1000
    )
    cnn("resnet18", calibrated(transformers.ResNetForImageClassification(config)))


def resnet50() -> None:
    model = transformers.ResNetForImageClassification.from_pretrained("microsoft/resnet-50")
    cnn("resnet50", model)


def mobilenetv2() -> None:
    config = transformers.MobileNetV2Config(num_labels=1000, tf_padding=False)
    cnn("mobilenetv2", calibrated(transformers.MobileNetV2ForImageClassification(config)))


def minilm() -> None:
    published = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    shutil.copyfile(published, MODELS / "minilm.onnx")
    save_inputs("minilm", sentences(), batch8=sentences(8), odd=sentences(1, 37))


def distilgpt2() -> None:
    model = transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2", use_cache=False)
    export("distilgpt2", Logits(model), tokens(2, 64), {0: "batch_size", 1: "sequence_length"})
    save_inputs("distilgpt2", tokens(1, 64))


def vit() -> None:
    """ViT-Tiny/16, untrained."""
    config = transformers.ViTConfig(
        hidden_size=192, num_attention_heads=3, intermediate_size=768, num_labels=1000
    )
    export("vit", Logits(transformers.ViTForImageClassification(config)), images(2), {0: "batch"})
    save_inputs("vit", images(), batch8=images(8))


def dense_layers(*widths: int) -> list[nn.Module]:
    pairs = pairwise(widths)
    return [layer for pair in pairs for layer in (nn.Linear(*pair), nn.ReLU())][:-1]


def lenet() -> None:
    model = nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        nn.Flatten(),
        *dense_layers(400, 120, 84, 10),
    )
    export("lenet", model, images(2, 28, 28, 1), {0: "batch"})
    save_inputs("lenet", images(1, 28, 28, 1), batch8=images(8, 28, 28, 1))


def mlp() -> None:
    def features(batch: int) -> Arrays:
        return {"features": RANDOM.standard_normal((batch, 784), np.float32)}

    export("mlp", nn.Sequential(*dense_layers(784, 128, 64, 10)), features(2), {0: "batch"})
    save_inputs("mlp", features(1), batch8=features(8))


BUILDERS: dict[str, Callable[[], None]] = {
    build.__name__: build
    for build in (lenet, mlp, resnet50, minilm, resnet18, mobilenetv2, vit, distilgpt2)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"default: all of {', '.join(BUILDERS)}")
    names = parser.parse_args().models or list(BUILDERS)
    if unknown := set(names) - set(BUILDERS):
        parser.error(f"unknown model {min(unknown)}")
    MODELS.mkdir(exist_ok=True)
    for name in names:
        torch.manual_seed(0)
        BUILDERS[name]()
        print(f"built {name}", flush=True)


if __name__ == "__main__":
    main()
