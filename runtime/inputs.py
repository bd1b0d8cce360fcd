"""Checks the arrays that a program is given, and reads and writes files of them."""

import os
import zipfile
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np

from optpy.arrays import Array
from optpy.errors import Error, suggestion
from optpy.output import Output
from optpy.passes.codegen.interface import Port
from optpy.source import Source


def accept(ports: Sequence[Port], given: Mapping[str, Any]) -> list[Array]:
    """One contiguous, aligned array for each port. Nothing is converted that could lose meaning."""
    names = [port.name for port in ports]
    wanted = "the inputs are: " + (", ".join(f"'{p.name}' {p}" for p in ports) or "none")
    if not isinstance(given, Mapping):
        raise Error(
            f"inputs must be a dict of arrays, not a {type(given).__name__}", notes=[wanted]
        )
    for name in given:
        if name not in names:
            raise Error(f"there is no input '{name}'{suggestion(str(name), names)}", notes=[wanted])
    for name in names:
        if name not in given:
            raise Error(f"input '{name}' is missing", notes=[wanted])
    return [_accept_one(port, given[port.name]) for port in ports]


def as_array(name: str, value: Any, dtype: np.dtype[Any]) -> Array:
    """`value` as an array. Python's numbers have no width, so they take `dtype` if they fit it."""
    try:
        array = np.asarray(value)
        plain = isinstance(value, int | float | list | tuple)
        fits = array.dtype.kind in {"f": "fiu", "b": "b"}.get(dtype.kind, "iu") or not array.size
        return np.array(value, dtype) if plain and fits else array
    except (ValueError, OverflowError) as error:
        raise Error(f"input '{name}' is not an array of {dtype}: {error}") from None


def _accept_one(port: Port, value: Any) -> Array:
    array = as_array(port.name, value, port.dtype)
    if array.dtype.newbyteorder("=") != port.dtype:
        advice = [f"convert it with .astype(numpy.{port.dtype})"] * (array.dtype.kind in "biuf")
        raise Error(f"input '{port.name}' must be {port.dtype}, but is {array.dtype}", notes=advice)
    sizes = zip(port.shape, array.shape, strict=False)
    if array.ndim != len(port.shape) or any(0 <= wanted != size for wanted, size in sizes):
        raise Error(f"input '{port.name}' must be {port}, but has shape {list(array.shape)}")
    return np.require(array, port.dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def load_arrays(path: str | os.PathLike[str]) -> dict[str, Array]:
    """The arrays of an `.npz` file. Pickled ones are refused, since loading them runs code."""
    source = Source.read(path)
    advice = ["write one with numpy.savez(FILE, NAME=array, ...)"]
    if not zipfile.is_zipfile(BytesIO(source.data)):
        kinds = {b"\x93NUMPY": "a single .npy array", b"\x80": "a pickle", b"PK": "cut short"}
        kind = next((k for magic, k in kinds.items() if source.data.startswith(magic)), None)
        problem = f"this is not an .npz file{f': it is {kind}' if kind else ''}"
        raise Error(problem, at=source.name, notes=advice)
    arrays = {}
    with zipfile.ZipFile(BytesIO(source.data)) as archive:
        for member in archive.namelist():
            name = member.removesuffix(".npy")
            try:
                with archive.open(member) as stream:
                    arrays[name] = np.lib.format.read_array(stream, allow_pickle=False)
            except Exception as error:  # zlib, zipfile and NumPy each have their own
                pickled = "allow_pickle" in str(error) or member.endswith(".pkl")
                reason = "it is pickled, and loading it could run code" if pickled else error
                raise Error(f"cannot read '{name}': {reason}", source.name, advice) from None
    return arrays


def save_arrays(path: str | os.PathLike[str], arrays: Mapping[str, Array]) -> None:
    """Writes an `.npz` file, whole or not at all. `numpy.savez` refuses names such as "file"."""
    with Output.open(path) as output, zipfile.ZipFile(output.stream, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array, allow_pickle=False)
