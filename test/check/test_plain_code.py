"""Code of upstream dialects: no fault is missed, and no undefined run raises an alarm."""

import io
from typing import ClassVar

import numpy as np
import pytest

import optpy


class Become(optpy.Pass, name="test-become"):
    """Replaces the module's contents with `text`."""

    text: ClassVar[str]

    def run(self, op):
        body = op.regions[0].blocks[0]
        for old in list(body):
            optpy.erase(old)
        for new in optpy.ir.Module.parse(Become.text).body:
            new.clone(ip=optpy.ir.InsertionPoint(body))


def note_on(text, old, new, after="", **options):
    """What the check says of a pass that turns `old` into `new`, and then of the passes `after`."""
    assert old in text
    Become.text = text.replace(old, new)
    check = optpy.CheckEach(stream=io.StringIO(), **options)
    try:
        optpy.Pipeline(f"test-become{after}").run(optpy.parse(text), [check])
    except optpy.CheckFailure as failure:
        assert failure.pass_name == "test-become"
    except optpy.Error as error:
        assert "no results could be compared" in error.message
    *_, note = check.results.values()
    return note["status"], note["summary"]


def function(kind, body, result=None):
    return f"""func.func @f(%a: {kind}, %b: {kind}) -> {result or kind} {{
      {body}
      return %r : {result or kind}
    }}""".replace("TYPE", kind)


UNUSUAL = [
    "i7",
    "i33",
    "bf16",
    "vector<4xf32>",
    "vector<2x3xi4>",
    "vector<index>",
    "tensor<?xbf16>",
]


@pytest.mark.parametrize("kind", UNUSUAL)
def test_arguments_that_numpy_has_no_type_for(kind):
    letter = "f" if "f" in kind else "i"
    text = function(kind, f"%r = arith.sub{letter} %a, %b : TYPE")
    assert note_on(text, "%a, %b :", "%b, %a :")[0] == "failed"


def test_such_arguments_are_followed_into_the_llvm_dialect():
    text = """
    func.func @f(%keep: vector<3xi1>, %x: vector<3xbf16>, %out: memref<3xbf16>) -> vector<3xi1> {
      %c0 = arith.constant 0 : index
      %square = arith.mulf %x, %x : vector<3xbf16>
      %y = arith.select %keep, %x, %square : vector<3xi1>, vector<3xbf16>
      vector.store %y, %out[%c0] : memref<3xbf16>, vector<3xbf16>
      return %keep : vector<3xi1>
    }"""
    assert note_on(text, "%square", "%squared", ",to-llvm")[0] == "passed"
    inputs = {"arg0": [1, 0, 0], "arg1": [2.0, 3.0, 0.0], "arg2": [0.0] * 3}
    _, summary = note_on(text, "arith.mulf", "arith.addf", inputs=inputs)
    assert "argument 'arg2' differs in 1 of 3 elements; the worst, [1], is 6, not 9" in summary


@pytest.mark.parametrize("seed", range(3))
def test_a_shift_by_a_variable_gets_negative_numbers(seed):
    text = function("i32", "%r = arith.shrsi %a, %b : i32")
    assert note_on(text, "shrsi", "shrui", seed=seed)[0] == "failed"


def test_nan_is_tried_unless_fast_math_rules_it_out():
    text = function("f32", "%r = arith.maximumf %a, %b : f32")
    assert note_on(text, "maximumf", "maxnumf")[0] == "failed"
    assert (
        note_on(text.replace("%b :", "%b fastmath<nnan> :"), "maximumf", "maxnumf")[0] == "passed"
    )


def test_dynamic_dimensions_differ_where_they_may():
    text = """
    func.func @f(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>)
        -> (tensor<?x?xf32>, index) {
      %c1 = arith.constant 1 : index
      %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>)
          outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
      %columns = tensor.dim %r, %c1 : tensor<?x?xf32>
      return %r, %columns : tensor<?x?xf32>, index
    }"""
    assert note_on(text, "tensor.dim %r", "tensor.dim %b")[0] == "passed"
    assert note_on(text, "tensor.dim %r", "tensor.dim %a")[0] == "failed"


# The original, the promise in it, and what it may become only by that promise.
PROMISES = [
    (
        "%s = arith.addi %a, %b PROMISE : i8\n %r = arith.cmpi slt, %s, %a : i8",
        "overflow<nsw>",
        "%zero = arith.constant 0 : i8\n %r = arith.cmpi slt, %b, %zero : i8",
    ),
    (
        "%s = arith.subi %a, %b PROMISE : i8\n %r = arith.cmpi ule, %s, %a : i8",
        "overflow<nuw>",
        "%r = arith.constant true",
    ),
    (
        "%s = llvm.or PROMISE %a, %b : i8\n %r = arith.cmpi eq, %s, %a : i8",
        "disjoint",
        "%s = llvm.xor %a, %b : i8\n %r = arith.cmpi eq, %s, %a : i8",
    ),
    (
        "%q = arith.divsi %a, %b PROMISE : i8\n %p = arith.muli %q, %b : i8\n"
        "%r = arith.cmpi eq, %p, %a : i8",
        "exact",
        "%r = arith.constant true",
    ),
    (
        "%x = arith.extui %a PROMISE : i8 to i16\n %y = arith.extsi %a : i8 to i16\n"
        "%r = arith.cmpi eq, %x, %y : i16",
        "nneg",
        "%r = arith.constant true",
    ),
]


INDEX_PROMISES = [
    (
        "%r, %rest = affine.delinearize_index %a into (PROMISE 4) : index, index",
        "2,",
        "%two = arith.constant 2 : index\n %one = arith.constant 1 : index\n"
        "%high = arith.shrui %a, %two : index\n %r = arith.andi %high, %one : index",
    ),
    (
        "%r = affine.linearize_index PROMISE [%a, %b] by (4) : index",
        "disjoint",
        "%two = arith.constant 2 : index\n %high = arith.shli %a, %two : index\n"
        "%r = arith.ori %high, %b : index",
    ),
]


@pytest.mark.parametrize("old, promise, new", PROMISES + INDEX_PROMISES)
def test_inputs_keep_the_promises_of_the_original(old, promise, new):
    kind, result = ("index", "index") if "affine" in old else ("i8", "i1")
    for flag, status in ((promise, "passed"), ("", "failed")):
        body = old.replace("PROMISE", flag)
        assert note_on(function(kind, body, result), body, new)[0] == status


def test_no_shift_is_too_long_and_no_float_too_large():
    body = "%r = arith.shrui %a, %b : TYPE"
    masked = "%m = arith.constant dense<7> : TYPE\n %n = arith.andi %b, %m : TYPE\n"
    masked = (masked + body.replace("%b", "%n")).replace("TYPE", "vector<2xi8>")
    text = function("vector<2xi8>", body)
    assert note_on(text, body.replace("TYPE", "vector<2xi8>"), masked)[0] == "passed"
    text = function("f32", "%r = arith.fptoui %a : f32 to i8", "i8")
    absolute = "%x = math.absf %a : f32\n %r = arith.fptoui %x"
    assert note_on(text, "%r = arith.fptoui %a", absolute)[0] == "passed"


def test_a_loop_gets_no_step_of_zero():
    loop = "%r = scf.for %i = %a to %a step %b iter_args(%x = %a) -> index { scf.yield %i : index }"
    count = "%none = arith.subi %a, %a : index\n %q = arith.divsi %none, %b : index\n"
    assert (
        note_on(function("index", loop), loop, count + "%r = arith.addi %a, %q : index")[0]
        == "passed"
    )


@pytest.mark.parametrize(
    "body",
    [
        "%m = memref.alloc() : memref<f32>\n %r = memref.load %m[] : memref<f32>",
        "%m = memref.alloca() : memref<f32>\n %r = memref.load %m[] : memref<f32>",
        "%r = ub.poison : f32",
    ],
)
def test_a_result_that_may_be_anything_is_not_relied_on(body):
    status, summary = note_on(function("f32", body), body, "%r = arith.negf %a : f32")
    assert status == "unchecked"
    assert "changes from run to run" in summary


FILL = """
func.func @f(%out: memref<6xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %all = vector.broadcast %x : f32 to vector<8xf32>
  memref.store %x, %out[%c5] : memref<6xf32>
  vector.transfer_write %all, %out[%c0] {in_bounds = [false]} : vector<8xf32>, memref<6xf32>
  return
}"""


@pytest.mark.parametrize(
    "old, new",
    [
        ("[%c5]", "[%c6]"),
        ("[false]", "[true]"),
        ("return", "vector.store %all, %out[%c0] : memref<6xf32>, vector<8xf32>\n return"),
    ],
)
def test_a_write_out_of_bounds_is_a_fault_even_if_the_results_are_right(old, new):
    status, summary = note_on(FILL, old, new)
    assert status == "failed"
    assert "a bounds check or an assertion does not hold" in summary


COUNTER = """
memref.global "VISIBILITY" @total : memref<i32> = dense<40>
func.func @add(%n: i32) -> i32 {
  %total = memref.get_global @total : memref<i32>
  %old = memref.load %total[] : memref<i32>
  %new = arith.addi %old, %n : i32
  memref.store %new, %total[] : memref<i32>
  return %n : i32
}"""


def test_globals_are_compared_and_start_afresh_in_each_run():
    text = COUNTER.replace("VISIBILITY", "private")
    assert note_on(text, "%old, %n", "%n, %old", ",to-llvm")[0] == "passed"
    _, summary = note_on(text, "addi", "subi", inputs={"arg0": np.int32(2)})
    assert "global 'total' is 38, not 42" in summary


@pytest.mark.parametrize("visibility, status", [("public", "failed"), ("private", "passed")])
def test_writes_to_a_global_may_go_only_if_nothing_can_read_it(visibility, status):
    body = COUNTER[COUNTER.index("%total =") : COUNTER.index("return")]
    assert note_on(COUNTER.replace("VISIBILITY", visibility), body, "")[0] == status


def test_printed_text_is_compared():
    text = """
    llvm.func @putchar(i32) -> i32
    func.func @f(%x: f32) {
      %third = arith.constant 0.333333 : f32
      %y = arith.mulf %x, %third : f32
      vector.print %y : f32
      %letter = arith.constant 65 : i32
      %done = llvm.call @putchar(%letter) : (i32) -> i32
      return
    }"""
    assert note_on(text, "0.333333", "0.33334")[0] == "passed"
    assert note_on(text, "0.333333", "0.34")[1].startswith("@f: line 1 of what it prints")
    assert note_on(text, "65", "66")[1] == "@f: line 2 of what it prints is 'B', not 'A'"
