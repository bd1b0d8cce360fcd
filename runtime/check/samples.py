"""Makes up inputs. Whether they are valid shows when the original program is run on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from math import prod
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from optpy import walk
from optpy.arrays import Array, dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects import graph, low
from optpy.passes.codegen.interface import Port

Sample: TypeAlias = dict[str, Array]


class _Draw(NamedTuple):
    floats: Literal["normal", "positive", "whole", "special"]
    integers: range | None  # or else any of their type
    size: int = 3  # of every dynamic dimension, so that they agree and the integers can index them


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
_MIXED_SAMPLES, _RESIZED_SAMPLES = 64, 256
# Sliding a window of the first size over the second leaves the first.
_TWO_SIZES = 3, 5
# Dynamic dimensions shrink, as far as this size, until a set has no more than these bytes.
LEAST_SIZE, _MOST_BYTES = 2, 1 << 18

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


@dataclass(frozen=True)
class Sampler:
    """Makes sets of inputs. `limits` bounds some, by position. Those of `fixed` that fit stay."""

    ports: Sequence[Port]
    limits: Mapping[int, int]
    seed: int
    fixed: Mapping[str, Array]

    def alike(self) -> Iterator[Sample]:
        """Sets whose inputs all have one kind of value, and one size for all dynamic dimensions."""
        for number, draw in enumerate(_DRAWS if self.ports else _DRAWS[:1]):
            random = np.random.default_rng([self.seed, number])
            # The limits may rest on too little, so later draws do without them.
            limits = self.limits if number < 2 else {}
            yield self._sample([draw] * len(self.ports), self._sizes(draw.size), limits, random)

    def mixed(self, function: ir.OpView) -> Iterator[Sample]:
        """Sets in which each input has its own kind, as a negative number and its shift need."""
        names = {op.operation.name for op in walk(function)}
        draws = list(_DRAWS)
        if _takes_any_integer(names):
            draws += [_Draw("normal", None)] * len(_DRAWS)
        if not any(name.endswith(("bitcast", "copysign")) for name in names):  # of a NaN
            draws += [_Draw("special", range(8))] * (len(draws) // 3)
        random = np.random.default_rng([self.seed, len(_DRAWS)])
        for _ in range(_MIXED_SAMPLES if self.ports else 0):
            chosen = [draws[n] for n in random.integers(len(draws), size=len(self.ports))]
            yield self._sample(chosen, self._sizes(chosen[0].size), {}, random)

    def resized(self) -> Iterator[Sample]:
        """Sets whose dynamic dimensions are large, or differ. Only a run tells which must agree."""
        random = np.random.default_rng([self.seed, len(_DRAWS) + 1])
        count = sum(size < 0 for port in self.ports for size in port.shape)
        for draw in [*_DRAWS[:-1], _Draw("normal", range(8, 33))] if count else ():
            yield self._sample([draw] * len(self.ports), self._sizes(_DRAWS[-1].size), {}, random)
        draws = [_Draw("normal", range(min(_TWO_SIZES)))] * len(self.ports)
        patterns = random.choice(_TWO_SIZES, (_RESIZED_SAMPLES, count)).tolist()
        for sizes in dict.fromkeys(map(tuple, patterns)):
            if len(set(sizes)) > 1:
                yield self._sample(draws, iter(sizes), self.limits, random)

    def bytes_at(self, size: int) -> int:
        """Those of a set in which each dynamic dimension has this size."""
        return sum(prod(_shape(port, repeat(size))) * port.dtype.itemsize for port in self.ports)

    def _sizes(self, size: int) -> Iterator[int]:
        while size > LEAST_SIZE and self.bytes_at(size) > _MOST_BYTES:
            size -= 1
        return repeat(size)

    def _sample(
        self,
        draws: Sequence[_Draw],
        sizes: Iterator[int],
        limits: Mapping[int, int],
        random: np.random.Generator,
    ) -> Sample:
        sample = {}
        for position, (port, draw) in enumerate(zip(self.ports, draws, strict=True)):
            given = self.fixed.get(port.name)
            if given is None or Port(port.name, given.shape, given.dtype) != port:
                sized = port._replace(shape=_shape(port, sizes))
                given = _array(sized, draw, limits.get(position), random)
            sample[port.name] = given
        return sample


def _shape(port: Port, sizes: Iterator[int]) -> tuple[int, ...]:
    return tuple(next(sizes) if size < 0 else size for size in port.shape)


def _array(port: Port, draw: _Draw, limit: int | None, random: np.random.Generator) -> Array:
    shape, dtype = port.shape, port.dtype
    values: Array
    if dtype.kind == "f":
        values = _floats(draw.floats, shape, random)
    elif "mask" in port.name.lower() and shape:
        # Any other number would be taken for a weight. This is a sequence with padding at its end.
        values = np.broadcast_to(np.arange(shape[-1]) < max(shape[-1] * 3 // 4, 1), shape)
    elif dtype.kind == "b":
        values = random.integers(0, 2, shape)
    elif limit:
        values = random.integers(0, min(limit, np.iinfo(dtype).max), shape)
    elif draw.integers is None:
        bounds = np.iinfo(dtype)
        values = random.integers(bounds.min, bounds.max, shape, dtype)
        values = values >> random.integers(0, bounds.bits - 2, shape, dtype)
        values = _sprinkled(values, np.array([bounds.min, bounds.max], dtype), 0.2, random)
    else:
        values = random.integers(draw.integers.start, draw.integers.stop, shape)
    return np.array(np.asarray(values).astype(dtype), order="C")


def _floats(kind: str, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    if kind == "positive":
        return random.uniform(0.1, 0.9, shape)
    values = random.standard_normal(shape)
    if kind == "special":
        return _sprinkled(values, np.array([np.nan, np.inf, -np.inf]), 0.5, random)
    return np.round(2 * values) + 0.0 if kind == "whole" else values


def _sprinkled(values: Array, others: Array, share: float, random: np.random.Generator) -> Array:
    shape = np.shape(values)
    return np.where(random.random(shape) < share, random.choice(others, shape), values)


def _takes_any_integer(op_names: set[str]) -> bool:
    """Whether they do arithmetic alone, where no integer is a count or a size."""
    # Huge floats would set the scale of the tolerance for the other samples.
    floating = ("itofp", "bitcast", "fpowi")
    return all(x.startswith(_ARITHMETIC) and not x.endswith(floating) for x in op_names)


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
