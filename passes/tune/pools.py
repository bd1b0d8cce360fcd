"""Brings pools into the forms that `depthwise` is good at."""

from collections.abc import Iterable
from math import prod

from optpy import RewritePass, Rule, Value, rule
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.passes.tune.layout import channels_first, channels_last
from optpy.passes.tune.packing import tunable


@rule
def trim_window(op: graph.Pool) -> Value | None:
    """Drops the ends of a window that only ever meet padding."""
    if not tunable(op):
        return None
    window, low, high = list(op.window), list(op.low), list(op.high)
    axes = zip(
        shape_of(op.input)[2:], shape_of(op.result)[2:], op.strides, op.dilations, strict=True
    )
    for axis, (size, positions, stride, gap) in enumerate(axes):
        travel = (positions - 1) * stride
        first = max(low[axis] - travel, 0) // gap
        last = min((low[axis] + size - 1) // gap, window[axis] - 1)
        if first <= last and last - first + 1 < window[axis]:
            window[axis], low[axis] = last - first + 1, low[axis] - first * gap
            high[axis] = max(travel + (last - first) * gap + 1 - low[axis] - size, 0)
    if tuple(window) == tuple(op.window):
        return None
    trimmed = op.rebuild(window=window, low=low, high=high).result
    trimmed = graph.sliced(trimmed, dict(enumerate(map(range, shape_of(op.result)))))
    if op.kind == "max":
        return trimmed
    return graph.mul(trimmed, graph.constant_like(trimmed, prod(window) / prod(op.window)))


@rule
def split_third_axis(op: graph.Pool) -> Value | None:
    """A pool over (depth, height, width) is one over each plane, and then one across the planes."""
    if len(op.window) != 3 or not tunable(op):
        return None

    def pool(image: Value, shape: tuple[int, ...], geometry: dict[str, list[int]]) -> Value:
        input = channels_first(graph.reshape(image, shape))
        return channels_last(op.rebuild(input=input, **geometry).result)

    neutral = {"window": 1, "strides": 1, "dilations": 1, "low": 0, "high": 0}
    batch, channels, depth, *plane = shape_of(op.input)
    within = {name: list(getattr(op, name)[1:]) for name in neutral}
    planes = pool(channels_last(op.input), (batch * depth, *plane, channels), within)
    *_, height, width = spatial = shape_of(op.result)[2:]
    across = {name: [getattr(op, name)[0], value] for name, value in neutral.items()}
    result = pool(planes, (batch, depth, height * width, channels), across)
    return channels_first(graph.reshape(result, (batch, *spatial, channels)))


class SimplifyPools(RewritePass, name="graph-simplify-pools", anchor="func.func"):
    """Trims windows that outgrow their input, and splits pools of three axes into two."""

    def rules(self) -> Iterable[Rule]:
        return [trim_window, split_third_axis]
