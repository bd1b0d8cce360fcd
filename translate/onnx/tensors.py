"""ONNX's tensors as NumPy arrays, including those kept in files beside the model."""

import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from optpy import Error, require
from optpy.dialects.graph import Array
from optpy.translate.onnx.folding import require_foldable
from optpy.translate.onnx.protos import AttributeProto, GraphProto, SparseTensorProto, TensorProto

LFS_POINTER = b"version https://git-lfs"
LFS_ADVICE = "is a Git LFS pointer, not the data that it stands for; fetch that with `git lfs pull`"

_NAMES = "FLOAT16 DOUBLE BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64"
DTYPES: dict[int, np.dtype[Any]] = {TensorProto.FLOAT: np.dtype(np.float32)} | {
    TensorProto.DataType.Value(name): np.dtype(name.lower()) for name in _NAMES.split()
}


def type_name(code: int) -> str:
    known = code in TensorProto.DataType.values()
    return str(TensorProto.DataType.Name(code)).lower() if known else f"number {code}"


def dtype_from(code: int) -> np.dtype[Any]:
    require(code in DTYPES, f"uses the unsupported element type {type_name(code)}")
    return DTYPES[code]


def array_from(tensor: TensorProto | SparseTensorProto, model: Path | None) -> Array:
    """The elements of a tensor of the model that was read from the file `model`."""
    if isinstance(tensor, SparseTensorProto):
        values, indices = array_from(tensor.values, model), array_from(tensor.indices, model)
        require_foldable(tensor.dims, values.dtype)
        dense = np.zeros(tensor.dims, values.dtype)
        dense.put(
            np.ravel_multi_index(tuple(indices.T), dense.shape) if indices.ndim > 1 else indices,
            values,
        )
        return dense
    dtype = dtype_from(tensor.data_type)
    require(min(tensor.dims, default=0) >= 0, f"has a negative size in {list(tensor.dims)}")
    if tensor.data_location == TensorProto.EXTERNAL:
        array = _external_elements(tensor, dtype, model).reshape(tensor.dims)
    else:
        try:
            array = _embedded_elements(tensor, dtype).reshape(tensor.dims)
        except ValueError:
            raise Error(f"holds data that do not fill its shape, {list(tensor.dims)}") from None
    array.flags.writeable = False
    return array


def attribute_value(attribute: AttributeProto, model: Path | None) -> Any:
    """An attribute as a number, a string, an array or a graph, or a list of numbers or strings."""
    match kind := AttributeProto.AttributeType.Name(attribute.type):
        case "INT" | "FLOAT" | "GRAPH":
            return getattr(attribute, kind[0].lower())
        case "INTS" | "FLOATS":
            return list(getattr(attribute, kind.lower()))
        case "STRING":
            return attribute.s.decode()
        case "STRINGS":
            return [text.decode() for text in attribute.strings]
        case "TENSOR":
            return array_from(attribute.t, model)
        case "SPARSE_TENSOR":
            return array_from(attribute.sparse_tensor, model)
    raise Error(f"has an attribute, '{attribute.name}', of the unsupported type {kind}")


class Weights(Mapping[str, Array]):
    """The initializers of a graph. Each is read when it is first used."""

    def __init__(
        self, body: GraphProto, model: Path | None, read: Mapping[str, Array] | None = None
    ) -> None:
        self._tensors: dict[str, TensorProto | SparseTensorProto] = {
            **{tensor.name: tensor for tensor in body.initializer},
            **{tensor.values.name: tensor for tensor in body.sparse_initializer},
        }
        self._model = model
        self._arrays: dict[str, Array] = dict(read or {})

    def take_embedded(self) -> dict[str, Array]:
        """Reads the initializers that hold their bytes themselves, and clears those bytes."""
        for name, tensor in self._tensors.items():
            dense = isinstance(tensor, TensorProto) and tensor.data_type in DTYPES
            if dense and tensor.HasField("raw_data"):
                self._arrays[name] = self[name]
                tensor.ClearField("raw_data")
        return self._arrays

    def __getitem__(self, name: str) -> Array:
        tensor = self._tensors[name]
        if name not in self._arrays:
            try:
                self._arrays[name] = array_from(tensor, self._model)
            except (Error, OSError, ValueError, IndexError, TypeError) as error:
                cause = error.message if isinstance(error, Error) else f"cannot be read: {error}"
                raise Error(f"weight '{name}' {cause}") from None
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._tensors

    def __iter__(self) -> Iterator[str]:
        return iter(self._tensors)

    def __len__(self) -> int:
        return len(self._tensors)


def _embedded_elements(tensor: TensorProto, dtype: np.dtype[Any]) -> Array:
    if tensor.HasField("raw_data"):
        return np.frombuffer(tensor.raw_data, dtype.newbyteorder("<"))
    fields = (tensor.float_data, tensor.double_data, tensor.int64_data, tensor.uint64_data)
    numbers = np.array(
        next(filter(None, fields), tensor.int32_data), dtype=None if dtype.itemsize < 4 else dtype
    )
    # Half-precision numbers are stored as their bits.
    return numbers.astype(np.uint16).view(dtype) if dtype == np.float16 else numbers.astype(dtype)


def _external_elements(tensor: TensorProto, dtype: np.dtype[Any], model: Path | None) -> Array:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    path = _data_file(entries.get("location", ""), model)
    count, offset = math.prod(tensor.dims), int(entries.get("offset") or 0)
    size = count * dtype.itemsize
    length = int(entries.get("length") or size)
    require(length == size, f"needs {size} bytes, but its external data has length {length}")
    with path.open("rb") as file:
        require(
            file.read(len(LFS_POINTER)) != LFS_POINTER, f"is stored in '{path}', which {LFS_ADVICE}"
        )
        held = file.seek(0, os.SEEK_END)
        require(
            0 <= offset <= held - size,
            f"is stored in bytes {offset} to {offset + size} of '{path}', which has only {held}",
        )
        file.seek(offset)
        return np.fromfile(file, dtype.newbyteorder("<"), count)


def _data_file(location: str, model: Path | None) -> Path:
    """Finds an external data file, which must lie in the model's folder.

    A download cache makes the model and its data links into one folder of blobs, so the folder
    of the file that the model links to counts as the model's too.
    """
    if model is None:
        raise Error(f"is stored in the external file '{location}'; load the model from its path")
    folders = [model.parent.resolve(), model.resolve().parent]
    outside = f"is stored in '{location}', which is outside the model's folder"
    named = Path(os.path.normpath(location))
    require(not named.anchor and named.parts[:1] != ("..",), outside)
    for folder in folders:
        path = (folder / named).resolve()
        if path.is_file():
            require(any(map(path.is_relative_to, folders)), outside)
            return path
    raise Error(f"is stored in the external data file '{model.parent / named}', which is missing")
