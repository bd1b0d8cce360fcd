"""Test commands, failing pipelines, and the command that uses them."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import checked_dialect  # noqa: F401
import planted_faults  # noqa: F401
import pytest

import optpy
from optpy.driver.command import status_of
from optpy.driver.opt import opt
from optpy.reducer.command import reduce_command

CNN = Path(__file__).parents[2] / "examples" / "cnn.onnx"
PLAIN = Path(__file__).parents[1] / "check" / "Inputs" / "plain.mlir"


def names(module):
    return [op.operation.name for op in optpy.walk(module.operation)[2:]]


@pytest.mark.parametrize("how, kind", [("fail", "fails"), ("crash", "crashes")])
def test_a_pass_keeps_failing(how, kind):
    criterion = optpy.PipelineFails(f"cse,plant-on{{op=arith.divsi how={how}}},canonicalize")
    small = optpy.reduce(optpy.load(PLAIN), criterion)
    assert names(small) == ["arith.divsi", "func.return"]
    assert criterion.symptom[:2] == (kind, "plant-on")


def test_a_hang_is_a_fault():
    criterion = optpy.PipelineFails("plant-on{op=math.sqrt how=hang}", timeout=1)
    assert criterion(optpy.load(PLAIN))
    assert criterion.symptom[:2] == ("does not end", "plant-on")


def test_another_fault_is_not_the_same_one():
    criterion = optpy.PipelineFails("plant-on{op=math.exp how=crash},plant-on{op=math.sqrt}")
    template = "func.func @f(%x: {0}) {{\n%y = math.{1} %x : {0}\nreturn }}"
    assert criterion(optpy.parse(template.format("f32", "sqrt")))
    assert criterion(optpy.parse(template.format("f64", "sqrt")))
    assert not criterion(optpy.parse(template.format("f32", "exp")))
    assert not criterion(optpy.parse(template.format("f32", "sin")))


def test_a_miscompile_shrinks_a_model_that_can_still_be_run(tmp_path, capsys):
    output, inputs = tmp_path / "small.mlir", CNN.with_name("cnn-input.npz")
    fault = ["--plant-on=op=graph.pool how=scale", "--graph-lower", f"--inputs={inputs}"]
    assert status_of(reduce_command, [str(CNN), *fault, "-o", str(output)]) == 0
    assert "broke @main: output 'probabilities' differs" in capsys.readouterr().err
    assert names(optpy.load(output)) == ["graph.pool", "func.return"]


def test_a_reproducer_of_low_code_shrinks_and_stays_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    module = optpy.load(CNN)
    optpy.Pipeline("graph-optimize,irgen,low-optimize").run(module)
    with pytest.raises(optpy.CheckFailure):
        check = optpy.CheckEach(reproducer="low.mlir")
        optpy.Pipeline("plant-dropped-instruction").run(module, [check])
    assert status_of(reduce_command, ["low.mlir", "--run-reproducer"]) == 0
    capsys.readouterr()
    assert status_of(opt, ["low-reduced.mlir", "--run-reproducer", "--check-each"]) == 1
    assert (
        "'plant-dropped-instruction' (number 1) on builtin.module broke" in capsys.readouterr().err
    )
    assert len(names(optpy.load("low-reduced.mlir"))) <= 4


@pytest.mark.parametrize("test", ["grep -q arith.divsi", "cat {} | grep -q arith.divsi"])
def test_a_command_gets_the_file(test, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert status_of(reduce_command, [str(PLAIN), f"--test={test}"]) == 0
    assert names(optpy.load("plain-reduced.mlir")) == ["arith.divsi", "func.return"]
    assert "reduced from 23 to 2 ops" in capsys.readouterr().err


def test_the_candidates_are_for_the_target_cpu(tmp_path):
    flags = ["--target-cpu=x86-64-v3", "--test=grep -q x86-64-v3", "-o", str(tmp_path / "out")]
    assert status_of(reduce_command, [str(PLAIN), *flags]) == 0


def test_the_output_format_is_the_commands_too(tmp_path):
    output = tmp_path / "small.onnx"
    assert status_of(reduce_command, [str(CNN), "--test=grep -q MaxPool", "-o", str(output)]) == 0
    assert names(optpy.load(output)) == ["graph.pool", "func.return"]


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["--test=echo oh no; false"], "exits with status 1\nnote: it printed:\noh no"),
        (["--test=sleep 60; true", "--timeout=0.1"], "takes over 0.1 s"),
        (["--cse"], "no result is found to change"),
        ([], "exactly one of"),
        (["--test=true", "--cse"], "exactly one of"),
        (["--run-reproducer"], "holds no pipeline"),
    ],
)
def test_nothing_to_keep_is_an_error(arguments, words, tmp_path, capsys):
    assert status_of(reduce_command, [str(PLAIN), *arguments, "-o", str(tmp_path / "out")]) == 1
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "pipeline, words",
    [
        ("mine-hide", "no results could be compared"),
        ("cse,mine-hide", "not all of its results could be checked"),
    ],
)
def test_results_that_could_not_be_checked_are_not_said_to_be_unchanged(pipeline, words):
    text = "func.func @f(%x: f32) -> f32 {\n%unused = arith.negf %x : f32\nreturn %x : f32 }"
    with pytest.raises(optpy.Error, match=f"{words}\n.*'mine.opaque' has no 'evaluate' method"):
        optpy.PipelineFails(pipeline)(optpy.parse(text))


def test_an_interruption_leaves_the_best_result_and_nothing_else(tmp_path):
    # The test waits for ever once the first function is gone from the saved result.
    test = (
        "if test -f out.mlir && test $(grep -c func.func out.mlir) -lt 4;"
        " then touch waiting; exec sleep 600; fi; grep -q divsi"
    )
    tool = Path(sys.executable).with_name("opt-py-reduce")
    command = [tool, PLAIN, "--test", test, "-o", "out.mlir", "--timeout=600"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        while not (tmp_path / "waiting").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    left = names(optpy.load(tmp_path / "out.mlir"))
    assert "arith.divsi" in left and len(left) < len(names(optpy.load(PLAIN)))
    assert {path.name for path in tmp_path.iterdir()} == {"out.mlir", "waiting"}
