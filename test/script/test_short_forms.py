from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import pytest
from script_round_trip import difference

import optpy
from optpy import Dialect, Op, Value
from optpy.access import Access
from optpy.formats import Printing, find_format
from optpy.script import Call, Parts, ShortForm

PUMP = Dialect("pump")


class Mix(Op, dialect=PUMP, name="mix"):
    first: Value | None = None
    rest: Sequence[Value] = ()
    speed: int = 1
    label: str = ""


class Fill(Op, dialect=PUMP, name="fill"):
    source: Value
    tank: Annotated[Value, Access.OUT]


class Stir(Op, dialect=PUMP, name="stir"):
    tank: Annotated[Value, Access.OUT]
    source: Value
    access: Sequence[Access]


class Wait(Op, dialect=PUMP, name="wait"):
    milliseconds: int


class WaitInSeconds(ShortForm, ops=["pump.wait"]):
    def shorten(self, op):
        milliseconds = int(op.attributes["milliseconds"].removesuffix(" : i64"))
        return Call(keywords={"seconds": f"{milliseconds // 1000} : i64"})

    def expand(self, call):
        if call.keywords.keys() != {"seconds"}:
            raise ValueError("takes seconds=")
        seconds = int(call.keywords["seconds"].removesuffix(" : i64"))
        return Parts(attributes={"milliseconds": f"{seconds * 1000} : i64"})


@pytest.mark.parametrize(
    ("op", "statement"),
    [
        (
            '"pump.mix"(%a, %b) {label = "x", speed = 2, my.note} : (T, T) -> ()',
            'pump.mix(a, b, speed=2, label="x", attrs={"my.note": unit})',
        ),
        (
            '"pump.mix"(%a, %b) {operand_segments = array<i32: 0, 2>} : (T, T) -> ()',
            "pump.mix(None, [a, b])",
        ),
        ('"pump.fill"(%a, %b) : (T, T) -> ()', "b[...] = pump.fill(a)"),
        ('"pump.stir"(%a, %b) {access = ["out", "in"]} : (T, T) -> ()', "a[...] = pump.stir(b)"),
        (
            '"pump.stir"(%a, %a) {access = ["inout", "in"]} : (T, T) -> ()',
            "a[inout] = pump.stir(a)",
        ),
        ('"pump.wait"() {milliseconds = 2000} : () -> ()', "pump.wait(seconds=2)"),
        # A form that would lose something is not used.
        (
            '"pump.wait"() {milliseconds = 2500} : () -> ()',
            'op("pump.wait")(attrs={"milliseconds": 2500})',
        ),
        (
            '"pump.stir"(%a, %b) {access = ["in", "in"]} : (T, T) -> ()',
            'op("pump.stir")(a, b, attrs={"access": ("in", "in")})',
        ),
    ],
)
def test_short_form(op, statement):
    text = f'func.func @f(%a: T loc("a"), %b: T loc("b")) {{\n{op}\nreturn\n}}'
    module = optpy.parse(text.replace("T", "memref<4xf32>"))
    assert f"\n    {statement}\n" in optpy.emit(module, "script")
    assert difference(module, Path("test")) == ""


def test_an_invalid_op_that_trips_its_form_is_still_printed():
    module = optpy.parse('"pump.wait"() {milliseconds = 2000} : () -> ()')
    del module.body.operations[0].attributes["milliseconds"]
    script = find_format("script").render(module.operation, Printing(generic=True))
    assert b'op("pump.wait")()' in script


def test_a_form_gives_the_reason_for_a_wrong_call():
    with pytest.raises(optpy.Error, match=r"1:1: error: 'pump.wait' takes seconds="):
        optpy.parse("pump.wait(minutes=1)", "script")


def test_weights_are_named_after_their_layer_and_role():
    script = optpy.emit(optpy.load(Path(__file__).parents[2] / "examples" / "cnn.onnx"), "script")
    assert "    stem_conv: f32[1, 32, 32, 32] = graph.conv(image, stem_conv_weight, " in script
