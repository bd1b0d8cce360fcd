"""Arithmetic on permutations and reshapes, and builders that merge with what they follow."""

from collections.abc import Sequence

from optpy import Value, producer
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.dialects.graph import Shape


def inverse(perm: Sequence[int]) -> list[int]:
    return sorted(range(len(perm)), key=perm.__getitem__)


def picked(entries: Sequence[int], perm: Sequence[int]) -> list[int]:
    return [entries[axis] for axis in perm]


def keeps_order(shape: Shape, perm: Sequence[int]) -> bool:
    """Whether a transpose moves only axes of size 1, and so no element."""
    moved = [axis for axis in perm if shape[axis] != 1]
    return moved == sorted(moved)


def axis_groups(old: Shape, new: Shape) -> list[tuple[list[int], list[int]]]:
    """The shortest runs of old and of new axes that a reshape turns into each other.

    Axes of size 1 belong to none. The shapes must not be empty.
    """
    shapes = (old, new)
    pending = [[axis for axis, size in enumerate(shape) if size != 1] for shape in shapes]
    groups = []
    while pending[0]:
        group: tuple[list[int], list[int]] = ([], [])
        sizes = [1, 1]
        while not group[0] or sizes[0] != sizes[1]:
            side = int(sizes[1] < sizes[0])
            group[side].append(axis := pending[side].pop(0))
            sizes[side] *= shapes[side][axis]
        groups.append(group)
    return groups


def reshaped(x: Value, shape: Sequence[int]) -> Value:
    inner = producer(x, graph.Reshape)
    return graph.as_shape(inner.input if inner else x, shape)


def transposed(x: Value, perm: Sequence[int]) -> Value:
    if inner := producer(x, graph.Transpose):
        x, perm = inner.input, picked(inner.perm, perm)
    shape = shape_of(x)
    if keeps_order(shape, perm):
        return reshaped(x, picked(shape, perm))
    return graph.transpose(x, perm)
