"""Lowers a transposed convolution to an ordinary one that does no more multiplications."""

import math
from collections.abc import Iterable, Sequence

from optpy import Value
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.passes.lower.table import lowering


def _interleaved(first: Iterable[int], second: Iterable[int]) -> list[int]:
    return [entry for pair in zip(first, second, strict=True) for entry in pair]


def _dilated(weight: Value, dilations: Sequence[int]) -> Value:
    """The weight with zeros in the gaps of its window."""
    if max(dilations) == 1:
        return weight
    inputs, outputs, *window = shape_of(weight)
    ones, zeros = [1] * len(window), [0] * len(window)
    spaced = graph.reshape(weight, [inputs, outputs, *_interleaved(window, ones)])
    gaps = [0, 0, *_interleaved(zeros, (dilation - 1 for dilation in dilations))]
    sizes = [size * dilation for size, dilation in zip(window, dilations, strict=True)]
    return graph.reshape(graph.padded(spaced, [0] * len(gaps), gaps), [inputs, outputs, *sizes])


def _phase_filters(op: graph.ConvTranspose, taps: Sequence[int]) -> Value:
    """For each output channel and each phase of the stride, the filter that gives it."""
    weight, rank, groups = _dilated(op.weight, op.dilations), len(taps), op.groups
    inputs, outputs, *window = shape_of(weight)
    rest = [n * stride - size for n, stride, size in zip(taps, op.strides, window, strict=True)]
    weight = graph.padded(weight, [0] * (rank + 2), [0, 0, *rest])
    weight = graph.reshape(
        weight, [groups, inputs // groups, outputs, *_interleaved(taps, op.strides)]
    )
    tap_axes, phase_axes = range(3, 3 + 2 * rank, 2), range(4, 4 + 2 * rank, 2)
    weight = graph.sliced(weight, {a: range(n)[::-1] for a, n in zip(tap_axes, taps, strict=True)})
    weight = graph.transpose(weight, [0, 2, *phase_axes, 1, *tap_axes])
    return graph.reshape(
        weight, [groups * outputs * math.prod(op.strides), inputs // groups, *taps]
    )


@lowering
def lower_conv_transpose(op: graph.ConvTranspose) -> Value:
    """y[q * stride + phase] = sum over t of x[q - t] * w[t * stride + phase]

    So each phase is a convolution, and the phases are interleaved afterwards.
    """
    strides, rank = op.strides, len(op.strides)
    spans = graph.window_spans(shape_of(op.weight)[2:], op.dilations)
    taps = [-(-span // stride) for span, stride in zip(spans, strides, strict=True)]
    ones, margin = [1] * rank, [count - 1 for count in taps]
    y = graph.conv(op.input, _phase_filters(op, taps), None, ones, ones, margin, margin, op.groups)

    (batch, channels, *wanted), coarse = shape_of(op.results[0]), shape_of(y)[2:]
    y = graph.reshape(y, [batch, channels, *strides, *coarse])
    y = graph.transpose(y, [0, 1, *_interleaved(range(2 + rank, 2 + 2 * rank), range(2, 2 + rank))])
    fine = [size * stride for size, stride in zip(coarse, strides, strict=True)]
    y = graph.reshape(y, [batch, channels, *fine])
    high = [low + size - made for low, size, made in zip(op.low, wanted, fine, strict=True)]
    y = graph.padded(y, [0, 0, *(-low for low in op.low)], [0, 0, *high])
    return y if op.bias is None else graph.add(y, graph.per_channel(op.bias, y))
