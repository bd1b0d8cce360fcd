"""The text of a fused node's expression."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import optpy
from optpy.dialects.graph.expressions import Number, parse_expression

WORDS = ["add(", "relu(", "cast:f16(", "cast(", "x0", "t0", "1", "300:i8", *"=;,):é"]


@pytest.mark.parametrize(
    "text",
    [
        "x0",
        "relu(add(x0, x1))",
        "t0 = add(x0, x1); mul(t0, min(relu(add(t0, 3.0)), 6.0))",
        "select(and(x0, 1:i1), cast:f64(18446744073709551615:ui64), 1e-300:f64)",
        "max(min(add(x0, -0.0), -inf), nan)",
    ],
)
def test_text_comes_back_the_same(text):
    assert str(parse_expression(text)) == text


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_numbers_come_back_bit_for_bit(dtype):
    bits = np.random.default_rng(0).integers(0, 256, 4000, np.uint8)
    for value in bits.view(dtype)[~np.isnan(bits.view(dtype))]:
        assert Number.of(value).value.tobytes() == value.tobytes()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS)))
def test_any_text_gives_an_expression_or_an_error(words):
    with contextlib.suppress(optpy.Error):
        expression = parse_expression(" ".join(words))
        assert str(parse_expression(str(expression))) == str(expression)
