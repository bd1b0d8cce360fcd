"""A model's inputs, and the binding of their symbolic dimensions."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from optpy import Error, require
from optpy.dialects.graph import Array, Shape
from optpy.translate.onnx.protos import TensorShapeProto, ValueInfoProto
from optpy.translate.onnx.tensors import DTYPES, type_name


class NeedsInputs(Error):
    """The model cannot be built until the shapes or the contents of its inputs are known."""


@dataclass(frozen=True)
class Input:
    """An input of a model. A size is a number or a name; `shape` is None if the rank is open."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str, ...] | None

    @classmethod
    def of(cls, info: ValueInfoProto) -> "Input":
        kind = (info.type.WhichOneof("value") or "missing_type").removesuffix("_type")
        require(kind == "tensor", f"input '{info.name}' has the unsupported type '{kind}'")
        tensor = info.type.tensor_type
        require(
            tensor.elem_type in DTYPES,
            f"input '{info.name}' has the unsupported element type {type_name(tensor.elem_type)}",
        )
        sizes = (_size(dim, f"{info.name}.{axis}") for axis, dim in enumerate(tensor.shape.dim))
        return cls(
            info.name, DTYPES[tensor.elem_type], tuple(sizes) if tensor.HasField("shape") else None
        )

    def bind(self, array: Array, dims: dict[str, int]) -> None:
        """Checks an array for this input, and adds the sizes that it fixes to `dims`."""
        require(
            array.dtype.newbyteorder("=") == self.dtype,
            f"input '{self.name}' must be {self.dtype}, not {array.dtype.name}; "
            f"convert it with .astype('{self.dtype}')",
        )
        if self.shape is None:
            return
        named = (
            f"{s}={dims[s]}" if isinstance(s, str) and s in dims else str(s) for s in self.shape
        )
        wrong = f"input '{self.name}' must have shape [{', '.join(named)}], not {list(array.shape)}"
        require(array.ndim == len(self.shape), wrong)
        for size, given in zip(self.shape, array.shape, strict=True):
            require(
                given == (dims.setdefault(size, given) if isinstance(size, str) else size), wrong
            )


def _size(dim: TensorShapeProto.Dimension, unnamed: str) -> int | str:
    if dim.HasField("dim_value") and dim.dim_value >= 0:
        return dim.dim_value
    return unnamed if dim.dim_param in ("", "?", "None") else dim.dim_param


def symbols_of(inputs: Sequence[Input]) -> list[str]:
    sizes = (size for input in inputs for size in input.shape or ())
    return list(dict.fromkeys(size for size in sizes if isinstance(size, str)))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in names) or "none"


def bind_shapes(
    inputs: Sequence[Input], dims: Mapping[str, int], arrays: Mapping[str, Array] | None
) -> list[Shape]:
    """The shape of each input, from `dims` and from the arrays that it is to be run on."""
    symbols, names, bound = symbols_of(inputs), [input.name for input in inputs], dict(dims)
    for name, size in dims.items():
        require(
            name in symbols, f"the inputs have no dimension '{name}'; they have {_listed(symbols)}"
        )
        require(isinstance(size, Integral) and size >= 0, f"dimension '{name}' cannot be {size!r}")
    if arrays is not None:
        for name in arrays:
            require(name in names, f"the model has no input '{name}'; it has {_listed(names)}")
        for input in inputs:
            require(input.name in arrays, f"input '{input.name}' is missing")
            input.bind(arrays[input.name], bound)
        return [arrays[name].shape for name in names]
    if unbound := [symbol for symbol in symbols if symbol not in bound]:
        flags = " ".join(f"--dim {shlex.quote(f'{symbol}=N')}" for symbol in unbound)
        subject = "dimensions {} have" if len(unbound) > 1 else "dimension {} has"
        raise NeedsInputs(f"the symbolic {subject.format(_listed(unbound))} no size; use {flags}")
    shapes = []
    for input in inputs:
        if input.shape is None:
            raise NeedsInputs(f"input '{input.name}' declares no shape; give it an array to run on")
        shapes.append(tuple(bound[size] if isinstance(size, str) else size for size in input.shape))
    return shapes
