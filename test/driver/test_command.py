"""What needs a real process: crashes, signals, pipes and terminals."""

import base64
import gzip
import json
import os
import pty
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from opt_command import CALLS, COMMAND, listing, opt, opt_process

from optpy import Error
from optpy.instruments.dump_index import read_index
from optpy.supervisor import Crash, supervised

SPAWNING = os.environ | {"OPTPY_START_METHOD": "spawn"}


@pytest.mark.parametrize(
    ("how", "cause", "environment"),
    [
        ("segfault", "Segmentation fault", None),
        ("abort", "Abort", SPAWNING),
        ("exit", "status 0", None),
    ],
    ids=["segfault", "abort-spawned", "exit"],
)
def test_a_crash_names_the_pass_and_keeps_the_dumps(how, cause, environment, tmp_path):
    (tmp_path / "out.mlir").write_text("earlier")
    flags = ["-ir-dump-directory", tmp_path, "-o", tmp_path / "out.mlir"]
    outcome = opt_process("--cse", f"--misbehave=how={how} only=g", *flags, env=environment)
    assert outcome.status == 1 and "Traceback" not in outcome.err
    assert re.match(
        rf"error: pass 'misbehave' \(number 3\) on func.func @g crashed: .*{cause}", outcome.err
    )
    index = read_index(tmp_path / "stdin.index.json")
    assert [record.status for record in index.executions] == ["done", "done", "running"]
    assert listing(tmp_path) == [*index.files(), "out.mlir", "stdin.index.json"]
    assert opt(tmp_path / "000001-stdin-cse-after.mlir") == opt("--cse")
    assert (tmp_path / "out.mlir").read_text() == "earlier"


def test_the_advice_replays_a_crash(tmp_path):
    source = CALLS.replace("  return", '  "unknown.op"() : () -> ()\n  return')
    passes = ["--allow-unregistered-dialect", "--cse", "--misbehave=how=segfault"]
    advice = opt_process(*passes, stdin=source).err
    flags, replay = re.search("add (.*) to this command, then run: opt-py (.*)", advice).groups()
    advice = opt_process(*passes, *flags.split(), stdin=source, cwd=tmp_path).err
    assert f"run: opt-py {replay}" in advice
    assert listing(tmp_path) == ["crash.mlir"]
    assert (
        "(number 1) on func.func @f crashed" in opt_process(*shlex.split(replay), cwd=tmp_path).err
    )


def test_a_native_crash_is_reported():
    source = "func.func @f() { affine.for %i = 0 to 8 {} return }"
    outcome = opt_process("--affine-loop-tile=tile-sizes=0", stdin=source)  # MLIR divides by it
    assert outcome.status == 1
    assert "pass 'affine-loop-tile' (number 1) on func.func @f crashed" in outcome.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_stops_native_code_and_leaves_no_child(number, tmp_path):
    (tmp_path / "in.mlir").write_text(CALLS)
    process = subprocess.Popen(
        [*COMMAND, "in.mlir", "--misbehave=how=hang", "-o", "out.mlir"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    child = int(process.stderr.readline())
    process.send_signal(number)
    try:
        assert process.communicate(timeout=60)[1] == b""  # it ends when the child does too
    except subprocess.TimeoutExpired:
        os.kill(child, signal.SIGKILL)
        raise
    if number != signal.SIGKILL:
        assert (process.returncode, listing(tmp_path)) == (128 + number, ["in.mlir"])


def assert_a_page_of_the_unfinished_pass(folder):
    assert [path.name for path in folder.iterdir()] == ["run.html"]
    packed = max(re.findall(r"H4sI[\w+/=]+", (folder / "run.html").read_text()), key=len)
    data = json.loads(gzip.decompress(base64.b64decode(packed)))
    steps = [(execution["name"], execution["status"]) for execution in data["executions"]]
    assert steps == [("cse", "done"), ("misbehave", "running")] and len(data["points"]) == 2


@pytest.mark.parametrize("environment", [os.environ, SPAWNING], ids=["forked", "spawned"])
def test_a_crash_leaves_a_report(environment, tmp_path):
    flags = ["--cse", "--misbehave=how=segfault", "--report=run.html"]
    outcome = opt_process(*flags, cwd=tmp_path, env=environment | {"TMPDIR": str(tmp_path)})
    assert outcome.status == 1 and outcome.err.startswith("error: pass 'misbehave'")
    assert_a_page_of_the_unfinished_pass(tmp_path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_hang_that_is_stopped_leaves_a_report(number, tmp_path):
    with subprocess.Popen(
        [*COMMAND, "--cse", "--misbehave=how=hang", "--report=run.html"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(CALLS.encode())
        process.stdin.close()
        process.stderr.readline()
        os.killpg(process.pid, number)
    assert process.returncode == 128 + number
    assert_a_page_of_the_unfinished_pass(tmp_path)


def test_a_closed_pipe_is_quiet():
    read_end, write_end = os.pipe()
    os.close(read_end)
    run = subprocess.run(COMMAND, input=CALLS.encode(), stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert (run.returncode, run.stderr) == (1, b"")


def test_pdb_stops_in_the_failing_pass(tmp_path):
    (tmp_path / "in.mlir").write_text(CALLS)
    outcome = opt_process(tmp_path / "in.mlir", "--misbehave", "--pdb", stdin="p secret + 1\nc\n")
    assert outcome.status == 1 and "(Pdb) 42" in outcome.out


def on_a_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
    process = subprocess.Popen(
        [*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while part := terminal.read(4096):
            shown += part
    process.wait()
    return shown.decode()


def test_a_terminal_gets_colour_and_no_bulk_data(tmp_path):
    (file := tmp_path / "in.mlir").write_text(CALLS)
    flags = [file, "--weigh", "--cse", "--print-changed=diff"]
    coloured, plain = on_a_terminal(*flags), on_a_terminal(*flags, NO_COLOR="1")
    assert "\x1b[31m-" in coloured and "\x1b[34marith.muli" in coloured
    assert not re.search(r"\x1b\[\d", plain) and "arith.muli" in plain and len(plain) < 4000
    assert "is binary" in on_a_terminal(file, "--emit-bytecode")


def test_long_work_shows_progress_on_a_terminal(tmp_path):
    (tmp_path / "at_once.py").write_text(
        "from optpy.instruments import status\nstatus.QUIET_SECONDS = 0"
    )
    (file := tmp_path / "in.mlir").write_text(CALLS)
    shown = on_a_terminal(
        file, "--load", tmp_path / "at_once.py", "--cse", "--mark", "-o", os.devnull
    )
    assert re.search(
        r"\[2/2\] \d+ s: pass 'mark' \(number 3\) on func.func @g\r\r\x1b\[K\r$", shown
    )


@pytest.mark.parametrize("environment", [None, SPAWNING], ids=["forked", "spawned"])
def test_a_tool_of_ones_own(environment, tmp_path):
    (tool := tmp_path / "my_opt.py").write_text(
        "import optpy\nfrom optpy.tools.opt import main\n"
        "class Hello(optpy.Pass, name='hello'):\n    def run(self, op): print('hello')\n"
        "if __name__ == '__main__': main()"
    )
    run = subprocess.run(
        [sys.executable, tool, "--hello"], input=b"", capture_output=True, env=environment
    )
    assert run.stdout == b"hello\nmodule {\n}\n\n"


def test_a_native_run_imports_nothing_it_does_not_need():
    script = "import sys; from optpy.driver.opt import opt; opt(['--cse']); print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", script], input=CALLS, capture_output=True, text=True
    )
    unwanted = ("onnx", "importlib.metadata", "optpy.passes", "optpy.dialects", "optpy.define")
    assert "optpy.pipeline" in run.stdout
    assert [name for name in run.stdout.split() if name.startswith(unwanted)] == []


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_supervisor_returns_raises_and_times_out(method, monkeypatch):
    import optpy

    monkeypatch.setenv("OPTPY_START_METHOD", method)
    assert supervised(bytes, 1 << 20) == bytes(1 << 20)
    with pytest.raises(Error, match="<string>:1:1: error"):
        supervised(optpy.parse, "oops")
    with pytest.raises(Crash, match=r"did not end within 0.1 s") as caught:
        supervised(time.sleep, 100, timeout=0.1)
    assert caught.value.timed_out
