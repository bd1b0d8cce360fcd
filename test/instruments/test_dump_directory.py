import json
import re
import resource
import subprocess
from pathlib import Path

import pytest
from opt_command import CALLS, COMMAND, listing, opt, opt_process, refusal

import optpy
from optpy.instruments.dump_index import index_paths, read_index

LONG = "x" * 299
AWKWARD = [
    f"{LONG}a",
    f"{LONG}b",
    "../x",
    "a/b",
    "a_b",
    "CON",
    "Foo",
    "foo",
    "größe",
    "名前",
    "a:b*?",
    ".",
]
SYMBOLS = "".join(f'func.func @"{name}"() {{ return }}\n' for name in AWKWARD)


def assert_portable(names):
    parts = {part for name in names for part in name.split("/")}
    assert len({name.lower() for name in names}) == len(names)
    assert all(re.fullmatch(r"[\w.+=-]{0,119}\w", part, re.ASCII) for part in parts)
    assert not any(re.match(r"(?i)(con|nul)(\.|$)", part) for part in parts)


def saved(path, text=CALLS):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("flag", ["-ir-dump-directory", "--mlir-print-ir-tree-dir"])
def test_awkward_symbols_land_inside_and_apart(flag, tmp_path):
    assert opt("--mark", "--print-after-all", flag, tmp_path / "d", stdin=SYMBOLS).status == 0
    dumps = [name for name in listing(tmp_path) if name.endswith(".mlir")]
    assert len({(tmp_path / name).read_text() for name in dumps}) == len(AWKWARD)
    assert all(name.startswith("d/") for name in dumps)
    assert_portable(dumps)


def test_a_cut_name_is_the_same_before_and_after(tmp_path):
    source = saved(tmp_path / f"{'m' * 200}.mlir", SYMBOLS)
    opt(
        source,
        "--mark",
        "-dump-before-all",
        "-dump-after-all",
        "-ir-dump-directory",
        tmp_path / "d",
    )
    assert_portable(listing(tmp_path / "d"))
    for record in read_index(*index_paths(tmp_path / "d")).executions:
        assert record.files["before"].replace("-before.", "-after.") == record.files["after"]


def test_inputs_with_like_names_stay_apart(tmp_path):
    names = ["a/m", "b/m", "b/M", "a/CON", "a/m-f", "a/né"]
    for name in names * 2:
        source = saved(
            tmp_path / f"{name}.mlir", f'module attributes {{t.n = "{name}"}} {{{CALLS}}}'
        )
        passes = "builtin.module(cse)" if name == "a/m-f" else "builtin.module(func.func(cse))"
        opt(source, "-p", passes, "-ir-dump-directory", tmp_path / "d")
    indexes = [read_index(path) for path in index_paths(tmp_path / "d")]
    assert len(indexes) == len(names) and len(listing(tmp_path / "d")) == 3 * len(names)
    assert read_index(tmp_path / "d/m.index.json").source == str(tmp_path / "a/m.mlir")
    assert_portable(listing(tmp_path / "d"))
    for index in indexes:
        owner = optpy.load(index.source).operation.attributes["t.n"].value
        for file in index.files():
            assert optpy.load(tmp_path / "d" / file).operation.attributes["t.n"].value == owner


def test_a_pipe_is_known_by_its_content(tmp_path):
    for source in (CALLS, SYMBOLS, CALLS):
        opt("-ir-dump-directory", tmp_path, stdin=source)
    assert len(index_paths(tmp_path)) == 2


@pytest.mark.parametrize("flag", ["-ir-dump-directory", "--mlir-print-ir-tree-dir"])
def test_a_shorter_rerun_leaves_nothing_old_and_spares_the_rest(flag, tmp_path):
    source, used, fresh = saved(tmp_path / "in.mlir"), tmp_path / "used", tmp_path / "fresh"
    opt(source, "--weigh", "--mark", "--cse", "--print-after-all", flag, used)
    for folder in (used, fresh):
        saved(folder / "000009-in-mine-after.mlir", "mine")
        opt(saved(source, "func.func private @g()"), "--mark", "--print-after-all", flag, folder)
    assert listing(used) == listing(fresh)
    for name in listing(used):
        assert name.endswith(".json") or (used / name).read_text() == (fresh / name).read_text()


def test_an_index_cannot_have_other_files_removed(tmp_path):
    source, victim = saved(tmp_path / "in.mlir"), saved(tmp_path / "victim")
    opt(source, "-ir-dump-directory", tmp_path / "d")
    index = tmp_path / "d/in.index.json"
    index.write_text(index.read_text().replace("000000-in-input.mlir", "../victim"))
    assert opt(source, "-ir-dump-directory", tmp_path / "d").status == 0 and victim.exists()


def test_numbers_run_on_across_chunks(tmp_path):
    source = "// -----\n".join([CALLS, "", "", CALLS])
    opt("--mark", "--split-input-file", "-ir-dump-directory", tmp_path, stdin=source)
    index = read_index(tmp_path / "stdin.index.json")
    assert [record.number for record in index.executions] == [1, 2, 3, 4]
    assert [start.number for start in index.inputs] == [0, 2, 2, 2]
    assert listing(tmp_path) == sorted([*index.files(), "stdin.index.json"])
    assert len(index.files()) == 8


def test_chunks_do_not_overwrite_each_other_in_a_tree(tmp_path):
    flags = ["--split-input-file", "--print-after-all", "--mlir-print-ir-tree-dir", tmp_path]
    opt("--cse", *flags, stdin=f"{CALLS}// -----\n{CALLS}")
    assert [Path(name).name for name in listing(tmp_path)] == ["0_cse.mlir", "1_cse.mlir"]


def test_the_tree_is_that_of_mlir(tmp_path):
    text = "builtin.module(builtin.module(func.func(cse)),func.func(cse),symbol-dce,func.func(cse))"
    source = f"{CALLS} module @inner {{ {CALLS} }}"
    module = optpy.parse(source)
    manager = optpy.bindings.PassManager.parse(text, module.context)
    manager.enable_ir_printing(print_before_all=True, tree_printing_dir_path=str(tmp_path / "mlir"))
    manager.run(module.operation)
    flags = ["-dump-before-all", "-dump-after-all", "--mlir-print-ir-tree-dir", tmp_path / "ours"]
    opt("-p", text, *flags, stdin=source)
    ours, theirs = (
        {name: (tmp_path / side / name).read_text() for name in listing(tmp_path / side)}
        for side in ("ours", "mlir")
    )
    assert ours == theirs != {}


@pytest.mark.parametrize("flag", ["-ir-dump-directory", "--mlir-print-ir-tree-dir"])
@pytest.mark.parametrize("path", ["file", "file/below"])
def test_an_unusable_path_is_refused_before_any_pass(flag, path, tmp_path):
    saved(tmp_path / "file")
    flags = ["--print-pass-numbers", "--split-input-file", flag, tmp_path / path]
    message = refusal("--cse", *flags, stdin=f"{CALLS}// -----\n")
    assert "cannot use the dump directory" in message and "Running pass" not in message


@pytest.mark.parametrize("passes", [["--weigh"], ["--cse"] * 100])
def test_a_disk_that_fills_is_an_error_and_tears_nothing(passes, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    outcome = opt_process("--mark", *passes, "-ir-dump-directory", tmp_path, preexec_fn=limit)
    assert outcome.status == 1 and outcome.err.count("error: cannot write") == 1, outcome.err
    assert "None" not in outcome.err
    index = read_index(tmp_path / "stdin.index.json")
    assert listing(tmp_path) == sorted([*index.files(), "stdin.index.json"])
    assert len(index.files()) >= 3 and all(opt(tmp_path / f).status == 0 for f in index.files())


def test_eight_processes_share_a_directory(tmp_path):
    names = ["a/same", "b/same", *(f"a/input{n}" for n in range(6))]
    processes = []
    for n, name in enumerate(names):
        source = saved(tmp_path / f"{name}.mlir", f"module attributes {{t.n = {n}}} {{{SYMBOLS}}}")
        flags = ["--weigh", "--mark", "-ir-dump-directory", tmp_path / "d", "-o", "/dev/null"]
        processes.append(subprocess.Popen([*COMMAND, source, *flags]))
    assert [process.wait() for process in processes] == [0] * 8
    indexes = [read_index(path) for path in index_paths(tmp_path / "d")]
    assert len(listing(tmp_path / "d")) == 8 * (len(AWKWARD) + 3) + 1
    for index in indexes:
        n = names.index(Path(index.source).relative_to(tmp_path).with_suffix("").as_posix())
        assert len(index.files()) == len(AWKWARD) + 2
        assert all(f"t.n = {n} " in (tmp_path / "d" / f).read_text() for f in index.files())


def test_each_constant_is_stored_once_and_found_again(tmp_path):
    passes = ["--weigh", "--mark", "--weigh=start=1", "--weigh"]
    opt(*passes, "--print-after-all", "-ir-dump-directory", tmp_path)
    constants = list(tmp_path.glob("constant-*.npy"))
    assert len(constants) == 2
    assert all(file.stat().st_size < 2000 for file in tmp_path.glob("*.mlir"))
    last = tmp_path / "000005-stdin-weigh-after.mlir"
    assert opt(last).data == opt(*passes).data
    for constant in constants:
        constant.unlink()
    assert "the data of a constant is missing" in refusal(last)


def test_a_rerun_keeps_a_constant_that_another_input_uses(tmp_path):
    first, second = saved(tmp_path / "first.mlir"), saved(tmp_path / "second.mlir")
    for arguments in ([first, "--weigh"], [second, "--weigh"], [first]):
        opt(*arguments, "-ir-dump-directory", tmp_path / "d")
    assert opt(tmp_path / "d/000001-second-weigh-after.mlir").status == 0


def test_the_index_tells_of_every_execution(tmp_path):
    class Noting(optpy.Instrument):
        def after(self, execution):
            execution.notes["twice"] = 2 * execution.number

    dumps = optpy.DumpDirectory(tmp_path, after=["mark"])
    with pytest.raises(optpy.PassFailure):
        optpy.Pipeline("polish,misbehave{only=g}").run(
            optpy.parse(CALLS), [Noting(), optpy.Disable(["symbol-dce"]), dumps]
        )
    data = json.loads((tmp_path / "string.index.json").read_text())
    rows = data["executions"]
    assert data["version"] == 1 and "a slip" in data["error"] and "a slip" in rows[6]["diagnostic"]
    assert [row["status"] for row in rows] == [*["done"] * 4, "skipped", "done", "failed"]
    assert [row["changed"] for row in rows[:4]] == [True, True, False, True]
    assert (rows[0]["ops_before"], rows[0]["ops_after"], rows[0]["op_counts"]["arith.addi"]) == (
        5,
        4,
        1,
    )
    assert rows[1]["seconds"] > 0
    assert rows[1] | {"seconds": 0, "op_counts": 0} == {
        "number": 2,
        "pass": "mark",
        "options": "text=polished",
        "stages": ["polish"],
        "anchor": "func.func",
        "symbol": "f",
        "status": "done",
        "changed": True,
        "seconds": 0,
        "pipeline": "builtin.module(func.func(mark{text=polished}))",
        "diagnostic": None,
        "ops_before": 4,
        "ops_after": 4,
        "op_counts": 0,
        "notes": {"twice": 4},
        "files": {"after": "000002-string-f-mark-after.mlir"},
    }


def test_one_directory_object_follows_a_module_through_two_pipelines(tmp_path):
    dumps, module = optpy.DumpDirectory(tmp_path), optpy.parse(CALLS)
    optpy.Pipeline("cse").run(module, [dumps])
    optpy.Pipeline("needed").run(module, [dumps])
    assert {"000001-string-cse-after.mlir", "000002-string-needed-after.mlir"} < {
        *listing(tmp_path)
    }


def test_a_dangling_call_is_dumped_as_failed(tmp_path):
    message = refusal("--misbehave=how=dangle", "-ir-dump-directory", tmp_path)
    assert "'missing' does not reference" in message and "func.func(misbehave" in message
    assert (
        '"func.call"(%2) <{callee = @missing}>'
        in (tmp_path / "000002-stdin-misbehave-failed.mlir").read_text()
    )


def test_a_dump_declares_an_llvm_function(tmp_path):
    source = """llvm.func internal @g() { llvm.return }
        llvm.func @f() { llvm.call @g() : () -> () llvm.return }"""
    opt("-p", "builtin.module(any(tally))", "-ir-dump-directory", tmp_path, stdin=source)
    assert (
        "llvm.func @g() attributes {optpy.context"
        in opt(tmp_path / "000002-stdin-f-tally-after.mlir").out
    )


def test_a_dump_declares_a_function_that_its_pass_added(tmp_path):
    class CallNew(optpy.Pass, name="call-new", anchor="func.func"):
        def run(self, op):
            for call in optpy.walk(op, "func.call"):
                text = "func.func private @new(i32) -> i32"
                optpy.ir.InsertionPoint(op).insert(optpy.ir.Operation.parse(text))
                call.attributes["callee"] = optpy.ir.FlatSymbolRefAttr.get("new")

    assert opt("--call-new", "-ir-dump-directory", tmp_path).status == 0
    assert "private @new" in opt(tmp_path / "000001-stdin-f-call-new-after.mlir").out


def test_a_directory_of_format_1_opens():
    folder = Path(__file__).parent / "Inputs" / "dumps-1"
    index = read_index(*index_paths(folder))
    assert [(record.name, record.changed) for record in index.executions] == [
        ("weigh", True),
        ("cse", True),
        ("cse", False),
    ]
    files = index.executions[1].files
    assert opt(folder / files["before"], "--run-reproducer") == opt(folder / files["after"])
    assert all(opt(folder / name).status == 0 for name in index.files())


def test_a_newer_index_is_refused(tmp_path):
    with pytest.raises(optpy.Error, match="needs a newer opt-py"):
        read_index(saved(tmp_path / "x.index.json", '{"version": 2}'))


def test_a_script_dump_replays_and_invalid_ir_is_never_bytecode(tmp_path):
    flags = ["--cse", "--misbehave=how=invalid only=f", "-dump-before-all", "-dump-after-all"]
    refusal(*flags, "--ir-dump-format=script", "-ir-dump-directory", tmp_path / "s")
    replayed = opt(tmp_path / "s/000001-stdin-cse-before.script", "--run-reproducer")
    assert replayed == opt(tmp_path / "s/000001-stdin-cse-after.script") and replayed.status == 0
    refusal(*flags, "--ir-dump-format=bytecode", "-ir-dump-directory", tmp_path / "b")
    assert '"func.func"' in (tmp_path / "b/000002-stdin-f-misbehave-failed.mlir").read_text()
