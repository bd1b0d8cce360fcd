import ast
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from script_round_trip import check_folder, difference, load

import optpy
from optpy.formats import Printing, find_format
from optpy.script.printing.names import Names

INPUTS = Path(__file__).parent / "Inputs"


def module_of(text):
    return load(text.encode(), INPUTS / "test", "mlir")


def script_of(text, **printing):
    """The lines after the version, having checked that they read back."""
    module = module_of(text)
    assert difference(module, INPUTS / "test") == ""
    script = find_format("script").render(module.operation, Printing(**printing)).decode()
    return script.removeprefix("script_version = 1\n").strip()


@pytest.mark.parametrize("kernel", ["elementwise", "gpu_conv", "tensor_core_conv", "gemm"])
def test_kernel_has_exactly_this_text_and_prints_the_same_after_reading(kernel):
    expected = INPUTS / f"{kernel}.script"
    assert optpy.emit(optpy.load(INPUTS / f"{kernel}.mlir"), "script") == expected.read_text()
    assert optpy.emit(optpy.load(expected), "script") == expected.read_text()


def test_every_sample_round_trips(capsys):
    assert check_folder(INPUTS)
    assert capsys.readouterr().out == "10 of 10 chunks round-trip\n"


def test_the_round_trip_check_notices_a_loss(monkeypatch):
    monkeypatch.setattr("optpy.generic.writing.text.join_dictionary", lambda _: "{}")
    assert "my.flag" in difference(module_of('"my.op"() {my.flag} : () -> ()'), INPUTS / "test")


def test_names_are_cleaned_and_made_unique():
    names = Names()
    hints = ["a.b", "a_b", "a_b_2", "a/b", "for", "f32", "inf", "0", "", "größe", "ﬁt", "x²"]
    assert [names.fresh(hint) for hint in hints] == [
        *("a_b", "a_b_1", "a_b_2", "a_b_3", "for_", "f32_", "inf_", "v0", "v", "größe", "fit", "x2")
    ]
    assert names.fresh("/encoder/layer.10/attention/self/query/MatMul") == (
        "attention_self_query_MatMul"
    )


def test_parentheses_keep_the_order_of_operations():
    assert script_of("""
        func.func @f(%a: f32 loc("a"), %b: f32 loc("b"), %c: f32 loc("c")) -> f32 {
          %0 = arith.cmpf olt, %a, %b : f32
          %1 = arith.cmpf olt, %b, %c : f32
          %2 = arith.cmpi eq, %0, %1 : i1
          %3 = arith.subf %b, %c : f32
          %4 = arith.subf %a, %3 : f32
          %5 = arith.addf %a, %b : f32
          %6 = arith.negf %5 : f32
          %7 = arith.mulf %4, %6 : f32
          %two = arith.constant 2.0 : f32
          %8 = arith.negf %two : f32
          %9 = arith.select %2, %7, %8 : f32
          return %9 : f32
        }""").splitlines()[1:] == [
        "    cmpi: i1 = (a < b) == (b < c)",
        "    return (a - (b - c)) * -(a + b) if cmpi else -f32(2.0)",
    ]


def test_a_load_never_moves_past_a_store():
    assert script_of("""
        func.func @swap(%A: memref<f32> loc("A"), %x: f32 loc("x")) -> f32 {
          %old = memref.load %A[] : memref<f32>
          memref.store %x, %A[] : memref<f32>
          return %old : f32
        }""").endswith("load: f32 = A[()]\n    A[()] = x\n    return load")


@pytest.mark.parametrize(
    ("constant", "literal"),
    [
        ("4 : index", "4"),
        ("-4 : i32", "i32(-4)"),
        ("true", "True"),
        ("0.1 : f32", "0.1"),
        ("0.1 : f64", "f64(0.1)"),
        ("0.1 : bf16", "bf16(0.1)"),
        ("-0.0 : f32", "-0.0"),
        ("16777216.0 : f32", "16777216.0"),
        ("0x7F800000 : f32", "inf"),
        ("0xFC00 : f16", "f16(-inf)"),
        ("0x7FC00000 : f32", "nan"),
        ("0xFFC00000 : f32", "nan(0xFFC00000)"),
        ("0x7FF0000000000001 : f64", "f64(nan(0x7FF0000000000001))"),
        ("dense<1.5> : vector<2x4xf16>", "f16x2x4(1.5)"),
    ],
)
def test_constants_show_their_type(constant, literal):
    assert script_of(f"%c = arith.constant {constant}") == f"constants({literal})"


@pytest.mark.parametrize(("type", "width"), [("f16", 16), ("bf16", 16), ("f32", 32), ("f64", 64)])
def test_floats_return_bit_for_bit(type, width):
    patterns = np.random.default_rng(width).integers(2**width, size=600, dtype=np.uint64).tolist()
    patterns += [0, 1, 2 ** (width - 1), 2 ** (width - 1) - 1, 2**width - 1]
    patterns += [0x15AE43FD] * (type == "f32")  # its shortest decimal misleads through a double
    lines = [f"%{n} = arith.constant 0x{bits:X} : {type}" for n, bits in enumerate(patterns)]
    assert "mlir(" not in script_of("\n".join(lines))


def test_large_data_stands_once_in_meta():
    data = f"dense<{list(range(90))}> : tensor<90xi32>"
    script = script_of(f"%a = arith.constant {data}\n%b = arith.constant {data}")
    assert script.count('arith.constant(value=meta["#data_0"])') == 2
    assert script.endswith(f'meta = {{\n    "#data_0": "{data}",\n}}')


def test_locations_are_comments_that_inner_statements_inherit():
    text = """
        func.func @f(%n: index loc("größe")) {
          scf.for %i = %n to %n step %n {
            %0 = arith.addi %i, %n : index loc("layer")
            %1 = arith.muli %0, %0 : index loc("other")
            scf.yield loc("layer")
          } loc("layer")
          return loc(unknown)
        } loc(unknown)"""
    assert dedent("""
        def f(größe: index):  # loc(unknown) größe: loc("größe")
            for i in range(größe, größe, größe):  # loc("layer") i: loc("FILE":3:19)
                addi: index = i + größe
                other: index = addi * addi  # loc("other")
            return
        """).replace("FILE", str(INPUTS / "test")).strip() in script_of(text, debuginfo=True)


def test_deep_nesting_continues_at_the_margin():
    depth = 900
    body = "scf.if %p {\n" * depth + '"my.op"(%p) : (i1) -> ()\n' + "}\n" * depth
    script = script_of(f"func.func @f(%p: i1) {{\n{body} return\n}}")
    assert script.count("with continuation(") == depth // 40
    assert script.count("if arg:") == depth


def test_a_long_chain_is_cut_into_statements():
    chain = "".join(f"%v{n + 1} = arith.subi %v0, %v{n} : i32\n" for n in range(2000))
    script = script_of(f"func.func @f(%v0: i32) -> i32 {{\n{chain} return %v2000 : i32\n}}")
    assert max(map(len, script.splitlines())) < 120


def test_invalid_ir_and_inner_ops_print():
    module = module_of("func.func @f(%x: f32) {\n %y = arith.addf %x, %x : f32\n return\n}")
    addition, terminator = module.body.operations[0].regions[0].blocks[0].operations
    script = find_format("script")
    assert b"addf: f32 = arith.addf(outer, outer)" in script.render(addition, Printing())
    terminator.move_before(addition)
    invalid = script.render(module.operation, Printing(generic=True))
    ast.parse(invalid)
    assert b"func.return_()\n            addf: f32 = arith.addf(arg, arg)" in invalid


def test_a_name_inside_a_location_is_a_hint_when_locations_are_not_shown():
    text = '%0 = "my.op"() : () -> i8 loc(fused["file.py":1:1, "conv", "relu"])'
    assert script_of(text) == "conv: i8 = my.op()"
