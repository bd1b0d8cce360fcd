"""Large constants, kept outside MLIR under a key made from their content.

MLIR frees no attribute before its context, so each folding step would cost the full size again.
"""

import re
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from optpy.bindings import ir
from optpy.errors import Error
from optpy.op_text import generic_text
from optpy.source import Source

if TYPE_CHECKING:
    from optpy.module import Module

KEY_DIGITS = 20
_REFERENCE = re.compile(rb'#optpy\.stored<"([0-9a-f]{%d})"' % KEY_DIGITS)


def content_key(array: NDArray[Any]) -> str:
    """The key of a contiguous array. It covers the bytes alone, so reshapes share it."""
    import xxhash

    return xxhash.xxh3_128_hexdigest(as_bytes(array).data)[:KEY_DIGITS]


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def keys_in(text: bytes) -> list[str]:
    """The keys that printed IR (text or bytecode) refers to, each once, in order."""
    return [key.decode() for key in dict.fromkeys(_REFERENCE.findall(text))]


def keys_of(op: ir.OpView) -> list[str]:
    """The keys that `op` refers to. Printing finds nested attributes too, and at C++'s speed."""
    return keys_in(generic_text(op))


def constant_file(folder: Path, key: str) -> Path:
    """Where a dump directory keeps a constant."""
    return folder / f"constant-{key}.npy"


class ConstantStore:
    """The large constants of one context: read-only arrays by key."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self.modules: weakref.WeakSet[Module] = weakref.WeakSet()
        # Whether missing data reads as zeros, so that IR can be verified and printed without it.
        self.lenient = False
        self._grown = False

    def add(self, array: NDArray[Any]) -> str:
        """Keeps `array` and returns its key. A read-only, contiguous array is not copied."""
        kept = np.ascontiguousarray(array)
        key = content_key(kept)
        if key not in self.arrays:
            if kept.flags.writeable and np.may_share_memory(kept, array):
                kept = kept.copy()
            kept.flags.writeable = False
            self.arrays[key] = kept
            self._grown = True
        return key

    def restore(self, key: str, array: NDArray[Any], origin: str) -> None:
        """Keeps an array that was read from `origin`, where it stood under `key`."""
        array.flags.writeable = False
        if self.add(array) != key:
            raise Error(f"the data of constant {key} is damaged", at=origin)

    def restore_beside(self, keys: list[str], path: Path | None, origin: str) -> None:
        """Reads those of `keys` that are missing from the dump directory that holds `path`."""
        for key in keys:
            if key in self.arrays or self.lenient:
                continue
            file = constant_file(path.resolve().parent if path else Path(), key)
            try:
                with file.open("rb") as stream:
                    self.restore(key, np.lib.format.read_array(stream), str(file))
            except FileNotFoundError:
                raise Error(
                    f"the data of a constant is missing: there is no file '{file}'",
                    at=origin,
                    notes=["a dump needs the constant-*.npy files beside it; -o makes one file"],
                ) from None
            except (OSError, ValueError, EOFError) as error:
                Source.read(file)  # which knows a Git LFS pointer
                raise Error(f"cannot read the constant: {error}", at=file) from error

    def __getitem__(self, key: str) -> NDArray[Any]:
        if key not in self.arrays:
            raise Error(f"the data of constant {key} is missing")
        return self.arrays[key]

    def keys_beside(self, module: "Module") -> set[str]:
        """The keys that the other live modules refer to."""
        return {
            key for other in self.modules if other is not module for key in keys_of(other.operation)
        }

    def collect(self, root: ir.OpView, always: bool = False) -> None:
        """Drops what neither `root` nor any live `Module` refers to, if the store has grown."""
        if self.arrays and (self._grown or always):
            roots = {root.operation, *(module.operation for module in self.modules)}
            used = {key for op in roots for key in keys_of(op)}
            self.arrays = {key: array for key, array in self.arrays.items() if key in used}
            self._grown = False
