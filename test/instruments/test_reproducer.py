from pathlib import Path

import pytest
from opt_command import CALLS, listing, opt, refusal

import optpy

PASSES = ["--weigh", "--cse", "--misbehave=how=invalid only=f"]
FLAG, LOCAL = "--mlir-pass-pipeline-crash-reproducer", "--mlir-pass-pipeline-local-reproducer"


def holding(entries):
    return f"{{-# external_resources: {{ mlir_reproducer: {{ {entries} }} }} #-}}\n"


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


def test_comments_and_escapes_are_read_as_mlir_does():
    entries = '// pipeline: "any(tally)" }\n pipeline: "builtin.module(\\n\\tcse)"'
    source = CALLS + holding(entries) + "// " + holding('pipeline: "any(needed)"')
    assert opt("--run-reproducer", stdin=source) == opt("--cse")
    assert opt("--run-reproducer", stdin=source.replace("\n", "\r")) == opt("--cse")


def test_passes_as_flags_follow_the_stored_ones():
    source = CALLS + holding('pipeline: "builtin.module(func.func(mark{text=first}),cse)"')
    assert opt("--run-reproducer", "--mark", stdin=source) == opt("--cse", "--mark")


def test_a_bytecode_dump_replays_with_the_index_beside_it(tmp_path):
    flags = ["--print-changed", "--print-before=mark", "--ir-dump-format=bytecode"]
    whole = opt("--weigh", "--mark", *flags, "-ir-dump-directory", tmp_path)
    before = tmp_path / "000002-stdin-f-mark-before.mlirbc"
    after = opt(tmp_path / "000002-stdin-f-mark-after.mlirbc")
    assert opt(before, "--run-reproducer") == after and "mark =" in after.out
    assert opt(tmp_path / "000000-stdin-input.mlirbc", "--run-reproducer") == whole
    (tmp_path / "stdin.index.json").unlink()
    assert "no index of dumps beside it" in refusal(before, "--run-reproducer")


def test_one_of_format_1_runs():
    outcome = opt(Path(__file__).parent / "Inputs" / "reproducer-1.mlir", "--run-reproducer")
    assert outcome == opt("--cse")


@pytest.mark.parametrize(
    ("arguments", "source", "words"),
    [
        (["--run-reproducer"], CALLS, "holds no pipeline"),
        (["--run-reproducer"], "// opt-py reproducer, format 2\n", "needs a newer opt-py"),
        (["--run-reproducer", "-p", "any(cse)"], CALLS, "add passes to it as flags"),
        (["--run-reproducer"], "// " + holding('pipeline: "any(cse)"'), "holds no pipeline"),
        (["--run-reproducer"], holding('pipline: "any(cse)"'), ":1:46: error: expected pipeline"),
        (["--run-reproducer"], holding("pipeline: “any(cse)”"), "expected pipeline"),
        (["--run-reproducer"], holding("verify_each: no"), "verify_each: BOOL"),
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
