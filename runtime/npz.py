"""Reads and writes `.npz` files of arrays."""

import os
import zipfile
from collections.abc import Mapping
from io import BytesIO

import numpy as np

from optpy.arrays import Array
from optpy.errors import Error
from optpy.output import Output
from optpy.source import Source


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
