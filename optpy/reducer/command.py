"""What `opt-py-reduce` does."""

import sys
from pathlib import Path
from time import monotonic

import optpy
from optpy import terminal
from optpy.context import Context
from optpy.driver.check_flags import CheckOptionFlags, seconds
from optpy.driver.flags import Flags, choice, switch, value, word
from optpy.driver.groups import DimensionFlags
from optpy.driver.opt import wrapped_pipeline
from optpy.driver.opt_flags import PassFlags
from optpy.errors import Error
from optpy.instruments.reproducer import Recipe, take_recipe, write_reproducer
from optpy.module import Module, read
from optpy.pipeline import Pipeline
from optpy.reducer.criteria import CommandSucceeds, PipelineFails
from optpy.reducer.search import Progress, reduce
from optpy.source import Source
from optpy.supervisor import doing


class ReducingFlags(Flags):
    """Reducing"""

    o = value("FILE", "Keep the best result so far here. The default is STEM-reduced.mlir.", word)
    test = value("COMMAND", "Keep this succeeding. The file replaces {}, or comes last.", word)
    pass_pipeline = value("TEXT", "Keep this pipeline failing or miscompiling.", word, also="p")
    run_reproducer = switch("Take the pipeline from the input, a reproducer or a dump.")
    check_each = choice("bisect", "Look only for wrong results.", bare="all")
    timeout = value("SECONDS", "The time that one test may take.", seconds)
    allow_unregistered_dialect = switch("Accept ops, types and attributes of unknown dialects.")


class ReduceFlags(ReducingFlags, DimensionFlags, CheckOptionFlags, PassFlags):
    usage = "INPUT (--test=COMMAND | --pass-pipeline=TEXT | --PASS[=OPTIONS]...) [-o OUT] [FLAGS]"


def reduce_command(arguments: list[str]) -> None:
    flags = ReduceFlags.with_plugins(arguments)
    if flags.answered():
        return
    source = Source.read(flags.one_input())
    recipe, source = take_recipe(source) if flags.run_reproducer else (None, source)
    output = flags.o or f"{source.stem}-reduced.mlir"
    criterion = _criterion(flags, recipe and recipe.pipeline, Path(output).suffix or ".mlir")
    doing(f"reading {source.name}")
    module = read(source, flags.dims, Context(flags.allow_unregistered_dialect))
    if flags.target_cpu:
        optpy.set_target(module, flags.target_cpu)
    doing(f"reducing {source.name}", f"the best result so far, if any, is in {output}")
    reporter = _Reporter(output, criterion, recipe)
    terminal.show_status("testing the input")
    best = reduce(module, criterion, reporter)
    if output == "-":
        reporter.save(best)
    reporter.conclude()


def _criterion(
    flags: ReduceFlags, stored: str | None, suffix: str
) -> CommandSucceeds | PipelineFails:
    passes, options = flags.pass_flags(), flags.check_options()
    if sum(map(bool, (flags.test, flags.pass_pipeline, passes, flags.run_reproducer))) != 1:
        choices = "--test=COMMAND, --pass-pipeline=TEXT, passes as flags, or --run-reproducer"
        raise Error(f"say what must stay true with exactly one of {choices}")
    if flags.test:
        if options or flags.check_each is not None:
            raise Error("results are checked only for a pipeline: put these flags in the command")
        return CommandSucceeds(flags.test, suffix, flags.timeout)
    pipeline = Pipeline(passes) if passes else wrapped_pipeline(flags.pass_pipeline or stored or "")
    miscompile = None if flags.check_each is None else True
    return PipelineFails(pipeline, miscompile, flags.timeout, **options)


class _Reporter:
    """Saves each improvement at once, so that it outlasts an interruption."""

    def __init__(
        self, output: str, criterion: CommandSucceeds | PipelineFails, recipe: Recipe | None
    ) -> None:
        self._output, self._criterion, self._recipe = output, criterion, recipe
        self._start = monotonic()

    def __call__(self, progress: Progress) -> None:
        self._latest = progress
        if progress.improved and self._output != "-":
            self.save(progress.best)
        if progress.tests == 1:
            self._original = progress.size.ops
            if isinstance(self._criterion, PipelineFails) and (symptom := self._criterion.symptom):
                _say(f"keeping this fault: {symptom.message}")
            if self._output != "-":
                _say(f"the best result so far is always in {self._output}")
        line = f"{progress.size.ops} ops after {self._effort()}: {progress.activity}"
        if progress.improved:
            _say(line)
        else:
            terminal.show_status(line)

    def save(self, module: Module) -> None:
        """A reproducer stays one, unless another format is asked for."""
        if self._recipe and Path(self._output).suffix in ("", ".mlir"):
            write_reproducer(self._output, module, self._recipe)
        else:
            module.save(self._output)

    def conclude(self) -> None:
        _say(f"reduced from {self._original} to {self._latest.size.ops} ops with {self._effort()}")

    def _effort(self) -> str:
        tests = self._latest.tests
        return f"{tests} test{'s' * (tests > 1)} in {monotonic() - self._start:.1f} s"


def _say(line: str) -> None:
    terminal.show_status("")
    print(line, file=sys.stderr, flush=True)
