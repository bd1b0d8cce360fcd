"""Makes up inputs. Whether they are valid shows when the original program is run on them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from optpy import producer, walk
from optpy.arrays import Array, dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects import graph, low
from optpy.passes.codegen.interface import Port

Sample: TypeAlias = dict[str, Array]


class _Draw(NamedTuple):
    floats: Literal["normal", "positive", "whole"]
    integers: range | None  # or else any of their type
    size: int  # of every dynamic dimension, so that they agree and the integers can index them


# The likeliest to be valid come first. Whole floats give the zeros and ties that `<=` is about.
_DRAWS = [
    _Draw("normal", range(8), 13),
    _Draw("positive", range(1, 8), 8),
    _Draw("normal", range(2), 17),
    _Draw("positive", range(1, 2), 2),
    _Draw("whole", range(-2, 3), 3),
    _Draw("normal", range(-8, 9), 9),
    _Draw("whole", range(1), 1),
    _Draw("normal", range(-100, 101), 101),
]

_WIDE_SAMPLES = 24
_ARITHMETIC = ("arith.", "math.", "func.func", "func.return", "scf.if", "scf.yield")

_KEEP_VALUES = (
    graph.Broadcast,
    graph.Cast,
    graph.Concat,
    graph.Reshape,
    graph.Slice,
    graph.Transpose,
    low.Identity,
    low.View,
)


def samples(
    ports: Sequence[Port],
    limits: Mapping[int, int],
    seed: int,
    fixed: Mapping[str, Array],
    wide: bool = False,
) -> Iterator[Sample]:
    """Sets of inputs. `limits` bounds some of them, by position. Those of `fixed` that fit stay.

    With `wide`, further sets have integers of every magnitude.
    """
    wide = wide and any(port.dtype.kind in "iu" for port in ports)
    for number, draw in enumerate(_DRAWS + [_Draw("normal", None, 3)] * _WIDE_SAMPLES * wide):
        random = np.random.default_rng([seed, number])
        sample = {}
        for position, port in enumerate(ports):
            given = fixed.get(port.name)
            if given is None or Port(port.name, given.shape, given.dtype) != port:
                # The limit may rest on too little, so later draws do without it.
                given = _array(port, draw, limits.get(position) if number < 2 else None, random)
            sample[port.name] = given
        yield sample


def _array(port: Port, draw: _Draw, limit: int | None, random: np.random.Generator) -> Array:
    shape = tuple(draw.size if size < 0 else size for size in port.shape)
    values: Array
    if "mask" in port.name.lower() and port.dtype.kind != "f" and shape:
        # Any other number would be taken for a weight. This is a sequence with padding at its end.
        values = np.broadcast_to(np.arange(shape[-1]) < max(shape[-1] * 3 // 4, 1), shape)
    elif port.dtype.kind == "f" and draw.floats == "positive":
        values = random.uniform(0.1, 0.9, shape)
    elif port.dtype.kind == "f":
        values = random.standard_normal(shape)
        values = np.round(2 * values) + 0.0 if draw.floats == "whole" else values
    elif port.dtype.kind == "b":
        values = random.integers(0, 2, shape)
    elif limit:
        values = random.integers(0, min(limit, np.iinfo(port.dtype).max), shape)
    elif draw.integers is None:
        bounds = np.iinfo(port.dtype)
        values = random.integers(bounds.min, bounds.max, shape, port.dtype)
        values = values >> random.integers(0, bounds.bits - 2, shape, port.dtype)
    else:
        values = random.integers(draw.integers.start, draw.integers.stop, shape)
    return np.array(np.asarray(values).astype(port.dtype), order="C")


def takes_any_integer(function: ir.OpView) -> bool:
    """Whether it is arithmetic alone, where no integer is a count, a size or promised small."""
    for op in walk(function):
        name = op.operation.name
        # Huge floats would set the scale of the tolerance for the other samples.
        if not name.startswith(_ARITHMETIC) or name.endswith(("itofp", "bitcast", "fpowi")):
            return False
        if "overflowFlags" in op.attributes and "none" not in str(op.attributes["overflowFlags"]):
            return False
        if name.startswith("arith.sh") and not producer(op.operands[1], "arith.constant"):
            return False
    return True


def index_limits(function: ir.OpView, arguments: Sequence[ir.Value]) -> dict[int, int]:
    """For each of `arguments` that indexes a table, as token ids do: the smallest one's size."""
    origins = {x: {n} for n, x in enumerate(arguments) if dtype_of(x).kind in "iu"}
    limits: dict[int, int] = {}
    for op in function.regions[0].blocks[0] if origins else []:
        kind, reads, writes = type(op), list(op.operands), list(op.results)
        if isinstance(op, low.Instruction):
            kind, reads, writes = op.node_class, op.input_buffers(), op.output_buffers()
        if issubclass(kind, graph.Gather | graph.Scatter):
            size = shape_of(reads[0])[getattr(op, "axis", 0)]
            limits |= {n: min(size, limits.get(n, size)) for n in origins.get(reads[1], ())}
        sources = [origins.get(x, set()) for x in reads if issubclass(kind, _KEEP_VALUES)]
        origins |= {written: set().union(*sources) for written in writes}
    return limits
