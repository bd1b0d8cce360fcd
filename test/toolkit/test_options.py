import enum

import pytest
from hypothesis import given, settings, strategies as st

from optpy import Error, Pass


class Mode(enum.Enum):
    FAST = enum.auto()
    EXACT = enum.auto()


class Tunable(Pass):
    unroll_all: bool = False
    size: int = 4
    ratio: float = 0.5
    text: str = ""
    mode: Mode = Mode.FAST
    tiles: list[int] = []  # noqa: RUF012
    names: tuple[str, ...] = ()
    limit: int | None = None


def test_options_parse_in_mlirs_syntax():
    parsed = Tunable.from_text("unroll-all\n text='a b' mode=exact tiles=4,8 names={x, 'y,z'}")
    assert (parsed.unroll_all, parsed.text, parsed.mode) == (True, "a b", Mode.EXACT)
    assert (parsed.tiles, parsed.names, parsed.size) == ([4, 8], ("x", "y,z"), 4)


def test_lists_and_numbers_are_read_as_mlir_does():
    parsed = Tunable.from_text('tiles="4,8" tiles=0x10 names={a},{b,c} text={a},{b}')
    assert (parsed.tiles, parsed.names, parsed.text) == ([4, 8, 16], ("a", "b,c"), "{a},{b}")


def test_a_field_without_an_annotation_is_pointed_out():
    class Bare(Pass):
        size = 3

    with pytest.raises(Error, match="needs an annotation: 'size: int'"):
        Bare.from_text("size=4")


TEXT = st.text(" ,={}()[]'a-é", max_size=8) | st.text(' ,{}"b', max_size=8)


@settings(derandomize=True, database=None)
@given(TEXT, st.lists(TEXT, max_size=3), st.lists(st.integers()), st.floats(allow_nan=False))
def test_printed_options_parse_back(text, names, tiles, ratio):
    original = Tunable(text=text, names=tuple(names), tiles=tiles, ratio=ratio)
    assert vars(Tunable.from_text(original.options_text())) == vars(original)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sise=1", "no such option 'sise'; did you mean 'size'?"),
        ("size=big", "option 'size' takes <int>, not 'big'"),
        ("mode=slow", "option 'mode' takes <fast|exact>, not 'slow'"),
        ("text='open", "missing ' in the options"),
    ],
)
def test_a_bad_option_is_named(text, message):
    with pytest.raises(Error) as caught:
        Tunable.from_text(text)
    assert caught.value.message == message


def test_instances_do_not_share_a_default_list():
    Tunable().tiles.append(1)
    assert Tunable().tiles == []


def test_an_option_of_another_type_is_reported_at_its_line():
    with pytest.raises(Error, match="table: dict"):

        class Mistaken(Pass):
            table: dict
