import numpy as np
import pytest
from loop_jit import build, run

from optpy.passes.loops import (
    Index,
    accumulate,
    choose,
    clamp,
    constant,
    fma,
    inside,
    loop,
    loop_nest,
    maximum,
    select,
    smallest,
    stack_buffer,
    unravel,
    when,
)

RANDOM = np.random.default_rng(0)


def test_matrix_product_with_a_masked_tail():
    a, b = RANDOM.random((3, 5), np.float32), RANDOM.random((5, 11), np.float32)
    out = np.zeros((3, 12), np.float32)

    def multiply(a, b, out):
        for row in loop(0, 3):
            for column in loop(0, 11, step=8):
                count = 11 - column

                def step(k, total, row=row, column=column, count=count):
                    return fma(a[row, k], b.load((k, column), 8, count, fill=1), total)

                out.store((row, column), accumulate(0, 5, constant(0, a.dtype, 8), step), count)

    run(multiply, a, b, out)
    np.testing.assert_allclose(out, np.pad(a @ b, [(0, 0), (0, 1)]), rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.uint32, np.float64])
def test_operators_follow_the_element_type(dtype):
    x = np.array([1, 7, 100, -3, -128]).astype(dtype)
    out, wide = np.zeros((4, 5), dtype), np.zeros(5, np.float32)

    def compute(x, out, wide):
        for i in loop(0, 5):
            out[0, i] = 3 - x[i] * 2
            out[1, i] = maximum(x[i], 5)
            out[2, i] = select((x[i] > 5) & ~x[i].equals(7), x[i] % 7, 1)
            out[3, i] = clamp(abs(x[i]), 2, 50)
            wide[i] = x[i].cast(np.float32)

    run(compute, x, out, wide)
    remainders = np.where((x > 5) & (x != 7), np.fmod(x, 7), 1)
    np.testing.assert_equal(out, [3 - x * 2, np.maximum(x, 5), remainders, abs(x).clip(2, 50)])
    np.testing.assert_equal(wide, x.astype(np.float32))


def test_views_conditions_and_computed_indices():
    x, picks = np.arange(6, dtype=np.int32).reshape(2, 3), np.array([9, 1], np.int64)
    out = np.full((3, 4), -1, np.int32)

    def compute(x, picks, out):
        transposed = stack_buffer((3, 2), x.dtype)
        for position in loop(0, 6):
            where = unravel(position, (3, 2))
            transposed[where] = x.view((3, 2), (1, 3))[where]
        for i, j in loop_nest((3, 3)):
            zero = constant(0, x.dtype)
            out[i, j] = choose(inside(j - 1, 2), lambda i=i, j=j: transposed.at(i)[j - 1], zero)
        for i in loop(0, 2):
            for _ in when(i.equals(0)):
                out[smallest(Index.of(picks[i]), 2), 3] = (i + 40).cast(np.int32)

    run(compute, x, picks, out)
    np.testing.assert_equal(out, [[0, 0, 3, -1], [0, 1, 4, -1], [0, 2, 5, 40]])


def test_what_python_knows_builds_no_op():
    def body(x):
        for i in loop(0, 4):
            for j in loop(i, i + 1):
                for _ in when(inside(j - i, 1)):
                    x[(j * 8 + 4) // 8] = x[i] + x[i + (j * 4) % 2]

    text = str(build(body, np.zeros(4, np.float32)))
    assert text.count("scf.for") == 1
    assert not any(op in text for op in ("scf.if", "muli", "addi", "divui", "remui"))


def test_a_run_time_condition_is_not_a_python_one():
    with pytest.raises(TypeError, match="known only at run time"):
        build(lambda x: 1 if x[0] < 0 else 2, np.zeros(1, np.float32))
