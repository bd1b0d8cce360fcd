import io
import json
import re

import pytest
from opt_command import CALLS, listing, opt, refusal

import optpy

PIPELINE = "--pass-pipeline=builtin.module(func.func(cse,mark),symbol-dce)"

SELECTIONS = {
    "--print-before=cse": "1-before 3-before",
    "-dump-before cse,symbol-dce": "1-before 3-before 5-before",
    "--mlir-print-ir-before=mark": "2-before 4-before",
    "--print-after=cse --print-after=symbol-dce": "1-after 3-after 5-after",
    "-mlir-print-ir-after mark": "2-after 4-after",
    "--mlir-print-ir-before-all": "1-before 2-before 3-before 4-before 5-before",
    "-dump-after-all": "1-after 2-after 3-after 4-after 5-after",
    "--mlir-print-ir-after-all --mlir-print-ir-after-change": "1-after 2-after 4-after",
    "--mlir-print-ir-after=cse --mlir-print-ir-after-change": "1-after",
    "--mlir-print-ir-after-all --mlir-print-ir-after-failure": "",
    "--mlir-print-ir-after-change": "1-after 2-after 4-after",
    "--mlir-print-ir-before=mark --mlir-print-ir-after-change": "2-before 4-before",
    "--print-changed": "0-input 1-after 2-after 4-after",
    "--print-changed=quiet": "1-after 2-after 4-after",
    "--print-changed=quiet --filter-passes=mark": "2-after 4-after",
    "--print-after-all --filter-print-funcs=g": "3-after 4-after 5-after",
    "--print-before-pass-number=2 --print-after-pass-number=2,5": "2-before 2-after 5-after",
    "--print-after-all --opt-bisect-limit=2": "1-after 2-after",
    "--print-after-all --opt-disable=mark": "1-after 3-after 5-after",
}


@pytest.mark.parametrize("flags", SELECTIONS)
def test_a_selector_picks_the_same_on_stderr_and_in_a_directory(flags, tmp_path):
    printed = opt(PIPELINE, "--print-pass-numbers", *flags.split())
    shown, number = [], "0"
    for match in re.finditer(
        r"Running pass (\d+)|IR Dump (\w+) (?!.*(omitted|filtered))", printed.err
    ):
        number = match[1] or number
        shown += [f"{number}-{match[2].lower().replace('at', 'input')}"] if match[2] else []
    assert shown == SELECTIONS[flags].split()

    for format, extension in [("mlir", ".mlir"), ("bytecode", ".mlirbc")]:
        folder = tmp_path / format
        dumped = opt(
            PIPELINE, *flags.split(), f"-ir-dump-directory={folder}", f"--ir-dump-format={format}"
        )
        files = list(folder.glob(f"*{extension}"))
        assert {f"{int(f.name[:6])}-{f.stem.rpartition('-')[2]}" for f in files} == set(shown)
        assert "IR Dump" not in dumped.err and dumped.data == printed.data
        assert all(opt(file).status == 0 for file in files)


def test_banners_and_layout_are_those_of_mlir(capfd):
    text = "builtin.module(func.func(cse,canonicalize{top-down=false}),symbol-dce)"
    for scope in (False, True):
        module = optpy.parse(CALLS)
        manager = optpy.bindings.PassManager.parse(text, module.context)
        manager.enable_ir_printing(print_before_all=True, print_module_scope=scope)
        manager.run(module.operation)
        flags = ["--print-before-all", "--print-after-all", f"--mlir-print-ir-module-scope={scope}"]
        assert opt("-p", text, *flags).err == capfd.readouterr().err


def test_a_listing_of_changes_accounts_for_every_execution():
    err = opt(PIPELINE, "--print-changed", "--filter-passes=cse").err
    assert "cse on func.func @g omitted because no change" in err
    assert "mark on func.func @f filtered out" in err


def test_a_module_pass_shows_only_the_chosen_functions():
    err = opt("--cse", "--print-after-all", "--filter-print-funcs=g").err
    assert "func.func @g" in err and "func.func @f" not in err


def test_a_misspelt_function_is_reported():
    assert (
        "no '@ff'; did you mean 'f'?"
        in opt("--cse", "-dump-after-all", "-filter-print-funcs=ff").err
    )


@pytest.mark.parametrize("flag", ["print-after", "dump-before", "filter-passes", "opt-disable"])
def test_a_misspelt_pass_is_refused(flag):
    assert "did you mean 'canonicalize'?" in refusal(f"--{flag}=canonicalise")


def test_a_named_pipeline_selects_its_passes():
    assert opt("--polish", "--cse", "--print-after=polish").err.count("IR Dump") == 5


def test_a_diff_holds_only_the_change(tmp_path):
    expected = ["-  %2 = arith.muli %0, %1 : i32", "+  %1 = arith.muli %0, %0 : i32"]
    flags = ["-p", "builtin.module(func.func(cse))", "--print-changed=diff-quiet"]
    assert len(changes := re.findall(r"(?m)^[-+].*", opt(*flags).err)) == 3
    assert changes[1:] == expected
    opt(*flags, "-ir-dump-directory", tmp_path)
    assert (
        re.findall(r"(?m)^[-+].*", (tmp_path / "000001-stdin-f-cse-after.diff").read_text())
        == changes
    )


def test_a_diff_of_scripts_is_blind_to_renamed_variables():
    source = CALLS.replace("  %0 =", "  %dead = arith.subi %a, %a : i32\n  %0 =")
    source = source.replace("%1 = arith.addi %a, %a", "%1 = arith.subi %0, %a")
    err = opt("--cse", "--print-changed=diff-quiet", "--ir-dump-format=script", stdin=source).err
    assert re.findall(r"(?m)^[-+]", err) == ["-"]


def test_cdiff_is_coloured_in_a_pipe_too():
    assert "\x1b[31m-" in opt("--cse", "--print-changed=cdiff-quiet").err
    assert "\x1b" not in opt("--cse", "--print-changed=diff-quiet").err


@pytest.mark.parametrize("more", [[], ["--mlir-print-ir-after=cse"]])
def test_only_the_failure_is_printed(more):
    err = opt("--cse", "--misbehave=only=g", "--mlir-print-ir-after-failure", *more).err
    assert re.findall(r"IR Dump (.*?):", err) == ["After Misbehave Failed"]


def test_python_prints_to_any_stream():
    stream = io.StringIO()
    printer = optpy.PrintIR(stream, after=["cse"], functions=["f"], module_scope=True)
    optpy.Pipeline("func.func(cse,mark)").run(optpy.parse(CALLS), [printer])
    assert stream.getvalue().count("IR Dump") == 1 and "func.func @g" in stream.getvalue()
    with pytest.raises(TypeError, match="did you mean 'after'"):
        optpy.PrintIR(afer=True)


def test_stderr_gets_no_bulk_data():
    source = (
        f"func.func private @f() attributes {{a = dense<{list(range(5000))}> : tensor<5000xi32>}}"
    )
    outcome = opt("--weigh", "--print-after-all", stdin=source)
    assert len(outcome.err) < 1000 < len(outcome.data)


def test_binary_dumps_need_a_directory():
    assert "-ir-dump-directory" in refusal("--print-after-all", "--ir-dump-format=bytecode")


def test_watching_changes_nothing(tmp_path):
    flags = ["--print-before-all", "--print-after-all", "--print-changed=diff", "--debug-rewrites"]
    flags += ["--print-pass-numbers", "--mlir-timing", "--mlir-pass-statistics"]
    flags += ["--opt-bisect-limit=-1"]
    files = [f"-ir-dump-directory={tmp_path}/d", f"--mlir-print-ir-tree-dir={tmp_path}/t"]
    files += [
        f"--mlir-pass-pipeline-crash-reproducer={tmp_path}/r",
        "--mlir-pass-pipeline-local-reproducer",
    ]
    run = ["--weigh", "--polish", "--inline", "--mlir-print-debuginfo"]
    assert opt(*run).data == opt(*run, *flags).data == opt(*run, *flags, *files).data != b""
    assert not any(name.startswith((".", "r")) for name in listing(tmp_path))


def test_bisection_skips_optional_passes_only():
    outcome = opt("--mark", "--needed", "--convert-arith-to-llvm", "--cse", "--opt-bisect-limit=1")
    assert outcome.err.splitlines() == [
        "BISECT: running pass (1) mark on func.func @f",
        "BISECT: NOT running pass (2) mark on func.func @g",
        "BISECT: running pass (3) needed on builtin.module (required)",
        "BISECT: running pass (4) convert-arith-to-llvm on builtin.module (required)",
        "BISECT: NOT running pass (5) cse on builtin.module",
    ]
    assert [outcome.out.count(word) for word in ("mark =", "test.needed", "llvm.add")] == [1, 1, 2]


def test_disabling():
    assert opt("--polish", "--opt-disable=polish").out == opt().out
    assert "required" in refusal("--needed", "--opt-disable=needed")


def test_timing_and_statistics():
    flags = ["--polish", "--mark", "--mlir-timing", "--mlir-pass-statistics"]
    err = opt(*flags).err
    assert "'func.func' Pipeline\n  CSEPass\n  Mark\n    (S) 2 marked\nSymbolDCEPass" in err
    assert re.findall(r"%\)  (.*)", err) == [
        *["Parser", "'func.func' Pipeline", "  CSEPass", "  Mark", "SymbolDCEPass"],
        *["'func.func' Pipeline", "  Mark", "Output", "Rest", "Total"],
    ]
    assert "Mark\n  (S) 4 marked" in opt(*flags, "--mlir-pass-statistics-display=list").err
    assert opt(*flags[:3], "--mlir-timing-display=list").err.count("Mark") == 1
    rows = json.loads(opt(*flags[:3], "--mlir-output-format=json").err)
    assert [inner["name"] for inner in rows[1]["passes"]] == ["CSEPass", "Mark"]


def test_rewrites_are_shown_and_counted():
    source = CALLS.replace("muli", "subi")
    err = opt("--drop-subtractions", "--debug-rewrites", "--mlir-pass-statistics", stdin=source).err
    assert re.search(
        r"sample_passes.py:\d+: rule 'drop_subtraction' on 'arith.subi' at <stdin>:4:8", err
    )
    assert re.search(r'\n- %\d = "arith.subi".*\n\+ %0 = "arith.addi"', err)
    assert "(S) 1 drop_subtraction" in err
