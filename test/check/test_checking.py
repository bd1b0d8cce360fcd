"""What is checked and what is not, the inputs, and all that a failure leaves behind."""

import io
import json
import shlex
from pathlib import Path

import checked_dialect  # noqa: F401
import numpy as np
import planted_faults  # noqa: F401
import pytest

import optpy
from optpy.driver.command import status_of
from optpy.driver.opt import opt
from optpy.runtime.check import running
from optpy.runtime.check.executable import Executable
from optpy.runtime.check.programs import Catalog

CNN = Path(__file__).parents[2] / "examples" / "cnn.onnx"
PLAIN = Path(__file__).parent / "Inputs" / "plain.mlir"
EMBEDDING = Path(__file__).parent / "Inputs" / "embedding.mlir"

MINE = """
func.func private @inner(%x: TYPE) -> TYPE {
  %y = "mine.square"(%x) : (TYPE) -> TYPE loc("square")
  return %y : TYPE
}
func.func @main(%x: TYPE) -> TYPE {
  %y = "mine.twice"(%x) : (TYPE) -> TYPE loc("twice")
  %z = call @inner(%y) : (TYPE) -> TYPE
  return %z : TYPE
}
"""
SCALARS = MINE.replace("TYPE", "f32")
DIFFERENCE = """
func.func @f(%a: f32, %b: f32) -> f32 {
  %d = arith.subf %a, %b : f32
  return %d : f32
}
"""


def checked(source, pipeline, **options):
    """The notes on the passes that changed something, and what was printed."""
    module = optpy.parse(source) if isinstance(source, str) else optpy.load(source)
    stream = io.StringIO()
    check = optpy.CheckEach(stream=stream, **options)
    optpy.Pipeline(pipeline).run(module, [check])
    return list(check.results.values()), stream.getvalue()


def statuses(source, pipeline, **options):
    return [note["status"] for note in checked(source, pipeline, **options)[0]]


def failure_of(source, pipeline, **options):
    with pytest.raises(optpy.CheckFailure) as raised:
        checked(source, pipeline, **options)
    return raised.value


def test_the_compiler_passes_at_every_level_and_its_output_is_untouched():
    plain, watched = optpy.load(CNN), optpy.load(CNN)
    check = optpy.CheckEach(inputs=CNN.with_name("cnn-input.npz"), stream=io.StringIO())
    optpy.Pipeline("compile").run(plain)
    optpy.Pipeline("compile").run(watched, [check])
    assert len(check.results) > 15
    assert {note["status"] for note in check.results.values()} == {"passed"}
    assert optpy.emit(watched) == optpy.emit(plain)


def test_mlirs_own_lowering_is_checked_step_by_step():
    steps = "convert-scf-to-cf,convert-func-to-llvm,finalize-memref-to-llvm,convert-to-llvm"
    assert statuses(PLAIN, steps, entry="differences") == ["passed"] * 4


def test_a_result_may_become_an_argument():
    source = """
    func.func @f(%x: tensor<5xf32>) -> tensor<5xf32> {
      %y = arith.subf %x, %x : tensor<5xf32>
      %z = arith.subf %y, %x : tensor<5xf32>
      return %z : tensor<5xf32>
    }"""
    boundary = "bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
    lowering = f"convert-elementwise-to-linalg,one-shot-bufferize{{{boundary}}}"
    lowering += ",buffer-results-to-out-params{modify-public-functions}"
    failure = failure_of(source, f"{lowering},plant-dropped-copy")
    assert failure.pass_name == "plant-dropped-copy"


@pytest.mark.parametrize("kind", ["f32", "tensor<4xf64>"])
def test_a_users_dialect_is_checked_while_it_is_half_lowered(kind):
    source = MINE.replace("TYPE", kind)
    assert statuses(source, "mine-lower,mine-lower{op=twice}") == ["passed", "passed"]
    failure = failure_of(source, "mine-lower{wrongly}")
    assert "on func.func @inner broke @main" in failure.message
    assert failure.function == "main"


def test_a_users_op_runs_within_a_loop():
    source = """
    func.func @main(%x: f32, %n: index) -> f32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f32 {
        %b = "mine.twice"(%a) : (f32) -> f32
        scf.yield %b : f32
      }
      return %r : f32
    }"""
    assert failure_of(source, "mine-lower{op=twice wrongly}").is_mismatch


def test_a_step_that_cannot_run_is_unchecked_and_shares_the_blame():
    notes, said = checked(SCALARS, "mine-hide,mine-hide{undo}")
    assert [note["status"] for note in notes] == ["unchecked", "passed"] * 2
    assert "went unchecked: @main: 'mine.opaque' has no 'evaluate' method" in said
    failure = failure_of(DIFFERENCE, "mine-hide,plant-swapped-difference,mine-hide{undo}")
    assert "or an unchecked pass before it" in failure.message
    assert "'plant-swapped-difference' (number 2)" in str(failure)


def test_the_first_version_that_runs_is_the_reference():
    module = optpy.parse(DIFFERENCE)
    optpy.Pipeline("mine-hide").run(module)
    notes, said = checked(str(module), "mine-hide{undo},convert-arith-to-llvm")
    assert [note["status"] for note in notes] == ["unchecked", "passed"]
    assert "nothing earlier can be run: 'mine.opaque' has no 'evaluate' method" in said


@pytest.mark.parametrize("flag", ["--check-each", "--check-each=bisect"])
def test_a_check_that_compared_nothing_fails(flag, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("f.mlir").write_text(DIFFERENCE)
    assert status_of(opt, ["f.mlir", "--mine-hide", flag, "-o", "out.mlir"]) == 1
    said = capsys.readouterr().err
    assert said.startswith("f.mlir: error: the passes changed the IR, but no results could be")
    assert "'mine.opaque' has no 'evaluate' method" in said
    assert not Path("out.mlir").exists()
    assert status_of(opt, ["f.mlir", "--cse", flag]) == 0  # it changes nothing
    assert status_of(opt, ["f.mlir", "--test-check-stamp", "--mine-hide", flag]) == 0


def test_inputs_that_do_not_fit_are_blamed_on_their_file(tmp_path):
    np.savez(path := tmp_path / "wide.npz", arg0=np.float64(1), arg1=np.float32(1))
    with pytest.raises(optpy.Error, match=r"wide\.npz: error: input 'arg0' must be float32"):
        checked(DIFFERENCE, "cse", inputs=path)


@pytest.mark.parametrize(
    "source, pipeline, reason",
    [
        (DIFFERENCE, "symbol-privatize", "no longer public"),
        (DIFFERENCE, "symbol-privatize,symbol-dce", "is gone"),
        ("func.func @f(%a: f32) {\n%b = arith.negf %a : f32\nreturn }", "cse", "has no result"),
        (
            "func.func @f(%m: memref<1000000000xf32>) {\n%b = arith.constant 0\nreturn }",
            "cse",
            "its inputs take 3,814 MiB",
        ),
        (
            "func.func private @g(%a: f32) {\n%b = arith.negf %a : f32\nreturn }" + DIFFERENCE,
            "func.func(cse)",
            "no function that can be run uses",
        ),
        (
            """func.func @f(%m: memref<4xf32>) -> f32 {
              %far = arith.constant 4 : index
              %dead = arith.constant 0 : index
              %x = memref.load %m[%far] : memref<4xf32>
              return %x : f32
            }""",
            "cse",
            "give valid ones with --inputs",
        ),
    ],
)
def test_reasons_for_going_unchecked(source, pipeline, reason):
    check = optpy.CheckEach()
    with pytest.raises(optpy.Error, match=f"no results could be compared(?s:.*){reason}"):
        optpy.Pipeline(pipeline).run(optpy.parse(source), [check])
    *_, note = check.results.values()
    assert note["status"] == "unchecked"
    assert reason in note["summary"]


def test_inputs_that_make_no_sense_are_dropped():
    source = """
    func.func @f(%n: index, %x: f32) -> tensor<?xf32> {
      %dead = arith.negf %x : f32
      %three = arith.constant 3 : index
      %size = arith.subi %n, %three : index
      %filled = tensor.splat %x[%size] : tensor<?xf32>
      return %filled : tensor<?xf32>
    }"""
    (note,), _ = checked(source, "cse")
    assert note["status"] == "passed"
    assert "on 8 input sets" not in note["summary"]


def test_functions_of_nested_modules_are_checked():
    failure = failure_of(f"module {{ module @a {{ {DIFFERENCE} }} }}", "plant-swapped-difference")
    assert failure.function == "a::f"


def test_token_ids_cover_their_table():
    module = optpy.load(EMBEDDING)
    with module.context:
        catalog = Catalog(module.operation)
        assert Executable(catalog.program(*catalog.entries)).index_limits() == {0: 5}


def test_given_inputs_are_the_only_ones():
    equal = {"arg0": np.float32(2), "arg1": np.float32(2)}
    assert statuses(DIFFERENCE, "plant-swapped-difference", inputs=equal) == ["passed"]
    with pytest.raises(optpy.Error, match="input 'arg1' is missing"):
        checked(DIFFERENCE, "cse", inputs={"arg0": 1.0})
    with pytest.raises(optpy.Error, match="on the given inputs, the original @main failed"):
        checked(EMBEDDING, "cse", inputs={"ids": np.full((1, 6), 9)})


def test_the_seed_decides_the_inputs_and_tolerances_can_be_set():
    first, again, other = (
        failure_of(DIFFERENCE, "plant-swapped-difference", seed=seed).message for seed in (1, 1, 2)
    )
    assert first == again != other
    finite = DIFFERENCE.replace("%b :", "%b fastmath<ninf> :")  # no tolerance excuses an infinity
    assert failure_of(finite, "plant-swapped-difference").is_mismatch
    assert statuses(finite, "plant-swapped-difference", rtol=2.5) == ["passed"]
    assert statuses(finite, "plant-swapped-difference", atol=100) == ["passed"]


class Stamp(optpy.Pass, name="test-check-stamp", anchor="func.func"):
    def run(self, op):
        op.attributes[f"stamp{len(op.attributes)}"] = optpy.ir.UnitAttr.get()


def test_bisection_takes_a_logarithmic_number_of_runs(monkeypatch, tmp_path):
    runs, run = [], running.run
    monkeypatch.setattr(running, "run", lambda *given: runs.append(1) or run(*given))
    passes = ["test-check-stamp"] * 64
    passes[20] = "plant-ids-out-of-range"
    instruments = [optpy.CheckEach(bisect=True), optpy.DumpDirectory(tmp_path)]
    with pytest.raises(optpy.CheckFailure) as raised:
        optpy.Pipeline(",".join(passes)).run(optpy.load(EMBEDDING), instruments)
    assert raised.value.number == 21
    assert 1 < len(runs) <= 7
    index = json.loads((tmp_path / "embedding.index.json").read_text())
    found = [row["notes"]["check"]["status"] for row in index["executions"]]
    assert (found.count("failed"), found[20], found[19]) == (1, "failed", "passed")
    assert found.count("passed") < len(runs)
    assert "plant-ids-out-of-range" in index["error"]


def test_the_command_keeps_the_output_and_leaves_a_reproducer(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("mine.mlir").write_text(SCALARS)
    Path("out.mlir").write_text("kept")
    arguments = ["mine.mlir", "--mine-lower=op=twice", "--mine-lower=wrongly", "-o", "out.mlir"]
    assert status_of(opt, [*arguments, "--check-each", "--check-rtol=0.01"]) == 1
    said = capsys.readouterr().err
    assert Path("out.mlir").read_text() == "kept"
    command = shlex.split(said.partition("to repeat this, run: opt-py ")[2].splitlines()[0])
    assert command[0] == "mine-reproducer.mlir"
    assert status_of(opt, command) == 1
    again = capsys.readouterr().err
    assert "pass 'mine-lower' (number 1) on func.func @inner broke @main" in again
    assert "tolerance 0.01" in again


def test_a_new_interpreter_can_be_the_child(monkeypatch):
    monkeypatch.setenv("OPTPY_START_METHOD", "spawn")
    assert failure_of(SCALARS, "mine-lower{wrongly}").pass_name == "mine-lower"


class SkipExtension(optpy.Pass, name="test-skip-extension"):
    def run(self, op):
        for extension in optpy.walk(op, "arith.extsi"):
            optpy.replace(extension, [extension.operands[0].owner.operands[0]])


@pytest.mark.parametrize("narrow", ["i8", "i32"])
def test_arithmetic_is_tried_on_integers_of_every_magnitude(narrow):
    source = f"""
        func.func @f(%a: i64) -> i64 {{
          %narrow = arith.trunci %a : i64 to {narrow}
          %wide = arith.extsi %narrow : {narrow} to i64
          return %wide : i64
        }}"""
    assert failure_of(source, "test-skip-extension").pass_name == "test-skip-extension"


def test_the_note_on_a_failure_names_the_layer():
    check = optpy.CheckEach()
    with pytest.raises(optpy.CheckFailure) as raised:
        optpy.Pipeline("plant-flipped-kernel").run(optpy.load(CNN), [check])
    summary = check.results[raised.value.number]["summary"]
    assert summary.endswith(f"the first layer that differs is '{raised.value.layers[0]}'")


@pytest.mark.parametrize("name", ["exp", "erf"])
def test_an_entry_with_the_name_of_a_c_function_is_checked_as_it_compiles(name):
    text = f"func.func @{name}(%x: f64) -> f64 {{ %0 = math.{name} %x : f64  return %0 : f64 }}"
    check = optpy.CheckEach(entry=name, inputs={"arg0": 0.5}, stream=io.StringIO())
    optpy.compile(optpy.parse(text + DIFFERENCE), entry=name, instruments=[check])
    assert [note["status"] for note in check.results.values()] == ["passed", "passed"]
