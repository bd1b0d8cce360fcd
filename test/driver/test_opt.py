import codecs

import pytest
from hypothesis import given, settings, strategies as st
from opt_command import CALLS, listing, opt, refusal

from optpy import Error
from optpy.driver.flags import flags_of
from optpy.driver.opt_flags import REFUSED, OptFlags
from optpy.nesting_limit import DEEPEST_NESTING
from optpy.registry import PASSES


@pytest.mark.parametrize(
    "arguments",
    [
        ["-cse", "-mark=text=x"],
        ["--cse", "-", "--mark=text=x", "--verify-each=0", "-mlir-disable-threading"],
        ["-p", "builtin.module(cse,func.func(mark{text=x}))", "-o", "-"],
        ["-pass-pipeline=builtin.module(\n  cse,\n  func.func(mark{text=x})\n)"],
        ["--verify-roundtrip", "--cse", "--mark=text=x", "--emit", "mlir", "--", "-"],
    ],
)
def test_spellings_of_one_run(arguments):
    status, _, err = outcome = opt(*arguments)
    assert (status, err) == (0, "") and outcome.out.endswith("}\n\n")
    assert outcome.out.count("arith.addi") == 1 and outcome.out.count('mark = "x"') == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--canonicalise"], "did you mean '--canonicalize'?"),
        (["--bits-merge"], "--help lists the flags\nnote: a pass of your own needs --load=FILE.py"),
        (["--mark=text=a},cse{"], "closes nothing"),
        (["--check-seed=1"], "--check-seed needs --check-each"),
        (["--inputs=x.npz"], "--inputs needs --check-each"),
        (["--print-aftr", "cse"], "did you mean '--print-after'?"),
        (["--mlir-print-value-users"], "'--mlir-print-value-users' is not supported"),
        (["--remarks-filter=x"], "'--remarks-filter' is not supported"),
        (["-o"], "-o needs a value"),
        (["--dim=batch"], "takes NAME=N"),
        (["--opt-bisect-limit=many"], "takes a whole number"),
        (["--print-changed=loud"], "takes one of quiet|diff"),
        (["--print-changed", "diff", "-"], "there are two inputs"),
        (["--verify-each=perhaps"], "takes true or false"),
        (["--cse", "-p", "builtin.module(cse)"], "can't be used with individual pass options"),
        (["-p", "cse"], "wrapped with the anchor operation type"),
        (["-p", "func.func(cse)"], "can't run 'func.func' pass manager on 'builtin.module'"),
        (["--emit=mlr"], "did you mean 'mlir'?"),
        (["--emit-bytecode", "--emit=mlir"], "contradicts"),
        (["--emit-bytecode", "--emit-bytecode-version=99"], "unsupported version requested 99"),
        (["no-such-file.mlir"], "no-such-file.mlir: error: cannot read"),
        (["--cse", "--print-pass-numbers", "-o", "no/such/folder"], "cannot write the file"),
        (["--help=mrak"], "did you mean 'mark'?"),
    ],
)
def test_refusals(arguments, words):
    assert words in (message := refusal(*arguments)) and "Running pass" not in message


def test_a_pass_that_is_named_like_a_flag_is_pointed_out(monkeypatch):
    monkeypatch.setitem(PASSES.defined, "report", PASSES.defined["mark"])
    warning, advice, error = refusal("--report").splitlines()
    assert "'--report' is a flag of this command" in warning and "--pass-pipeline" in advice
    assert "--report needs a value" in error
    assert opt("-p", "builtin.module(func.func(report))") == opt("--mark")


def test_a_diagnostic_has_its_line_and_a_caret():
    lines = refusal(stdin='\nfunc.func @"é"() { oops }').splitlines()
    assert lines[0].startswith("<stdin>:2:20: error: custom op 'oops' is unknown")
    assert lines[1:3] == ['func.func @"é"() { oops }', " " * 19 + "^"]


@pytest.mark.parametrize("failure", ["--misbehave", "--split-input-file=return"])
def test_a_failed_run_keeps_the_output_even_if_it_is_the_input(failure, tmp_path):
    (file := tmp_path / "in.mlir").write_text(CALLS)
    assert opt(file, failure, "-o", file).status == 1
    assert file.read_text() == CALLS and listing(tmp_path) == ["in.mlir"]
    assert opt(file, "--cse", "-o", file).status == 0 and file.read_text() == opt("--cse").out


def test_bytecode_goes_through_a_pipe_with_its_constants():
    bytecode = opt("--weigh", "--emit-bytecode").data
    assert bytecode.startswith(b"ML\xefR") and opt(stdin=bytecode) == opt("--weigh")
    assert opt("--emit=bytecode", "--emit-bytecode-version=1").data[4] == 1 << 1 | 1


def test_bytecode_of_a_newer_mlir_is_named():
    bytecode = opt("--emit-bytecode").data
    assert "is newer than" in refusal(stdin=bytecode[:4] + bytes([99 << 1 | 1]) + bytecode[5:])


def test_no_implicit_module():
    source, flag = CALLS.partition("}\n")[2], "--no-implicit-module"
    assert opt(flag, "--mark", stdin=source).out.startswith("func.func @g(%arg0: i32) -> i32 attr")
    assert opt(flag, "-p", "func.func(mark)", stdin=source) == opt(flag, "--mark", stdin=source)
    bytecode = opt(flag, "--emit-bytecode", "--verify-roundtrip", stdin=source).data
    assert opt(flag, stdin=bytecode) == opt(flag, stdin=source)
    assert "single top-level operation" in refusal(flag)


def test_irdl_and_unregistered_dialects(tmp_path):
    (irdl := tmp_path / "d.irdl").write_text("irdl.dialect @made { irdl.operation @op }")
    source = '"made.op"() : () -> ()'
    assert "unregistered dialect" in refusal(stdin=source)
    assert source in opt("--allow-unregistered-dialect", stdin=source).out
    assert source in opt("--irdl-file", irdl, "--verify-roundtrip", stdin=source).out
    assert "expects exactly 0 results" in refusal(
        "--irdl-file", irdl, stdin='%0 = "made.op"() : () -> i1'
    )


@pytest.mark.parametrize(
    ("flags", "present", "absent"),
    [
        ("--mlir-print-op-generic", '"func.func"', "func.func @"),
        ("--mlir-print-debuginfo", '#loc1 = loc("<stdin>":1:1)', '"-"'),
        (
            "--mlir-print-debuginfo --mlir-print-local-scope",
            'callsite("a" at "<stdin>":9:9)',
            "#loc",
        ),
        ("--mlir-print-debuginfo --mlir-pretty-debuginfo", ":1:1", "loc("),
        ("--verify-roundtrip", "dense_resource<r>", "r_1"),
        ("--mlir-print-skip-regions", "{...}", "arith"),
        ("--mlir-use-nameloc-as-prefix", "%name = ", "%cst = "),
        ("--mlir-elide-elementsattrs-if-larger=2", "__elided__", "[1, 2, 3]"),
        ("--mlir-elide-elementsattrs-if-larger=0x3", "[1, 2, 3]", "__elided__"),
        ("--mlir-elide-resource-strings-if-larger=2", "dense_resource<r>", "0x04"),
    ],
)
def test_printing_flags(flags, present, absent):
    source = """func.func @f() attributes {r = dense_resource<r> : tensor<1xi32>} {
      %0 = arith.constant dense<[1, 2, 3]> : tensor<3xi32> loc("name")
      return loc(callsite("a" at "-":9:9))
    }
    {-# dialect_resources: {builtin: {r: "0x0400000001000000"}} #-}"""
    out = opt(*flags.split(), stdin=source).out
    assert present in out and absent not in out


def test_unverified_output_falls_back_to_generic_form():
    assert '"func.func"' in opt("--misbehave=how=invalid", "--verify-each=false").out


def test_diagnostics_can_be_thinned():
    invalid = "func.func @f() -> i1 { return }"
    assert "see current operation" in refusal(stdin=invalid)
    assert "note" not in refusal("--mlir-print-op-on-diagnostic=false", stdin=invalid)
    assert "note" not in refusal("--mlir-disable-diagnostic-notes", stdin=invalid)


def test_the_printed_pipeline_parses_back():
    text = opt("--polish=label=x", "--buffer-deallocation-pipeline", "--print-pipeline-passes").out
    assert text.startswith("builtin.module(func.func(cse,mark{text=x}),symbol-dce,expand-realloc{")
    assert opt("-p", text, "--print-pipeline-passes").out == text
    assert opt("--cse", "--mark", "--dump-pass-pipeline").err == (
        "Pass Manager with 2 passes:\nbuiltin.module(\n  cse,\n  func.func(\n"
        "    mark{text=seen}\n  )\n)\n\n"
    )


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--version", ["opt-py 0.", "MLIR of LLVM 24", "torch-mlir 2"]),
        ("--help", ["--print-changed[=", "--mark", "text=<str>", "default: seen"]),
        ("--help=misbehave", ["how=<raise|invalid|", "on func.func"]),
        ("--help=polish", ["Tidies and marks.", "label=<str>", "    cse,"]),
        ("--help=canonicalize", ["top-down", "default: true"]),
        ("--list-passes", ["--graph-lower", "--mark", "--cse", "--sparsifier", "; required)"]),
        ("--show-dialects", ["Available Dialects: acc,", ",graph,"]),
    ],
)
def test_listings(flag, words):
    out = opt(flag).out
    assert [word for word in words if word not in out] == []


@pytest.mark.parametrize(
    "data",
    [
        CALLS.replace("\n", "\r\n").encode(),
        codecs.BOM_UTF8 + CALLS.encode(),
        CALLS.rstrip().encode(),
        CALLS.replace("  ", "\t").encode(),
        f"// größe 名前\n{CALLS}".encode(),
        f"// gr\xf6\xdfe\n{CALLS}".encode("latin-1"),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--split-input-file", "--verify-diagnostics"]])
def test_files_as_people_save_them(data, flags, tmp_path):
    (file := tmp_path / "my größe.MLIR").write_bytes(data)
    dumps = ["-ir-dump-directory", tmp_path / "my dumps"]
    assert opt(file, "--cse", *flags, *dumps) == opt("--cse", *flags, stdin=data) == opt("--cse")


def test_near_misses_are_named(tmp_path):
    assert opt(stdin="").out == "module {\n}\n\n"
    for encoding in ("utf-16", "utf-16-le"):
        assert "UTF-16" in refusal(stdin=CALLS.encode(encoding))
    (pointer := tmp_path / "m.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "Git LFS pointer" in refusal(pointer)


@pytest.mark.parametrize(
    ("opening", "core", "closing"),
    [("module {\n", "", "}"), ("[", "", "]"), ("tuple<", "i1", ">"), ("module { // }\n", "", "}")],
)
def test_nesting_has_a_limit(opening, core, closing, tmp_path):
    def nest(depth):
        text = opening * depth + core + closing * depth
        return text if "module" in opening else f"module attributes {{t.a = {text}}} {{}}"

    assert f"deeper than the limit of {DEEPEST_NESTING}" in refusal(stdin=nest(20_000))
    assert opt("--cse", "-ir-dump-directory", tmp_path, stdin=nest(DEEPEST_NESTING - 1)).status == 0


def test_brackets_in_strings_and_comments_are_not_nesting():
    assert (
        opt(stdin=f'// {"{" * 5000}\nmodule attributes {{t.a = "{"(" * 5000}"}} {{}}').status == 0
    )


NAMES = st.sampled_from([*flags_of(OptFlags), *REFUSED, "cse", "", "é"])
VALUES = st.sampled_from(["", "1", "-1", "true", "a=1", "a,b", "²", "9" * 5000, "diff", "nan"])
ARGUMENTS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["-", "--", "---"]),
    NAMES,
    st.just("") | VALUES.map("={}".format),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(ARGUMENTS | VALUES, max_size=5))
def test_any_command_line_gives_flags_or_an_error_that_names_one(arguments):
    try:
        OptFlags.parse(arguments)
    except Error as error:
        assert any(error.message.startswith(a.partition("=")[0]) for a in arguments if a[:1] == "-")
