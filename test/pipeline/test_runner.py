from concurrent.futures import ThreadPoolExecutor

import pytest
import sample_passes  # noqa: F401
from opt_command import CALLS

import optpy
from optpy import Instrument, PassFailure, Pipeline, ir


class Log(Instrument):
    def __init__(self, lines=None, name=""):
        self.lines, self.name = [] if lines is None else lines, name

    def _say(self, what, execution):
        self.lines.append(
            f"{self.name}{what} {execution.number} {execution.step.name} {execution.symbol}".strip()
        )

    def after(self, execution):
        self._say("after", execution)

    def failed(self, execution):
        self._say("failed", execution)

    def skipped(self, execution):
        self._say("skipped", execution)


def run(text, source=CALLS, instruments=(), **options):
    module = optpy.parse(source)
    Pipeline(text).run(module, instruments, **options)
    return str(module)


def test_a_nest_runs_function_by_function():
    run("func.func(cse),func.func(mark),symbol-dce", instruments=[log := Log()])
    assert log.lines == [
        "after 1 cse f",
        "after 2 mark f",
        "after 3 cse g",
        "after 4 mark g",
        "after 5 symbol-dce",
    ]


def test_any_skips_the_ops_that_its_passes_cannot_run_on():
    source = f"{CALLS} module @m {{}} llvm.func @l() memref.global @v : memref<i32>"
    for text, symbols in [
        ("cse", "fgml"),
        ("cse,affine-loop-unroll", "ffggll"),
        ("cse,mark", "ffgg"),
    ]:
        run(f"builtin.module(any({text}))", source, [log := Log()])
        assert "".join(line[-1] for line in log.lines) == symbols


def test_a_pass_that_needs_an_interface_is_refused_before_any_runs():
    with pytest.raises(PassFailure, match="unable to schedule pass 'AffineLoopUnroll'"):
        run("cse,affine-loop-unroll", instruments=[log := Log()])
    assert log.lines == []


def test_siblings_run_after_a_failure_and_later_passes_do_not():
    with pytest.raises(PassFailure) as caught:
        run("func.func(misbehave{only=f},cse),symbol-dce", instruments=[log := Log()])
    assert log.lines == ["failed 1 misbehave f", "after 2 misbehave g", "after 3 cse g"]
    message = str(caught.value)
    assert "<string>:1:1: error: pass 'misbehave' raised ValueError: a slip" in message
    assert "sample_passes.py" in message and "runner.py" not in message
    assert isinstance(caught.value.__cause__, ValueError) and caught.value.number == 1


def test_a_native_failure_names_the_pass():
    with pytest.raises(PassFailure, match=r"pass 'transform-interpreter' \(number 1\) on builtin"):
        run("transform-interpreter")


def test_verification_can_be_turned_off():
    assert "func.return" not in run("misbehave{how=invalid}", verify_each=False)


def test_each_use_of_a_pass_starts_afresh():
    pipeline = Pipeline("func.func(tally{key=a},tally{key=b})")
    for module in (optpy.parse(CALLS), optpy.parse(CALLS)):
        pipeline.run(module)
        assert str(module).count('{test.a = "2", test.b = "2"}') == 1


def test_an_instrument_can_skip_a_pass_unless_it_is_required():
    class Never(Log):
        def should_run(self, execution):
            return False

    assert run("cse,needed", instruments=[log := Never()]).count("arith.addi") == 2
    assert log.lines == ["skipped 1 cse", "after 2 needed"]


def test_instruments_nest():
    class Whole(Log):
        def start(self, run):
            self.lines.append(f"{self.name}start")

        def before(self, execution):
            self._say("before", execution)

        def finish(self, run, error):
            self.lines.append(f"{self.name}finish")

    run("cse", instruments=[Whole(lines := [], "a-"), Whole(lines, "b-")])
    words = " ".join(line.split()[0] for line in lines)
    assert words == "a-start b-start a-before b-before b-after a-after b-finish a-finish"


def test_a_fault_in_an_instrument_is_laid_at_its_door():
    class Late(Instrument):
        def after(self, execution):
            raise KeyError("oops")

    with pytest.raises(optpy.Error, match=r"instrument '.*Late.after' raised KeyError") as caught:
        run("cse", instruments=[Late()])
    assert not isinstance(caught.value, PassFailure)


def test_ir_that_is_gone_cannot_be_read():
    class Late(Instrument):
        def after(self, execution):
            _ = execution.before.text

    with pytest.raises(optpy.Error, match="read this in an earlier hook"):
        run("cse", instruments=[Late()])


def test_ir_is_printed_once_an_execution(monkeypatch, tmp_path):
    from optpy.mlir_formats import Text

    calls, render = [], Text.render
    monkeypatch.setattr(Text, "render", lambda *arguments: calls.append(1) or render(*arguments))
    both = [optpy.DumpDirectory(tmp_path / name, before=True, after=True) for name in "ab"]
    Pipeline("cse,mark,symbol-dce,needed").run(optpy.parse("func.func private @f()"), both)
    assert len(calls) == 1 + 4


def test_one_pipeline_runs_on_several_threads():
    pipeline = Pipeline("polish,canonicalize{top-down=false},tally")

    def result(_):
        module = optpy.parse(CALLS)
        pipeline.run(module)
        return str(module)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(result, range(40))) == {result(0)}


def test_a_plain_module_of_the_bindings_will_do():
    module = ir.Module.parse(CALLS, ir.Context())
    Pipeline("mark").run(module)
    assert 'mark = "seen"' in str(module)


def test_a_pipeline_that_includes_itself_is_refused():
    class Loop(optpy.NamedPipeline, name="includes-itself"):
        def passes(self):
            return ["cse", "includes-itself"]

    with pytest.raises(optpy.Error, match="includes itself without end"):
        Pipeline("includes-itself")


def test_arguments_of_the_wrong_kind_are_named():
    with pytest.raises(optpy.Error, match="a pipeline is text"):
        Pipeline(["cse"])
    with pytest.raises(optpy.Error, match="not on a str"):
        Pipeline("cse").run(CALLS)
