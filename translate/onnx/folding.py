"""Computes, at import, the values that shapes depend on, with the ops' NumPy meanings."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from optpy import Op, Value, producer, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects.graph import Array

MAX_FOLDED_BYTES = 256 << 20


def require_foldable(shape: Sequence[int], dtype: DTypeLike) -> None:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    limit = f"the limit is {MAX_FOLDED_BYTES >> 20} MiB"
    require(size <= MAX_FOLDED_BYTES, f"needs {size >> 20} MiB computed at import; {limit}")


class Folder:
    """Evaluates values on demand. `read_input` gives the elements of a function argument."""

    def __init__(self, read_input: Callable[[Value], Array]) -> None:
        self._read_input = read_input
        self.known: dict[Value, Array] = {}

    def evaluate(self, wanted: Value) -> Array:
        pending = [wanted]
        while pending:
            value = pending[-1]
            if value in self.known:
                pending.pop()
            elif (op := producer(value, Op)) is None:
                self.known[value] = self._read_input(value)
            elif missing := [operand for operand in op.operands if operand not in self.known]:
                pending += missing
            else:
                for result in op.results:
                    require_foldable(shape_of(result), dtype_of(result))
                with np.errstate(all="ignore"):
                    arrays = op.compute([self.known[operand] for operand in op.operands])
                self.known.update(zip(op.results, arrays, strict=True))
        return self.known[wanted]
