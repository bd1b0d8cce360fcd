from pathlib import Path

import pytest
from opt_command import CALLS, listing, opt, refusal

import optpy

PASSES = ["--weigh", "--cse", "--misbehave=how=invalid only=f"]
FLAG, LOCAL = "--mlir-pass-pipeline-crash-reproducer", "--mlir-pass-pipeline-local-reproducer"


def test_it_holds_the_input_and_the_whole_pipeline(tmp_path):
    assert "reproducer generated" in refusal(*PASSES, FLAG, tmp_path / "r.mlir")
    text = (tmp_path / "r.mlir").read_text()
    assert text.count("arith.addi") == 2 and 'pipeline: "builtin.module(weigh{start=0},cse,' in text
    assert "(number 3) on func.func @f left" in refusal(tmp_path / "r.mlir", "--run-reproducer")


def test_a_local_one_holds_the_failing_pass_and_what_it_got(tmp_path):
    refusal(*PASSES, FLAG, tmp_path / "r.mlir", LOCAL)
    text = (tmp_path / "r.mlir").read_text()
    assert text.count("arith.addi") == 1 and "return %2" in text
    assert "(number 1) on func.func @f left" in refusal(tmp_path / "r.mlir", "--run-reproducer")
    assert listing(tmp_path) == ["r.mlir"]


def test_a_failure_after_a_nest_is_reproduced_too(tmp_path):
    refusal("--misbehave=how=dangle", FLAG, tmp_path / "r.mlir", LOCAL)
    assert "'missing' does not reference" in refusal(tmp_path / "r.mlir", "--run-reproducer")


def test_success_leaves_an_earlier_file_alone(tmp_path):
    (tmp_path / "r.mlir").write_text("earlier")
    assert opt("--cse", FLAG, tmp_path / "r.mlir").status == 0
    assert (tmp_path / "r.mlir").read_text() == "earlier"


def test_quotes_in_options_survive(tmp_path):
    made = opt('--mark=text="é \\ b"', "--mlir-generate-reproducer", tmp_path / "r.mlir")
    assert opt(tmp_path / "r.mlir", "--run-reproducer") == made and made.status == 0


def test_one_that_mlir_wrote_runs():
    resource = 'mlir_reproducer: {verify_each: false, pipeline: "builtin.module(cse)"}'
    source = f"{CALLS}{{-#\n external_resources: {{ {resource} }}\n#-}}"
    assert opt("--run-reproducer", stdin=source) == opt("--cse")


def test_one_of_format_1_runs():
    outcome = opt(Path(__file__).parent / "Inputs" / "reproducer-1.mlir", "--run-reproducer")
    assert outcome == opt("--cse")


@pytest.mark.parametrize(
    ("arguments", "source", "words"),
    [
        (["--run-reproducer"], CALLS, "holds no pipeline"),
        (["--run-reproducer"], "// opt-py reproducer, format 2\n", "needs a newer opt-py"),
        (["--run-reproducer", "--cse"], CALLS, "give no other passes"),
        ([LOCAL], CALLS, FLAG),
        ([FLAG, "."], CALLS, "this is not a file"),
    ],
)
def test_refusals(arguments, source, words):
    assert words in refusal(*arguments, stdin=source)


def test_from_python(tmp_path):
    with pytest.raises(optpy.PassFailure):
        optpy.Pipeline("misbehave").run(optpy.parse(CALLS), [optpy.Reproducer(tmp_path / "r")])
    assert "a slip" in opt(tmp_path / "r", "--run-reproducer").err
