"""The NumPy meanings that are more than one call to NumPy."""

import math

import numpy as np
import pytest

import optpy
from optpy.dialects import graph


def evaluate(build, *arrays, **attributes):
    module = optpy.Module.create()
    with module.building():
        (result,) = build(*map(graph.constant, arrays), **attributes).owner.compute(arrays)
    return result


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_erf_is_accurate_over_the_whole_range(dtype):
    sizes = np.concatenate(
        [np.linspace(0, 7, 20_001), np.geomspace(1e-30, 1, 500), [np.inf, np.nan]]
    )
    x = np.concatenate([sizes, -sizes]).astype(dtype)
    got, wanted = evaluate(graph.erf, x), np.array([math.erf(v) for v in x.tolist()], dtype)
    np.testing.assert_allclose(got, wanted, rtol=3 * np.finfo(dtype).eps, strict=True)
    np.testing.assert_equal(np.signbit(got[x == 0]), np.signbit(x[x == 0]))


def test_integer_division_cuts_towards_zero_and_never_traps():
    lhs, rhs = np.int32([7, -7, 7, 5, -(2**31)]), np.int32([2, 2, -2, 0, -1])
    assert evaluate(graph.div, lhs, rhs).tolist() == [3, -3, -3, 0, -(2**31)]
    assert evaluate(graph.rem, lhs, rhs).tolist() == [1, -1, 1, 0, 0]


def test_half_precision_sums_are_formed_in_single_precision():
    ones = np.ones((4096, 2), np.float16)
    assert evaluate(graph.reduce, ones, axes=[0], kind="sum").tolist() == [[4096, 4096]]
    assert evaluate(graph.scan, ones, axis=0)[-1, 0] == 4096


@pytest.mark.parametrize(
    ("kind", "identity"), [("sum", 0), ("prod", 1), ("max", -128), ("min", 127)]
)
def test_reducing_nothing_gives_the_identity(kind, identity):
    got = evaluate(graph.reduce, np.zeros(0, np.int8), axes=[0], kind=kind)
    np.testing.assert_equal(got, np.int8([identity]), strict=True)


def test_a_backward_slice_reaches_the_first_element():
    got = evaluate(graph.strided_slice, np.arange(5), starts=[4], sizes=[3], steps=[-2])
    assert got.tolist() == [4, 2, 0]


def test_scatter_applies_its_updates_in_turn():
    operands = np.zeros(3), np.array([0, -3, 2]), np.array([1.0, 2.0, 4.0])
    assert evaluate(graph.scatter, *operands).tolist() == [2, 0, 4]
    assert evaluate(graph.scatter, *operands, kind="sum").tolist() == [3, 0, 4]


@pytest.mark.parametrize("index", [3, -4])
def test_an_index_out_of_range_is_an_error(index):
    message = f"index {index} is out of range for an axis of size 3"
    with pytest.raises(optpy.Error, match=message):
        evaluate(graph.gather, np.zeros(3), np.array([index]), axis=0)
    with pytest.raises(optpy.Error, match=message):
        evaluate(graph.scatter, np.zeros(3), np.array([index]), np.zeros(1))
