import codecs
from pathlib import Path

import numpy as np
import pytest

import optpy
from optpy.constant_store import constant_file
from optpy.constants import to_array
from optpy.formats import Printing, find_format

INPUTS = Path(__file__).parent / "Inputs"
SAMPLE = INPUTS / "version_1.script"
FUNCTION = "def f(A: Buffer(f32[4]), n: index, x: f32):\n    {}\n    return\n"


def error_of(script):
    with pytest.raises(optpy.Error) as caught:
        optpy.parse(script, "script")
    return caught.value


def stored_array(module):
    return to_array(
        module.body.operations[0].regions[0].blocks[0].operations[0].attributes["value"]
    )


def test_version_1_still_reads():
    module = optpy.load(SAMPLE)
    np.testing.assert_array_equal(stored_array(module), np.arange(17, dtype=np.float32))
    text = str(module)
    for piece in [
        "dense<0xFF800000> : tensor<f32>",
        'memref<?xf32, strided<[2], offset: ?>> loc("A")',
        "arith.cmpf ult",
        "fastmath<fast>",
        "vector.store",
        "cf.br ^bb1",
    ]:
        assert piece in text


def test_a_written_script_holds_each_constant_once(tmp_path):
    module = optpy.load(SAMPLE)
    function = module.body.operations[0]
    constant = function.regions[0].blocks[0].operations[0]
    constant.operation.clone(ip=optpy.ir.InsertionPoint(constant))
    module.save(tmp_path / "whole.script")
    script = (tmp_path / "whole.script").read_text()
    assert (script.count("stored("), script.count("data(")) == (2, 1)
    assert stored_array(optpy.load(tmp_path / "whole.script"))[16] == 16


def test_a_dump_finds_its_constants_beside_it(tmp_path):
    module = optpy.load(SAMPLE)
    dump = tmp_path / "dump.script"
    dump.write_bytes(find_format("script").render(module.operation, Printing()))
    assert b"data(" not in dump.read_bytes()
    with pytest.raises(optpy.Error, match=r"dump.script:\d+:\d+: error: the data .* is missing"):
        optpy.load(dump)
    ((key, array),) = module.context.constants.arrays.items()
    np.save(constant_file(tmp_path, key), array)
    assert str(optpy.load(dump)) == str(module)


@pytest.mark.parametrize(
    "damage", [lambda s: s[:-20], lambda s: s.replace('data("AAAA', 'data("B')]
)
def test_damaged_data_is_refused(damage):
    error = error_of(damage(SAMPLE.read_text()))
    assert "is damaged or cut short" in error.message
    assert error.diagnostics[0].position.line == 30


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"meta = {", b"meta={").replace(b": data(", b":data("),
        lambda text: codecs.BOM_UTF8 + text,
        lambda text: text.rstrip(),
        lambda text: text.replace(b"    ", b"\t"),
        lambda text: text.replace(b"return clip", "return clip  # größe, loc(al)".encode()),
        lambda text: text.replace(b"(x, ramp)", b"(\n        x,\n        ramp,\n    )"),
        lambda text: text.replace(b"clip: ", "größe: ".encode()).replace(
            b"n clip", "n größe".encode()
        ),
    ],
)
def test_files_as_people_save_them(tmp_path, save):
    path = tmp_path / "my model ü.SCRIPT"
    path.write_bytes(save(SAMPLE.read_bytes()))
    assert str(optpy.load(path)) == str(optpy.load(SAMPLE))


def test_an_empty_script_is_an_empty_module():
    assert str(optpy.parse("", "script")) == "module {\n}\n"


def test_other_encodings_are_named():
    assert "UTF-16" in error_of("pass".encode("utf-16")).message
    assert str(error_of("pass\n# größe".encode("latin-1"))).startswith(
        "<string>:2:5: error: this is not UTF-8"
    )


def test_a_script_is_never_executed(tmp_path):
    witness = tmp_path / "witness"
    error_of(f"open({str(witness)!r}, 'w')")
    error_of(f"meta = {{'#a': open({str(witness)!r}, 'w')}}")
    assert not witness.exists()


def test_what_people_leave_out_is_inferred():
    script = FUNCTION.format("y = math.exp(x) * 2.0; k: i32 = 3; z = y; A[n] = z + cast(k, f32)")
    text = str(optpy.parse(script, "script"))
    assert "math.exp %arg2 : f32" in text
    assert "arith.sitofp %c3_i32 : i32 to f32" in text


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("def f(): pass", "return"),
        ("def f(x: f32) -> None:\n y = x + x", "return"),
        ("def f(p: i1):\n if p: pass", "return"),
        ("def f():\n cf.br(successors=[b])\n with block() as b: pass", "return"),
        ("def f(): llvm.unreachable()", "llvm.unreachable"),
        ('@llvm.func(function_type=mlir("!llvm.func<void ()>"))\ndef f(): pass', "llvm.return"),
        ("with launch(gridDim=(1, 1, 1), blockDim=(1, 1, 1)): pass", "gpu.terminator"),
    ],
)
def test_a_body_that_gives_nothing_need_not_say_that_it_ends(script, ending):
    assert str(optpy.parse(script, "script")).endswith(f" {ending}\n  }}\n}}\n")


def test_an_error_has_a_line_and_a_caret():
    assert str(error_of(FUNCTION.format("größe = x + n * 2"))) == (
        "<string>:2:13: error: '+' needs operands of one type, but they are f32 and index\n"
        "    größe = x + n * 2\n"
        "            ^"
    )


@pytest.mark.parametrize(
    ("statement", "culprit", "message"),
    [
        ("y = x +* 2", "*", "invalid syntax"),
        ("y = x + z", "z", "'z' is not defined"),
        ("memref.dealloc(B)", "B", "'B' is not defined"),
        ("x = x + x", "x =", "'x' is already defined"),
        ("y: i32 = x + x", "x +", "this is f32, but it is declared as i32"),
        ("y: float = x", "float", "expected a type"),
        ("y = x // x", "x //", "there is no '//' on f32"),
        ("A[n] = n", "n\n", "expected f32 to store here"),
        ("y = A[0:4]", "0:4", "START:+COUNT"),
        ("y = x[0]", "x[", "expected a buffer or a tensor"),
        ("import os", "import", "no meaning"),
        ("y: f32", "y", "the next statement does not give it"),
        ("for i, j in range(n): pass", "i, j", "this loop has 1 variable"),
        (
            "for i, s in carry(range(n), x): pass",
            "pass",
            "1 value(s), but its body yields 0",
        ),
        ("for i in range(n): return", "return", "cannot leave a loop"),
        ("for i in range(n, step=2): pass", "for", "'scf.for' has no property 'step'"),
        ("for i in forall(range(n, step=2)): pass", "step", "takes no keywords"),
        ("B = alloc(Buffer(f32[4]), aligment=64)", "alloc", "has no property 'aligment'"),
        ("y = flags(n / n, 'nsw')", "n / n", "'arith.divsi' has no property 'overflowFlags'"),
        ("op('my.\\ud800')()", "'my", "expected a string"),
        ("y: i1 = 2", "2", "expected True or False"),
        ("cf.br(successors=[nowhere])", "nowhere", "no block 'nowhere'"),
        ("y = graph.transpose(x, prem=[0])", "graph", "did you mean 'perm'"),
        ("y = graph.rlu(x)", "graph", "did you mean 'graph.relu'"),
        ("y = graph.add(x)", "graph", "takes (lhs, rhs)"),
        ("y = " + "x + " * 900 + "x", "y", "nested too deeply"),
        ("y = " + "-" * 9000 + "x", "    y", "nested too deeply"),
        ("y = 1" + "0" * 400 + ".0 + f32(1" + "0" * 400 + ")", "y", "cannot read this"),
        # From MLIR's verifier and parser.
        ("y = x + A[n, n]", "A[n, n", "indices"),
        ("y = x + A[n, n]  # loc('layer')".replace("'", '"'), "A[n, n", "indices"),
        ("g(x)", "g(", "does not reference a valid function"),
        ('y: "tensor<oops>" = ub.poison()', "ub", "expected"),
        ("y = x + x  # loc(oops)", "x + x", "expected location"),
    ],
    ids=lambda value: value[:24],
)
def test_errors_point_at_their_cause(statement, culprit, message):
    error = error_of(FUNCTION.format(statement))
    place = error.diagnostics[0].position
    assert message in error.message
    assert (place.line, place.column) == (2, f"    {statement}\n".index(culprit) + 1)


@pytest.mark.parametrize(
    ("script", "line", "message"),
    [
        ("\nscript_version = 2", 2, "needs a newer opt-py"),
        ('meta = {\n"#a": "1",\n"#b": "affine_map<",\n}', 3, "expected"),
        ("if True:\n continued(1)\nwith continuation(1):\n continued(1)", 4, "'continued' cannot"),
        ("pass\nwith continuation(1):\n pass", 2, "nothing continues here"),
        ("def f(x: f32) -> f32:\n y = x + x", 2, "must end in `return VALUE`"),
        ("pass\n\0", 2, "null byte"),
    ],
)
def test_errors_in_whole_scripts(script, line, message):
    error = error_of(script)
    assert message in error.message
    assert error.diagnostics[0].position.line == line


def test_nesting_past_the_limit_is_refused():
    parts = [f"with continuation({n}):\n if True:\n  continued({n + 1})\n" for n in range(5000)]
    error = error_of(
        "".join(["if True:\n continued(0)\n", *parts, "with continuation(5000): pass"])
    )
    assert "nests deeper than the limit" in error.message
    assert error.diagnostics[0].position.text == " if True:"
