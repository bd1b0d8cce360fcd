"""The flags of `opt-py`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Self

from optpy.driver.check_flags import CheckFlags
from optpy.driver.flags import Flags, choice, flags_of, integer, switch, value, word
from optpy.driver.groups import DimensionFlags, PluginFlags, WatchFlags
from optpy.driver.split import DEFAULT_MARKER
from optpy.errors import Diagnostic, Error
from optpy.pipeline import tree
from optpy.pipeline.text import parse, with_options
from optpy.registry import PASSES
from optpy.terminal import print_diagnostic

_UNREACHABLE = "MLIR's Python bindings do not offer it"

# The flags of mlir-opt that cannot be served, and why.
REFUSED = {
    "load-dialect-plugin": "plugins are written in Python, and loaded with --load",
    "load-pass-plugin": "plugins are written in Python, and loaded with --load",
    "debug": "this MLIR has no debug output; --debug-rewrites shows Python rules",
    "debug-only": "this MLIR has no debug output; --debug-rewrites shows Python rules",
    "mlir-debug-counter": "use --opt-bisect-limit or --opt-disable",
    "color": "a terminal gets colour unless NO_COLOR is set",
    "elide-resource-data-from-bytecode": _UNREACHABLE,
    "emit-bytecode-producer": _UNREACHABLE,
    "log-actions-to": _UNREACHABLE,
    "log-mlir-actions-filter": _UNREACHABLE,
    "profile-actions-to": _UNREACHABLE,
    "mlir-enable-debugger-hook": _UNREACHABLE,
    "mlir-print-debug-counter": _UNREACHABLE,
    "mlir-print-elementsattrs-with-hex-if-larger": _UNREACHABLE,
    "mlir-print-stacktrace-on-diagnostic": _UNREACHABLE,
    "mlir-print-unique-ssa-ids": _UNREACHABLE,
    "mlir-print-value-users": _UNREACHABLE,
    "mlir-very-unsafe-disable-verifier-on-parsing": _UNREACHABLE,
    "remark-*": _UNREACHABLE,
    "remarks-*": _UNREACHABLE,
}


class FileFlags(Flags):
    """Input and output"""

    o = value(
        "FILE", "Write the result to FILE. An extension such as .onnx or .c implies --emit.", word
    )
    emit = value(
        "FORMAT", "mlir (default), bytecode, script, dot, svg, onnx, c, llvm, asm or bundle.", word
    )
    emit_bytecode = switch("The same as --emit=bytecode.")
    emit_bytecode_version = value("N", "Write this version of bytecode.", integer(0))
    allow_unregistered_dialect = switch("Accept ops, types and attributes of unknown dialects.")
    no_implicit_module = switch("Do not wrap the input's one top-level op in a module.")
    irdl_file = value("FILE", "Load the dialects that this IRDL file defines.", word)
    split_input_file = value(
        "MARKER", "Process each part between markers by itself.", str, bare=DEFAULT_MARKER
    )
    output_split_marker = value("MARKER", "Put this between the outputs of the parts.", str)


class PipelineFlags(Flags):
    """Passes"""

    pass_pipeline = value("TEXT", "Run this pipeline, in place of pass flags.", str, also="p")
    run_reproducer = switch("Run the pipeline of a reproducer or a dump, then any pass flags.")
    mlir_generate_reproducer = value("FILE", "Write the input and the pipeline to FILE.", word)
    verify_each = switch("Verify after each pass, unless =false.", default=True)
    verify_roundtrip = switch("Check that the input survives printing and parsing again.")
    mlir_disable_threading = switch("Changes nothing: passes always run on one thread.")
    dump_pass_pipeline = switch("Print the pipeline, with every option, before running it.")
    print_pipeline_passes = switch("Print the pipeline as text that parses back, and exit.")
    list_passes = switch("List the passes and pipelines, in Python and native, and exit.")
    show_dialects = switch("List the dialects, and exit.")


class DiagnosticFlags(Flags):
    """Diagnostics"""

    verify_diagnostics = choice(
        "all|only-expected", "Check diagnostics against the expected-* comments.", bare="all"
    )
    mlir_diagnostic_verbosity_level = choice("errors|warnings|remarks", "The least that is shown.")
    mlir_disable_diagnostic_notes = switch("Show no notes.")
    mlir_print_op_on_diagnostic = switch("Show the op in a note, unless =false.", default=True)


class PassFlags(PluginFlags):
    """Any flag that is not declared names a pass."""

    def __init__(self) -> None:
        super().__init__()
        self._passes: list[tuple[str, str]] = []  # names and options

    def take_undeclared(self, name: str, text: str) -> None:
        self._passes.append((name, text))

    @classmethod
    def with_plugins(cls, arguments: Sequence[str]) -> Self:
        """Loads the plugins, and then parses. One of their passes may be named like a flag."""
        first_look = PassFlags.parse(arguments)
        first_look.load_plugins()
        for name, _ in first_look._passes:
            if name in PASSES.defined and name in flags_of(cls):
                message = f"'--{name}' is a flag of this command, so it does not run that pass"
                advice = Diagnostic("note", "name the pass in --pass-pipeline, or rename it")
                print_diagnostic(Diagnostic("warning", message, notes=(advice,)))
        return cls.parse(arguments)

    def pass_flags(self) -> str:
        """The passes that were given as flags, as pipeline text."""
        return ",".join(self._as_text(name, options) for name, options in self._passes)

    def _as_text(self, name: str, options: str) -> str:
        for pattern, reason in REFUSED.items():
            if fnmatchcase(name, pattern) and name not in PASSES.defined:
                raise Error(f"mlir-opt's flag '--{name}' is not supported: {reason}")
        if not tree.is_known(name):
            error = self.unknown(name, tree.all_names())
            raise error if self.load else error.note("a pass of your own needs --load=FILE.py")
        text = with_options(name, options)
        if len(parse(text)) > 1:
            raise Error(f"the options of '--{name}' have a '}}' that closes nothing: {options}")
        return text


class OptFlags(
    FileFlags, DimensionFlags, PipelineFlags, DiagnosticFlags, CheckFlags, WatchFlags, PassFlags
):
    usage = "[INPUT] [-o OUT] [--pass-pipeline=TEXT | --PASS[=OPTIONS]...] [FLAGS]"

    def reading_flags(self) -> list[str]:
        flags = super().reading_flags()
        flags += ["--allow-unregistered-dialect"] * self.allow_unregistered_dialect
        flags += ["--no-implicit-module"] * self.no_implicit_module
        return flags + [f"--irdl-file={self.irdl_file}"] * bool(self.irdl_file)

    def help_text(self) -> str:
        from optpy.driver import listing

        if self.help:
            return listing.pass_help(self.help)
        return f"{super().help_text()}\n\n{listing.python_passes()}\n\n{listing.NATIVE_HINT}"
