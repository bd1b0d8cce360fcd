"""What the commands make of the names of their files, and which files they leave alone."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from opt_command import listing, opt, refusal

import optpy
from optpy.constants import to_attribute
from optpy.runtime.command import run

EXAMPLES = Path(__file__).parents[2] / "examples"
MODEL = (EXAMPLES / "cnn.onnx").read_bytes()
LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.onnx").write_bytes(MODEL)


@pytest.mark.parametrize("name", ["m.onnx", "other.ONNX", "m.script", "m.ll", "m.mlirbc"])
def test_an_output_can_be_read_back_under_its_name(name):
    assert opt("m.onnx", "-o", name).status == 0
    assert "graph.conv" in str(optpy.load(name))


def test_emit_wins_over_the_extension():
    assert opt("-o", "f.c", "--emit=mlir").status == 0
    assert Path("f.c").read_text().startswith("module {")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--report=m.onnx"],
        ["-dump-graph-DAG", "./m.onnx"],
        ["--emit=dot", "-o", "m.onnx"],
        ["--report=out", "-o", "out"],
    ],
)
def test_an_output_of_another_kind_replaces_no_file_of_the_command(arguments):
    refusal("m.onnx", *arguments)
    assert listing(Path()) == ["m.onnx"] and Path("m.onnx").read_bytes() == MODEL


@pytest.mark.parametrize(("name", "role"), [("m.onnx", "the input"), ("in.npz", "--inputs")])
def test_results_replace_neither_the_model_nor_its_inputs(name, role):
    shutil.copy(EXAMPLES / "cnn-input.npz", "in.npz")
    with pytest.raises(optpy.Error, match=f"-o names the same file as {role}"):
        run(["m.onnx", "--inputs=in.npz", "-o", name])


@pytest.mark.parametrize("format", ["c{weights=file}", "bundle"])
@pytest.mark.parametrize("theirs", ["app.h", "app.weights"])
def test_only_our_own_header_and_weights_are_replaced(format, theirs):
    Path("relu.mlir").write_text("""func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %0 = "graph.relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }""")
    command = ["relu.mlir", f"--emit={format}", "-o", "app.out"]
    Path(theirs).write_text("mine")
    assert refusal(*command).startswith(f"{theirs}: error: the output would replace this file")
    assert Path(theirs).read_text() == "mine" and not Path("app.out").exists()
    Path(theirs).unlink()
    assert [opt(*command).status for _ in range(2)] == [0, 0]


def test_a_model_needs_no_extension():
    Path("blob").write_bytes(MODEL)
    assert "graph.conv" in opt("blob").out and "graph.conv" in opt(stdin=MODEL).out


def test_near_misses_in_a_pipe_name_the_pipe():
    assert refusal(stdin=LFS_POINTER).startswith("<stdin>: error: this is a Git LFS pointer")
    newer = bytearray(opt("--emit-bytecode").data)
    newer[4] = 99 << 1 | 1
    assert refusal(stdin=bytes(newer)).startswith("<stdin>: error: bytecode version 99 is newer")


def test_a_dumped_constant_that_is_an_lfs_pointer():
    module = optpy.Module.create()
    with module.building():
        module.operation.attributes["my.table"] = to_attribute(np.arange(100))
    optpy.Pipeline("cse").run(module, [optpy.DumpDirectory("dumps")])
    next(Path("dumps").glob("constant-*")).write_text(LFS_POINTER)
    assert "Git LFS pointer" in refusal(next(Path("dumps").glob("*-input.mlir")))


def test_a_plugin_file_without_its_extension():
    Path("mine.py").touch()
    assert "did you mean the file 'mine.py'?" in refusal("--load=mine")
