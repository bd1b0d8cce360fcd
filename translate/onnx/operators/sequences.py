"""Sequences of tensors. Their lengths are known at import, so they leave no trace in the graph."""

import numpy as np

from optpy import Value, require
from optpy.arrays import shape_of
from optpy.dialects.graph import Array
from optpy.translate.onnx.importers import TensorSequence, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import axis_in, rank_of
from optpy.translate.onnx.operators.shapes import pieces


def _index(sequence: TensorSequence, position: int) -> int:
    count = len(sequence.items)
    require(-count <= position < count, f"position {position} is outside a sequence of {count}")
    return position % count


@importer("SequenceEmpty")
def empty(*, dtype: int = 1) -> TensorSequence:
    return TensorSequence(())


@importer("SequenceConstruct")
def construct(*items: Value) -> TensorSequence:
    return TensorSequence(items)


@importer("SequenceLength")
def length(sequence: TensorSequence) -> Array:
    return np.array(len(sequence.items), np.int64)


@importer("SequenceAt")
def at(sequence: TensorSequence, position: int) -> Value:
    return sequence.items[_index(sequence, position)]


@importer("SequenceInsert")
def insert(sequence: TensorSequence, item: Value, position: int | None = None) -> TensorSequence:
    items = sequence.items
    index = len(items) if position is None or position == len(items) else _index(sequence, position)
    return TensorSequence((*items[:index], item, *items[index:]))


@importer("SequenceErase")
def erase(sequence: TensorSequence, position: int = -1) -> TensorSequence:
    index = _index(sequence, position)
    return TensorSequence(sequence.items[:index] + sequence.items[index + 1 :])


@importer("SplitToSequence")
def split_to_sequence(
    x: Value, split: Array | None = None, *, axis: int = 0, keepdims: bool = True
) -> TensorSequence:
    axis = axis_in(rank_of(x), axis)
    size = shape_of(x)[axis]
    if split is None and not keepdims:
        return TensorSequence(tuple(common.element_at(x, axis, index) for index in range(size)))
    if split is not None and split.ndim:
        return TensorSequence(tuple(pieces(x, axis, split.tolist())))
    each = 1 if split is None else int(split)
    sizes = [min(each, size - start) for start in range(0, size, each)]
    return TensorSequence(tuple(pieces(x, axis, sizes)))


@importer("ConcatFromSequence")
def concat_from_sequence(sequence: TensorSequence, *, axis: int, new_axis: bool = False) -> Value:
    require(len(sequence.items) > 0, "joins an empty sequence")
    join = common.stacked if new_axis else common.joined
    return join(sequence.items, axis_in(rank_of(sequence.items[0]) + new_axis, axis))
