"""Lowers a transposed convolution to ordinary ones that do no more multiplications."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from optpy import Value
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.passes.lower.table import lowering


def _interleaved(first: Iterable[int], second: Iterable[int]) -> list[int]:
    return [entry for pair in zip(first, second, strict=True) for entry in pair]


class _Phases(NamedTuple):
    """Phases of one axis, one after the other, that read the same inputs."""

    number: int
    delays: range  # the values of t, falling
    taps: list[int]  # for each phase and then each delay, its place in the window


def _phases(size: int, stride: int, dilation: int) -> list[_Phases]:
    delays: list[list[int]] = [[] for _ in range(stride)]
    for tap in reversed(range(size)):
        delays[tap * dilation % stride].append(tap * dilation // stride)
    step, found = dilation // math.gcd(stride, dilation), []
    for shared, run in itertools.groupby(range(stride), delays.__getitem__):
        phases = list(run)
        taps = [(t * stride + phase) // dilation for phase in phases for t in shared]
        spaced = range(shared[0], shared[-1] - 1, -step) if shared else range(0)
        found.append(_Phases(len(phases), spaced, taps))
    return found


def _convolved(op: graph.ConvTranspose, axes: Sequence[_Phases], coarse: Sequence[int]) -> Value:
    """The outputs of some phases of each axis, as (batch, channels, *phases, *coarse)."""
    (batch, channels, *_), sizes = shape_of(op.results[0]), shape_of(op.input)[2:]
    counts, window = [axis.number for axis in axes], [len(axis.delays) for axis in axes]
    shape, rank, groups = [batch, channels, *counts, *coarse], len(axes), op.groups
    if 0 in window:
        return graph.broadcast(graph.constant_like(op.input, 0), shape)
    weight, (inputs, outputs, *_) = op.weight, shape_of(op.weight)
    for number, axis in enumerate(axes, 2):
        weight = graph.gather(weight, graph.constant(np.array(axis.taps, np.int64)), number)
    weight = graph.reshape(
        weight, [groups, inputs // groups, outputs, *_interleaved(counts, window)]
    )
    phase_axes, tap_axes = range(3, 3 + 2 * rank, 2), range(4, 4 + 2 * rank, 2)
    weight = graph.transpose(weight, [0, 2, *phase_axes, 1, *tap_axes])
    weight = graph.reshape(weight, [channels * math.prod(counts), inputs // groups, *window])
    dilations, low = [-a.delays.step for a in axes], [a.delays[0] for a in axes]
    high = [n - size - a.delays[-1] for a, n, size in zip(axes, coarse, sizes, strict=True)]
    y = graph.conv(op.input, weight, None, [1] * rank, dilations, low, high, groups)
    return graph.reshape(y, shape)


@lowering
def lower_conv_transpose(op: graph.ConvTranspose) -> Value:
    """y[q * stride + phase] = sum over t of x[q - t] * w[t * stride + phase]

    So each phase is a convolution, and the phases are interleaved afterwards. No window is filled
    up with zeros, which would turn an infinite input into NaN at outputs that it never reaches.
    """
    strides, rank = op.strides, len(op.strides)
    (batch, channels, *wanted), window = shape_of(op.results[0]), shape_of(op.weight)[2:]
    reach = zip(shape_of(op.input)[2:], window, op.dilations, strides, strict=True)
    coarse = [n + (size - 1) * dilation // stride for n, size, dilation, stride in reach]
    choices = list(map(_phases, window, strides, op.dilations))

    def joined(chosen: list[_Phases]) -> Value:
        if len(chosen) == rank:
            return _convolved(op, chosen, coarse)
        parts = [joined([*chosen, phases]) for phases in choices[len(chosen)]]
        return graph.concat(parts, 2 + len(chosen)) if len(parts) > 1 else parts[0]

    y = joined([])
    y = graph.transpose(y, [0, 1, *_interleaved(range(2 + rank, 2 + 2 * rank), range(2, 2 + rank))])
    fine = [size * stride for size, stride in zip(coarse, strides, strict=True)]
    y = graph.reshape(y, [batch, channels, *fine])
    high = [low + size - made for low, size, made in zip(op.low, wanted, fine, strict=True)]
    y = graph.padded(y, [0, 0, *(-low for low in op.low)], [0, 0, *high])
    return y if op.bias is None else graph.add(y, graph.per_channel(op.bias, y))
