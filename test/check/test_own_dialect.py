"""Ops with regions and types of a user's own, on the interpreter and beside upstream ops."""

import io
from collections.abc import Sequence

import numpy as np
import pytest

import optpy
from optpy import Dialect, Op, Pure, Region, Result, SameType, Value, ir, rule
from optpy.upstream import arith

FIXED = Dialect("fixed", "Fixed point, with loops and choices.")


class Number(optpy.Type, dialect=FIXED, name="number"):
    bits: int


class Enter(Op, dialect=FIXED, name="enter", traits=[Pure]):
    x: Value
    result: Result

    def evaluate(self, x):
        return x << self.result.type.bits


class Leave(Op, dialect=FIXED, name="leave", traits=[Pure]):
    x: Value
    result: Result

    def evaluate(self, x):
        return x >> self.x.type.bits


class Subtract(Op, dialect=FIXED, name="subtract", traits=[Pure, SameType]):
    lhs: Value
    rhs: Value

    def evaluate(self, lhs, rhs):
        return lhs - rhs


class Next(Op, dialect=FIXED, name="next", traits=[optpy.Terminator]):
    x: Value


class Give(Op, dialect=FIXED, name="give", traits=[optpy.Terminator]):
    values: Sequence[Value]


class Repeat(Op, dialect=FIXED, name="repeat", traits=[Pure, SameType]):
    x: Value
    times: int
    body: Region

    def evaluate(self, x, body):
        for _ in range(self.times):
            x = body(x)
        return x


class IfPositive(Op, dialect=FIXED, name="if_positive", traits=[Pure, SameType]):
    x: Value
    then: Region
    otherwise: Region

    def evaluate(self, x, otherwise, then):
        chosen = then if x > 0 else otherwise
        (result,) = chosen() if chosen else [x]
        return result


class OnceMore(optpy.Pass, name="fixed-once-more"):
    def run(self, op):
        optpy.walk(op, Repeat)[-1].times += 1


class LowerNumbers(optpy.ConversionPass, name="fixed-lower-numbers"):
    """Leaves the ops with regions."""

    illegal = (Enter, Leave, Subtract)

    def convert_type(self, type_):
        return ir.IntegerType.get_signless(32) if isinstance(type_, Number) else None

    def rules(self):
        return [
            rule(Enter)(lambda op: arith.shli(op.x, bits(op.x, op.result.type))),
            rule(Leave)(lambda op, old: arith.shrsi(op.x, bits(op.x, old.x))),
            rule(Subtract)(lambda op: arith.subi(op.lhs, op.rhs)),
        ]


def bits(like, number):
    return arith.constant(like.type, number.bits)


# 1 - 2 * 3 times its argument. `%n` is last used within the regions.
NESTED = """
!n = !fixed.number<4>
func.func @main(%x: i32) -> i32 {
  FIRST
  %n = "fixed.enter"(%x) : (i32) -> !n
  %r = "fixed.repeat"(%n) ({
  ^bb0(%a: !n):
    %s = "fixed.repeat"(%a) ({
    ^bb0(%b: !n):
      %t = "fixed.subtract"(%b, %n) : (!n, !n) -> !n
      "fixed.next"(%t) : (!n) -> ()
    }) {times = 3} : (!n) -> !n
    "fixed.next"(%s) : (!n) -> ()
  }) {times = 2} : (!n) -> !n
  %y = "fixed.leave"(%r) : (!n) -> i32
  return %y : i32
}"""
INTERPRETED = NESTED.replace("FIRST", "")
COMPILED = NESTED.replace("FIRST", "%unused = arith.muli %x, %x : i32")

# Counts down to zero by calling itself.
RECURSIVE = """
func.func @main(%x: i32) -> i32 {
  %step = arith.constant 7 : i32
  %r = "fixed.if_positive"(%x) ({
    %less = "fixed.subtract"(%x, %step) : (i32, i32) -> i32
    %rest = func.call @main(%less) : (i32) -> i32
    "fixed.give"(%rest) : (i32) -> ()
  }, {}) : (i32) -> i32
  return %r : i32
}"""

TENSORS = """
func.func @main(%x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %r = "fixed.repeat"(%x) ({
  ^bb0(%a: tensor<3xf32>):
    %b = arith.addf %a, %y : tensor<3xf32>
    "fixed.next"(%b) : (tensor<3xf32>) -> ()
  }) {times = 2} : (tensor<3xf32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}"""


def interpret(text, x):
    return optpy.compile(optpy.parse(text), backend="interpreter").run({"arg0": x})["result0"]


def check(text, pipeline, **options):
    instrument = optpy.CheckEach(stream=io.StringIO(), **options)
    optpy.Pipeline(pipeline).run(optpy.parse(text), [instrument])
    return [note["status"] for note in instrument.results.values()]


def test_the_interpreter_runs_regions():
    assert interpret(INTERPRETED, 10) == -50
    assert interpret(RECURSIVE, 20) == -1


@pytest.mark.parametrize("text", [INTERPRETED, COMPILED], ids=["interpreted", "compiled"])
def test_a_fault_in_a_region_is_found(text):
    with pytest.raises(optpy.CheckFailure, match="'result0' is -70, not -50"):
        check(text, "fixed-once-more", inputs={"arg0": 10})


@pytest.mark.parametrize("text", [INTERPRETED, COMPILED, RECURSIVE], ids=["own", "mixed", "calls"])
def test_regions_are_checked_while_they_are_half_lowered(text):
    assert check(text, "fixed-lower-numbers") == ["passed"]


def test_tensors_pass_in_and_out_of_compiled_regions():
    inputs = {"arg0": np.float32([1, 2, 3]), "arg1": np.float32([0, 10, 0])}
    with pytest.raises(optpy.CheckFailure, match=r"1 of 3 .* \[1\], is 32, not 22"):
        check(TENSORS, "fixed-once-more", inputs=inputs)


CAST = NESTED.replace("FIRST", "%c = builtin.unrealized_conversion_cast %x : i32 to !n")
RETURNED = COMPILED.replace("-> i32 {", "-> !n {").replace("return %y : i32", "return %r : !n")


@pytest.mark.parametrize(
    "text, reason", [(CAST, "a cast"), (RETURNED, "is not supported")], ids=["cast", "returned"]
)
def test_the_number_of_a_held_value_is_never_taken_for_the_value(text, reason):
    with pytest.raises(optpy.Error, match=f"went unchecked: @main: .*{reason}"):
        check(text, "fixed-once-more")


def test_a_region_that_is_called_wrongly_is_a_located_error():
    text = INTERPRETED.replace("^bb0(%b: !n)", "^bb0(%b: !n, %c: !n)")
    with pytest.raises(optpy.Error, match=":8:10: error: 'body' takes 2 arguments, but 'evaluate'"):
        interpret(text, 1)


def test_evaluate_names_its_regions():
    with pytest.raises(
        optpy.Error, match=r"\(self, x\), and then any of its regions by name: body"
    ):

        class Misnamed(Op, dialect=FIXED, name="misnamed"):
            x: Value
            body: Region

            def evaluate(self, x, run):
                return run(x)
