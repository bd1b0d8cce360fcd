"""Operators that make tensors from numbers and shapes."""

import math

import numpy as np

from optpy import Value, require
from optpy.arrays import dtype_of, shape_of
from optpy.dialects import graph
from optpy.dialects.graph import Array
from optpy.translate.onnx.importers import OnnxNode, importer
from optpy.translate.onnx.operators.common import along, axis_in, counting, element_at, with_axis
from optpy.translate.onnx.tensors import dtype_from


@importer("Constant")
def constant(
    *,
    value: Array | None = None,
    sparse_value: Array | None = None,
    value_float: Array | None = None,
    value_floats: list[float] | None = None,
    value_int: Array | None = None,
    value_ints: list[int] | None = None,
) -> Array:
    floats = None if value_floats is None else np.array(value_floats, np.float32)
    integers = None if value_ints is None else np.array(value_ints, np.int64)
    forms = (value, sparse_value, value_float, floats, value_int, integers)
    given = [form for form in forms if form is not None]
    require(len(given) == 1, f"needs one value, not {len(given)}")
    return given[0]


@importer("ConstantOfShape")
def constant_of_shape(shape: list[int], *, value: Array | None = None) -> Value:
    element = np.zeros((), np.float32) if value is None else value.reshape(())
    return graph.broadcast_to(graph.constant(element), shape)


@importer("Shape")
def shape(x: Value, *, start: int = 0, end: int | None = None) -> Array:
    return np.array(shape_of(x)[start:end], np.int64)


@importer("Size")
def size(x: Value) -> Array:
    return np.array(math.prod(shape_of(x)), np.int64)


@importer("Range")
def range_(start: Array, limit: Array, delta: Array, *, stash_type: int = 1) -> Array:
    first, last, step = start.item(), limit.item(), delta.item()
    require(step != 0, "has a delta of 0")
    count = (
        math.ceil((last - first) / step) if start.dtype.kind == "f" else -((first - last) // step)
    )
    return np.asarray(first + counting(max(count, 0)) * step).astype(start.dtype)


@importer("NonZero", constant_only=True)
def non_zero(x: Array) -> Array:
    return np.argwhere(x).T.astype(np.int64)


def _diagonals(rows: int, columns: int) -> Value:
    """For each element of a matrix, how far it lies above the main diagonal."""
    return graph.sub(graph.constant(counting(columns)), graph.constant(along(0, 2, counting(rows))))


@importer("EyeLike")
def eye_like(x: Value, *, dtype: int | None = None, k: int = 0) -> Value:
    rows, columns = shape_of(x)
    ones = graph.equal(_diagonals(rows, columns), graph.constant(np.array(k, np.int64)))
    return graph.as_dtype(ones, dtype_of(x) if dtype is None else dtype_from(dtype))


@importer("Trilu")
def trilu(x: Value, k: Value | None = None, *, upper: bool = True) -> Value:
    diagonals = _diagonals(*shape_of(x)[-2:])
    edge = graph.constant_like(diagonals, 0) if k is None else graph.as_shape(k, ())
    kept = graph.less_equal(edge, diagonals) if upper else graph.less_equal(diagonals, edge)
    return graph.select(kept, x, graph.constant_like(x, 0))


@importer("OneHot")
def one_hot(
    node: OnnxNode, indices: Value, depth: Array, values: Value, *, axis: int = -1
) -> Value:
    require(shape_of(values) == (2,), f"needs 2 values, not a tensor of {list(shape_of(values))}")
    rank, count = len(shape_of(indices)) + 1, int(depth.item())
    axis = axis_in(rank, axis)
    wanted = with_axis(graph.as_dtype(indices, np.int64), axis)
    classes = along(axis, rank, counting(count))
    hot = graph.equal(wanted, graph.constant(classes))
    if node.opset >= 11:  # a negative index counts from the end
        hot = graph.or_(hot, graph.equal(wanted, graph.constant(classes - count)))
    return graph.select(hot, element_at(values, 0, 1), element_at(values, 0, 0))
