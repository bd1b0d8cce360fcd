"""Checks the arrays that a caller gives against the inputs that a function or a model declares."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from optpy.arrays import Array
from optpy.errors import Error, suggestion

_Port = tuple[str, tuple[int | str, ...] | None, np.dtype[Any]]  # an `Input`, or its like


class Input(NamedTuple):
    """A size is a number, negative for any, or a name. `shape` is None if the rank is open."""

    name: str
    shape: tuple[int | str, ...] | None
    dtype: np.dtype[Any]

    def describe(self, dims: Mapping[str, int]) -> str:
        def text(size: int | str) -> str:
            if isinstance(size, str):
                return f"{size}={dims[size]}" if size in dims else size
            return str(size) if size >= 0 else "?"

        sizes = "..." if self.shape is None else ", ".join(map(text, self.shape))
        return f"{self.dtype}[{sizes}]"

    def fits(self, shape: Sequence[int], dims: dict[str, int]) -> bool:
        """Whether this input may have `shape`. The named sizes that it fixes go into `dims`."""
        if self.shape is None or len(self.shape) != len(shape):
            return self.shape is None
        for size, given in zip(self.shape, shape, strict=True):
            if 0 <= (dims.setdefault(size, given) if isinstance(size, str) else size) != given:
                return False
        return True


def as_array(name: str, value: Any, dtype: np.dtype[Any]) -> Array:
    """`value` as an array. Python's numbers have no width, so they take `dtype` if they fit it."""
    try:
        array = np.asarray(value)
        plain = isinstance(value, int | float | list | tuple)
        fits = array.dtype.kind in {"f": "fiu", "b": "b"}.get(dtype.kind, "iu") or not array.size
        return np.array(value, dtype) if plain and fits else array
    except (ValueError, OverflowError) as error:
        raise Error(f"input '{name}' is not an array of {dtype}: {error}") from None


def accept(
    ports: Iterable[_Port], given: Mapping[str, Any], dims: Mapping[str, int] | None = None
) -> list[Array]:
    """A contiguous, aligned array for each input. Nothing is converted that could lose meaning."""
    inputs = list(map(Input._make, ports))
    names, bound = [input.name for input in inputs], dict(dims or {})

    def refusal(problem: str) -> Error:
        listed = ", ".join(f"'{input.name}' {input.describe(bound)}" for input in inputs)
        return Error(problem, notes=[f"the inputs are: {listed or 'none'}"])

    if not isinstance(given, Mapping):
        raise refusal(f"inputs must be a dict of arrays, not a {type(given).__name__}")
    for name in given:
        if name not in names:
            raise refusal(f"there is no input '{name}'{suggestion(str(name), names)}")
    for name in names:
        if name not in given:
            raise refusal(f"input '{name}' is missing")
    return [_checked(input, given[input.name], bound) for input in inputs]


def _checked(input: Input, value: Any, dims: dict[str, int]) -> Array:
    name, _, dtype = input
    array = as_array(name, value, dtype)
    if array.dtype.newbyteorder("=") != dtype:
        advice = [f"convert it with .astype(numpy.{dtype})"] * (array.dtype.kind in "biuf")
        raise Error(f"input '{name}' must be {dtype}, but is {array.dtype}", notes=advice)
    if not input.fits(array.shape, dims):
        wanted = input.describe(dims)
        raise Error(f"input '{name}' must be {wanted}, but has shape {list(array.shape)}")
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])
