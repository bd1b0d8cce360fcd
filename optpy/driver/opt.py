"""What `opt-py` does: reads each chunk of its input, runs the pipeline, and writes the result."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import optpy
from optpy import terminal
from optpy.bindings import ir
from optpy.context import Context
from optpy.driver.opt_flags import OptFlags
from optpy.driver.split import DEFAULT_MARKER, chunks
from optpy.errors import Diagnostic, Error
from optpy.formats import Format, extension_of, find_format
from optpy.mlir_formats import Text
from optpy.module import Module, read
from optpy.output import Output, is_same_file
from optpy.pipeline import Instrument, PassFailure, Pipeline
from optpy.pipeline.ops import complaint
from optpy.pipeline.text import parse
from optpy.pipeline.tree import ANY, MODULE
from optpy.registry import FORMATS
from optpy.source import Source
from optpy.supervisor import doing

_HIDDEN = {"errors": ("warning", "remark"), "warnings": ("remark",)}

# The process ends faster than a large module is freed, so the last one never is.
_latest: list[Module] = []


class _Reported(Exception):
    """The run failed and has said why. Raising this keeps the output file as it was."""


def opt(arguments: list[str]) -> int:
    flags = OptFlags.with_plugins(arguments)
    if flags.answered():
        return 0
    if flags.list_passes or flags.show_dialects:
        from optpy.driver import listing

        print(listing.all_passes() if flags.list_passes else listing.dialects())
        return 0
    session = Session(flags)
    if flags.print_pipeline_passes:
        print(session.pipeline_for(MODULE))
        return 0
    checkers = flags.checkers(flags.mlir_pass_pipeline_crash_reproducer)
    with flags.watching(*checkers) as instruments:
        try:
            session.run(instruments)
        except _Reported:
            return 1
    return 0


def wrapped_pipeline(text: str) -> Pipeline:
    """The pipeline of `--pass-pipeline`, which, as in MLIR, names the op that it starts on."""
    elements = parse(text)
    if not elements:
        return Pipeline("", ANY)
    if len(elements) > 1 or elements[0].children is None:
        message = "expected pass pipeline to be wrapped with the anchor operation type"
        Pipeline(text)  # a misspelt name is the more telling fault
        raise elements[0].error(f"{message}, e.g. '{MODULE}(...)'")
    return Pipeline(text, elements[0].name)


def _format_named_by(path: str) -> str:
    """The format that the file will be read as. Any other gets MLIR text, as from `mlir-opt`."""
    kind = FORMATS.get(extension) if (extension := extension_of(path)) else None
    return kind.name if kind and kind.extension == extension else "mlir"


class Session:
    """One invocation. Making it checks the flags and the pipeline, before any input is read."""

    def __init__(self, flags: OptFlags) -> None:
        self._flags = flags
        passes, text = flags.pass_flags(), flags.pass_pipeline
        if text is not None and passes:
            raise Error("'--pass-pipeline' option can't be used with individual pass options")
        if flags.run_reproducer and text is not None:
            raise Error("'--run-reproducer' runs the stored pipeline: add passes to it as flags")
        self.pipeline_for: Callable[[str], Pipeline] = cache(
            lambda top: Pipeline(passes, top) if text is None else wrapped_pipeline(text)
        )
        self.pipeline_for(ANY if flags.no_implicit_module else MODULE)
        self._input = flags.one_input(default="-")
        self._writer = self._output_format()
        self._irdl = Source.read(flags.irdl_file) if flags.irdl_file else None

    def run(self, instruments: list[Instrument]) -> None:
        flags = self._flags
        if self._input == "-" and sys.stdin.isatty():
            print("(reading the input from the terminal: Ctrl-D ends it)", file=sys.stderr)
        source = Source.read(self._input)
        marker = DEFAULT_MARKER if flags.output_split_marker is None else flags.output_split_marker
        succeeded = True
        with Output.open(flags.o or "-") as output:
            if self._writer.binary and output.stream.isatty():
                raise Error(f"'{self._writer.name}' is binary: name a file with -o, or pipe it")
            parts = chunks(source, flags.split_input_file or "", terminal.print_diagnostic)
            for number, chunk in enumerate(parts):
                if number:
                    output.stream.write(f"{marker}\n".encode(errors="surrogateescape"))
                succeeded &= self._process(chunk, output, instruments)
                output.stream.flush()
            if not succeeded:
                raise _Reported

    def _process(self, source: Source, output: Output, instruments: list[Instrument]) -> bool:
        if not self._flags.verify_diagnostics:
            return self._transform(source, output, instruments, terminal.print_diagnostic)
        from optpy.driver.expected import DiagnosticChecker

        try:
            checker = DiagnosticChecker(source, self._flags.verify_diagnostics == "only-expected")
        except Error as malformed:  # the other chunks are still checked
            terminal.print_diagnostic(malformed)
            return False
        self._transform(source, output, instruments, checker.receive)
        problems = checker.problems()
        for problem in problems:
            terminal.print_diagnostic(problem)
        return not problems

    def _transform(
        self,
        source: Source,
        output: Output,
        instruments: list[Instrument],
        sink: Callable[[Diagnostic], None],
    ) -> bool:
        """Faults of the IR and of passes go to `sink`. Any other error ends the whole command."""
        flags = self._flags

        def report(*diagnostics: Diagnostic) -> None:
            for diagnostic in filter(None, map(self._as_shown, diagnostics)):
                sink(diagnostic)

        pipeline, verify_each = None, flags.verify_each
        if flags.run_reproducer:
            from optpy.instruments.reproducer import take_recipe

            recipe, source = take_recipe(source)
            pipeline = wrapped_pipeline(recipe.pipeline)
            for node in self.pipeline_for(pipeline.root.anchor).root.children:
                pipeline.root.add(node)
            verify_each &= recipe.verify_each
        try:
            with flags.phase("Parser"):
                module = self._read(source, report)
        except Error as error:
            report(*error.diagnostics)
            return False
        _latest[:] = [module]
        pipeline = pipeline or self.pipeline_for(module.operation.name)
        self._describe(pipeline, module, verify_each)
        try:
            self._run(pipeline, module, instruments, verify_each)
        except PassFailure as failure:
            # A native pass may fail without a word, which is no diagnostic to be expected.
            report(*(d for d in failure.diagnostics if d.position or not flags.verify_diagnostics))
            return False
        with flags.phase("Output"):
            self._write(module, output, verified=verify_each)
        return True

    def _run(
        self, pipeline: Pipeline, module: Module, instruments: list[Instrument], verify_each: bool
    ) -> None:
        """Runs `pipeline`, and then the stages that the output format and the dump flags need."""
        stage_dumps = self._flags.stage_dumps
        if pipeline.root.children or not (stage_dumps or self._writer.missing_stages(module)):
            pipeline.run(module, instruments, verify_each)
        if missing := self._writer.missing_stages(module):
            Pipeline(missing).run(module, instruments, verify_each)
        if stage_dumps:
            stage_dumps.complete(module, instruments)

    def _read(self, source: Source, report: Callable[[Diagnostic], None]) -> Module:
        flags = self._flags
        doing(f"reading {source.name}")
        context = self._new_context(report)
        reader = None
        if flags.no_implicit_module:
            from optpy.driver.reading import BareText

            reader = BareText()
        module = read(source, flags.dims, context, reader)
        place = module.operation.location
        if any(source.start) and isinstance(place, ir.FileLineColLoc) and not place.start_line:
            module.operation.location = ir.Location.file(source.name, *source.start, context)
        if flags.target_cpu:
            optpy.set_target(module, flags.target_cpu)
        if flags.verify_roundtrip:
            from optpy.driver.reading import verify_roundtrip

            verify_roundtrip(module, lambda: self._new_context(report))
        return module

    def _new_context(self, report: Callable[[Diagnostic], None]) -> Context:
        context = Context(self._flags.allow_unregistered_dialect)
        context.on_diagnostic = report
        if self._irdl:
            from optpy.driver.reading import load_irdl

            load_irdl(self._irdl, context)
        return context

    def _describe(self, pipeline: Pipeline, module: Module, verify_each: bool) -> None:
        if self._flags.dump_pass_pipeline:
            from optpy.driver.listing import outline

            heading = f"Pass Manager with {len(pipeline.root.children)} passes:"
            print(heading, outline(pipeline.root), "", sep="\n", file=sys.stderr)
        if path := self._flags.mlir_generate_reproducer:
            from optpy.instruments.reproducer import Recipe, write_reproducer

            write_reproducer(path, module, Recipe(str(pipeline), verify_each))

    def _write(self, module: Module, output: Output, verified: bool) -> None:
        printing = self._flags.printing
        doing(f"writing the result as {self._writer.name}")
        if type(self._writer) is not Text:
            if not verified:
                module.verify()
            self._writer.write(module, output, printing)
            return
        if not (verified or self._flags.mlir_print_assume_verified) and complaint(module.operation):
            printing = replace(printing, generic=True)
        sys.stdout.flush()  # what passes have printed comes first
        if output.stream.isatty():
            from optpy.instruments.printing import without_bulk

            text = self._writer.render(module.operation, without_bulk(printing)).decode()
            coloured = terminal.wants_colour(output.stream)
            output.stream.write((terminal.colour_ir(text) if coloured else text).encode())
        else:
            self._writer.write(module, output, printing)
        output.stream.write(b"\n")

    def _output_format(self) -> Format:
        flags = self._flags
        default = "bytecode" if flags.emit_bytecode else _format_named_by(flags.o or "-")
        writer = find_format(flags.emit or default)
        if type(writer).read is Format.read and flags.o and is_same_file(flags.o, self._input):
            raise Error(f"this is the input, and '{writer.name}' cannot be read back", at=flags.o)
        if flags.emit_bytecode and writer.name != "bytecode":
            raise Error(f"--emit-bytecode contradicts --emit={flags.emit}")
        if flags.emit_bytecode_version is None:
            return writer
        if writer.name != "bytecode":
            raise Error("--emit-bytecode-version needs --emit-bytecode")
        return find_format("bytecode", version=flags.emit_bytecode_version)

    def _as_shown(self, diagnostic: Diagnostic) -> Diagnostic | None:
        flags = self._flags
        notes = diagnostic.notes
        if not flags.verify_diagnostics:  # as in MLIR, what is checked is not thinned
            if diagnostic.severity in _HIDDEN.get(flags.mlir_diagnostic_verbosity_level or "", ()):
                return None
            notes = () if flags.mlir_disable_diagnostic_notes else notes
        if flags.verify_diagnostics or not flags.mlir_print_op_on_diagnostic:
            notes = tuple(n for n in notes if not n.message.startswith("see current operation: "))
        return diagnostic._replace(notes=notes)
