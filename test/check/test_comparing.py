import numpy as np
import pytest

from optpy.runtime.check.comparing import Tolerance

NAN, INF = np.nan, np.inf


def differs(expected, actual, dtype=np.float32, **options):
    return Tolerance(**options).compare(np.array(expected, dtype), np.array(actual, dtype))


def test_special_values_agree_only_with_themselves():
    assert not differs([NAN, INF, -INF, 0.0], [NAN, INF, -INF, -0.0])
    for one, other in [(NAN, 0), (NAN, INF), (INF, -INF), (INF, 3e38)]:
        assert differs([one], [other], rtol=1e9, atol=1e9)
        assert differs([other], [one], rtol=1e9, atol=1e9)


@pytest.mark.parametrize(
    "dtype, small, large",
    [(np.float16, 4e-3, 3e-2), (np.float32, 5e-5, 2e-4), (float, 1e-10, 1e-8)],
)
def test_the_tolerance_suits_the_element_type(dtype, small, large):
    assert not differs([1, 0], [1 + small, small], dtype)
    assert differs([1, 0], [1, large], dtype).place == (1,)


def test_a_coarser_type_within_the_program_widens_it():
    one, near = np.ones(1), np.array([1.001])
    assert not Tolerance().for_program(b"tensor<4xf16>, f64").compare(one, near)
    assert Tolerance().for_program(b'f32 loc("buf16")').compare(one, near)


def test_integers_are_exact_at_any_size():
    assert differs([2**62], [2**62 + 1], np.int64)
    assert differs([True], [False], bool)
    assert not differs([5], [6], np.int32, atol=1)


def test_neither_tiny_nor_huge_elements_hide_an_error():
    assert differs([1e-12, 2e-12], [1e-12, 3e-12])
    found = differs([-3e38, 1, 2, 3], [-3e38, 1, 2.5, 3])
    assert (found.wrong, found.place, found.absolute) == (1, (2,), 0.5)


def test_empty_arrays_agree():
    assert not differs([], [])
