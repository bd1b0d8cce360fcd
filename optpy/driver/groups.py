"""The groups of flags that the commands share: plugins, input, printing, and watching passes."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import optpy
from optpy.driver.flags import Flags, choice, integer, new_file, switch, value, values, word
from optpy.errors import Error
from optpy.formats import Printing
from optpy.instruments.status import CrashNotes, Progress
from optpy.pipeline import Instrument
from optpy.pipeline.tree import known_passes

if TYPE_CHECKING:
    from optpy.instruments.reports import Timing


def _dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    with suppress(ValueError):
        return word(name), integer(0)(size)
    raise ValueError("NAME=N, such as batch_size=1")


class PluginFlags(Flags):
    """Plugins"""

    load = values("PLUGIN", "Import a .py file or a module that defines dialects or passes.", word)

    def load_plugins(self) -> None:
        for plugin in self.load:
            optpy.load_plugin(plugin)

    def reading_flags(self) -> list[str]:
        """The flags that another command needs to read this one's IR."""
        return [f"--load={plugin}" for plugin in self.load]


class DimensionFlags(Flags):
    """Models"""

    dim = values("NAME=N", "Bind a symbolic dimension of the model.", _dimension)
    target_cpu = value("CPU", "Generate code for this CPU instead of the host.", word)

    @property
    def dims(self) -> dict[str, int]:
        return dict(self.dim)


class PrintingFlags(Flags):
    """How IR is printed"""

    mlir_print_debuginfo = switch("Print locations. A model has them unless =false.", None)
    mlir_pretty_debuginfo = switch("Print locations in a short form that does not parse.")
    mlir_print_op_generic = switch("Print every op in generic form.")
    mlir_print_local_scope = switch("Print attributes, types and locations without aliases.")
    mlir_print_skip_regions = switch("Leave out the contents of regions.")
    mlir_print_assume_verified = switch("Use custom forms even on unverified output.")
    mlir_use_nameloc_as_prefix = switch("Name values after their name locations.")
    mlir_elide_elementsattrs_if_larger = value(
        "N", "Leave out constants of more than N elements.", integer(0)
    )
    mlir_elide_resource_strings_if_larger = value(
        "N", "Leave out resources of more than N characters.", integer(0)
    )

    @property
    def printing(self) -> Printing:
        return Printing(
            debuginfo=self.mlir_print_debuginfo,
            pretty_debuginfo=self.mlir_pretty_debuginfo,
            generic=self.mlir_print_op_generic,
            local_scope=self.mlir_print_local_scope,
            name_loc_as_prefix=self.mlir_use_nameloc_as_prefix,
            skip_regions=self.mlir_print_skip_regions,
            elide_elements=self.mlir_elide_elementsattrs_if_larger,
            elide_resources=self.mlir_elide_resource_strings_if_larger,
        )


class DumpFlags(PrintingFlags):
    """IR between passes"""

    print_before = values(
        "PASS,...", "Print IR before these passes.", word, "dump-before mlir-print-ir-before"
    )
    print_after = values(
        "PASS,...", "Print IR after these passes.", word, "dump-after mlir-print-ir-after"
    )
    print_before_all = switch(
        "Print IR before every pass.", also="dump-before-all mlir-print-ir-before-all"
    )
    print_after_all = switch(
        "Print IR after every pass.", also="dump-after-all mlir-print-ir-after-all"
    )
    print_changed = choice(
        "quiet|diff|diff-quiet|cdiff|cdiff-quiet",
        "Print the input, then the IR or a diff after each pass that changes it.",
        bare="verbose",
    )
    mlir_print_ir_after_change = switch("Print IR after a pass only if it changed.")
    mlir_print_ir_after_failure = switch("Print IR after any pass that fails, and after no other.")
    print_pass_numbers = switch("Print the number of each execution of a pass.")
    print_before_pass_number = values("N,...", "Print IR before these executions.", integer(1))
    print_after_pass_number = values("N,...", "Print IR after these executions.", integer(1))
    filter_print_funcs = values("NAME,...", "Print only for these functions.", word)
    filter_passes = values("PASS,...", "Print only for these passes.", word)
    print_module_scope = switch(
        "Print the whole module for a nested pass.", also="mlir-print-ir-module-scope"
    )
    ir_dump_directory = value(
        "DIR", "Print to files in DIR. Alone, it writes the input and every change.", word
    )
    ir_dump_format = value("FORMAT", "The format of dumps: mlir, bytecode, script, dot.", word)
    mlir_print_ir_tree_dir = value("DIR", "Print to files in MLIR's tree of folders.", word)

    def selection(self) -> dict[str, Any]:
        """The keywords, for any printer, that were given."""
        chosen = {
            "before": self.print_before_all or self.print_before,
            "after": self.print_after_all or self.print_after,
            "before_numbers": self.print_before_pass_number,
            "after_numbers": self.print_after_pass_number,
            "changed": self.print_changed == "verbose" or self.print_changed or False,
            "only_changed": self.mlir_print_ir_after_change,
            "only_failed": self.mlir_print_ir_after_failure,
        }
        manner = {
            "functions": [name.removeprefix("@") for name in self.filter_print_funcs],
            "passes": self.filter_passes,
            "module_scope": self.print_module_scope,
            "format": self.ir_dump_format or "mlir",
            "printing": self.printing,
        }
        known_passes([*self.print_before, *self.print_after, *self.filter_passes])
        wanted = any(chosen.values()) or self.ir_dump_directory or self.mlir_print_ir_tree_dir
        return chosen | manner if wanted else {}

    def printers(self) -> list[Instrument]:
        made: list[Instrument] = [optpy.PassNumbers()] if self.print_pass_numbers else []
        selection = self.selection()
        if self.ir_dump_directory:
            made.append(optpy.DumpDirectory(self.ir_dump_directory, **selection))
        if self.mlir_print_ir_tree_dir:
            made.append(optpy.DumpTree(self.mlir_print_ir_tree_dir, **selection))
        if selection and not (self.ir_dump_directory or self.mlir_print_ir_tree_dir):
            made.append(optpy.PrintIR(**selection))
        return made


class StageFlags(Flags):
    """Stages of a full compile"""

    dump_graph_DAG = value("FILE", "Draw the graph that IRGen is given, as DOT.", new_file)
    dump_ir = switch("Print the low instructions that code is generated from.")
    dump_llvm_ir = switch("Print LLVM IR before and after LLVM's optimiser.")
    dump_llvm_asm = switch("Print the machine code.")
    dump_llvm_passes = switch("Add to the dump directory a file before each LLVM codegen pass.")

    stage_dumps: "optpy.DumpStages | None" = None

    @property
    def dumps_stages(self) -> bool:
        shown = (self.dump_graph_DAG, self.dump_ir, self.dump_llvm_ir, self.dump_llvm_asm)
        return any(shown) or self.dump_llvm_passes

    def stage_dumper(self, printers: list[Instrument]) -> Instrument | None:
        if self.dumps_stages:
            directory = next((p for p in printers if isinstance(p, optpy.DumpDirectory)), None)
            if self.dump_llvm_passes and not directory:
                raise Error("--dump-llvm-passes writes files: it needs -ir-dump-directory=DIR")
            self.stage_dumps = optpy.DumpStages(
                self.dump_graph_DAG,
                self.dump_ir,
                self.dump_llvm_ir,
                self.dump_llvm_asm,
                directory if self.dump_llvm_passes else None,
            )
        return self.stage_dumps


class WatchFlags(DumpFlags, StageFlags, PluginFlags):
    """Finding a faulty or slow pass"""

    opt_bisect_limit = value("N", "Skip optional passes after execution N.", integer(-1))
    opt_disable = values("PASS,...", "Skip these passes.", word)
    mlir_pass_pipeline_crash_reproducer = value(
        "FILE", "If a pass fails or crashes, write the input and the pipeline to FILE.", word
    )
    mlir_pass_pipeline_local_reproducer = switch("Put only the failing pass in the reproducer.")
    report = value("FILE", "Write the whole run as one HTML page.", new_file)
    debug_rewrites = switch("Print each application of a Python rule.")
    pdb = switch("Open the Python debugger in a failing pass.")
    print_memory_plan = switch("Print a model's arena beside its peak of live bytes.")
    mlir_timing = switch("Report the time of each pass.")
    mlir_timing_display = choice("tree|list", "The layout of that report.")
    mlir_output_format = choice("text|json", "The format of that report.")
    mlir_pass_statistics = switch("Report the counters of Python passes and the hits of rules.")
    mlir_pass_statistics_display = choice("pipeline|list", "The layout of that report.")

    _timing: "Timing | None" = None

    @contextmanager
    def watching(self, *more: Instrument) -> Iterator[list[Instrument]]:
        """The instruments that the flags ask for. Reports are printed when the block ends.

        Each of `more` sees a pass's result after it has been dumped.
        """
        self._timing = timing = optpy.Timing() if self.mlir_timing else None
        statistics = optpy.Statistics() if self.mlir_pass_statistics else None
        made = [
            optpy.PostMortem() if self.pdb else None,
            timing,
            statistics,
            *more,
            None if self.opt_bisect_limit is None else optpy.BisectLimit(self.opt_bisect_limit),
            optpy.Disable(self.opt_disable) if self.opt_disable else None,
            *(printers := self.printers()),
            self.stage_dumper(printers),
            self._reproducer(),
            optpy.PrintMemoryPlan() if self.print_memory_plan else None,
            optpy.RewriteLog() if self.debug_rewrites else None,
            Progress() if sys.stderr.isatty() and not self.debug_rewrites else None,
            CrashNotes(self.reading_flags()),
        ]
        with optpy.reporting(self.report) if self.report else nullcontext() as report:
            # Last but for the crash notes, so that it sees a result before any check rejects it.
            made.insert(-1, report)
            yield [instrument for instrument in made if instrument]
        if statistics:
            sys.stderr.write(statistics.report(self.mlir_pass_statistics_display == "list"))
        if timing:
            as_list, as_json = self.mlir_timing_display == "list", self.mlir_output_format == "json"
            sys.stderr.write(timing.report(as_list, as_json))

    def phase(self, name: str) -> AbstractContextManager[None]:
        """Within `watching`, gives work other than passes a row in the timing report."""
        return self._timing.phase(name) if self._timing else nullcontext()

    def _reproducer(self) -> Instrument | None:
        path, local = (
            self.mlir_pass_pipeline_crash_reproducer,
            self.mlir_pass_pipeline_local_reproducer,
        )
        if local and not path:
            raise Error("a local reproducer needs --mlir-pass-pipeline-crash-reproducer=FILE")
        return optpy.Reproducer(path, local) if path else None
