"""`opt-py-run`, in this process."""

import pickle

import numpy as np
import pytest

from optpy.driver.command import status_of
from optpy.runtime.command import run

FUNCTIONS = """
func.func @negate(%x: tensor<2xf32> {graph.name = "x"}) -> (tensor<2xf32> {graph.name = "file"}) {
  %0 = "graph.neg"(%x) : (tensor<2xf32>) -> tensor<2xf32> loc("flip")
  return %0 : tensor<2xf32>
}
func.func @answer() -> i32 {
  %0 = arith.constant 42 : i32
  return %0 : i32
}
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "two.mlir").write_text(FUNCTIONS)
    np.savez("x.npz", x=np.float32([1, 2]))

    def call(flags, status=0):
        assert status_of(run, ["two.mlir", *flags.split()]) == status
        return "".join(capsys.readouterr())

    return call


def test_entry_and_dump_flags(command):
    printed = command("--entry=negate --inputs x.npz -o y.npz --print-after=irgen-instructions")
    assert "IR Dump After" in printed and "low.neg" in printed
    assert np.load("y.npz")["file"].tolist() == [-1, -2]
    assert command("--entry=answer") == "result0: int32[]\n42\n"


def test_check_each_checks_the_compile_with_the_given_inputs(command):
    assert "0 unchecked" in command("--entry=negate --inputs x.npz -o y.npz --check-each")
    assert np.load("y.npz")["file"].tolist() == [-1, -2]
    printed = command("--entry=answer --check-each=bisect --check-rtol=0")
    assert "check-each: " in printed and "42" in printed


def test_bench_and_profile_need_no_file(command):
    printed = command("--entry=negate --bench --profile --backend=interpreter")
    assert "flip" in printed and "latency: median" in printed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "there is no 'main': choose one of negate, answer with --entry"),
        ("--entry=negat", "did you mean 'negate'?"),
        ("--entry=negate", "the inputs are: 'x' float32[2]"),
        ("--check-seed=1", "--check-seed needs --check-each"),
        ("--check-each --backend=interpreter", "the interpreter runs no passes"),
        ("--threads=0", "--threads takes a whole number from 1 up"),
        ("--inputs=none.npz", "none.npz: error: cannot read the file"),
    ],
)
def test_bad_flags(command, flags, message):
    assert message in command(flags, status=1)


class Unwelcome:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda f: np.savez(f, x=np.ones(2)), "input 'x' must be float32, but is float64"),
        (lambda f: np.savez(f, np.float32([1, 2])), "there is no input 'arr_0'"),
        (lambda f: np.savez(f, x=np.array([Unwelcome()])), "cannot read 'x': it is pickled"),
        (lambda f: pickle.dump(Unwelcome(), f), "this is not an .npz file: it is a pickle"),
        (lambda f: np.save(f, np.ones(2)), "it is a single .npy array"),
        (lambda f: f.write(b"PK\x03\x04 and no more"), "it is cut short"),
    ],
)
def test_near_misses_name_their_cause_and_keep_the_output(command, tmp_path, write, message):
    with open("bad.npz", "wb") as file:
        write(file)
    (tmp_path / "y.npz").write_text("earlier")
    printed = command("--entry=negate --inputs bad.npz -o y.npz --backend=interpreter", status=1)
    assert printed.startswith("bad.npz: error: ") and message in printed
    assert (tmp_path / "y.npz").read_text() == "earlier"
    assert not (tmp_path / "unpickled").exists()
