"""A model's inputs, and the binding of their symbolic dimensions."""

import shlex
from collections.abc import Mapping, Sequence
from numbers import Integral

from optpy import Error, require
from optpy.dialects.graph import Shape
from optpy.ports import Input
from optpy.translate.onnx.protos import TensorShapeProto, ValueInfoProto
from optpy.translate.onnx.tensors import DTYPES, type_name


class NeedsInputs(Error):
    """The model cannot be built until the shapes or the contents of its inputs are known."""


def declared_input(info: ValueInfoProto) -> Input:
    kind = (info.type.WhichOneof("value") or "missing_type").removesuffix("_type")
    require(kind == "tensor", f"input '{info.name}' has the unsupported type '{kind}'")
    tensor = info.type.tensor_type
    require(
        tensor.elem_type in DTYPES,
        f"input '{info.name}' has the unsupported element type {type_name(tensor.elem_type)}",
    )
    shape = tuple(_size(dim, f"{info.name}.{axis}") for axis, dim in enumerate(tensor.shape.dim))
    return Input(info.name, shape if tensor.HasField("shape") else None, DTYPES[tensor.elem_type])


def _size(dim: TensorShapeProto.Dimension, unnamed: str) -> int | str:
    if dim.HasField("dim_value") and dim.dim_value >= 0:
        return dim.dim_value
    return unnamed if dim.dim_param in ("", "?", "None") else dim.dim_param


def _symbols_of(inputs: Sequence[Input]) -> list[str]:
    sizes = (size for input in inputs for size in input.shape or ())
    return list(dict.fromkeys(size for size in sizes if isinstance(size, str)))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in names) or "none"


def check_dims(inputs: Sequence[Input], dims: Mapping[str, int]) -> None:
    symbols = _symbols_of(inputs)
    for name, size in dims.items():
        require(
            name in symbols, f"the inputs have no dimension '{name}'; they have {_listed(symbols)}"
        )
        require(isinstance(size, Integral) and size >= 0, f"dimension '{name}' cannot be {size!r}")


def bound_shapes(inputs: Sequence[Input], dims: Mapping[str, int]) -> list[Shape]:
    """The shape of each input, when there are no arrays to take it from."""
    if unbound := [symbol for symbol in _symbols_of(inputs) if symbol not in dims]:
        flags = " ".join(f"--dim {shlex.quote(f'{symbol}=N')}" for symbol in unbound)
        subject = "dimensions {} have" if len(unbound) > 1 else "dimension {} has"
        raise NeedsInputs(f"the symbolic {subject.format(_listed(unbound))} no size; use {flags}")
    shapes = []
    for input in inputs:
        if input.shape is None:
            raise NeedsInputs(f"input '{input.name}' declares no shape; give it an array to run on")
        shapes.append(tuple(dims[size] if isinstance(size, str) else size for size in input.shape))
    return shapes
