"""Shows the stages of a compilation, as Glow's `-dump-*` flags do, and LLVM's own passes."""

import os
import sys
from collections.abc import Sequence
from typing import TextIO

from optpy import DumpDirectory, Error, Execution, Instrument, Module, Printing, Run, emit
from optpy.instruments.printing import banner, without_bulk
from optpy.mlir_formats import Text
from optpy.passes.codegen.generate import Kernels
from optpy.passes.irgen import IRGen
from optpy.passes.pipelines import Level, level_of, lower
from optpy.translate.llvm import machine


class DumpStages(Instrument):
    """Shows each stage that is asked for, as a compilation passes it.

    `graph` names a DOT file for the graph that IRGen is given. `low` prints the instructions that
    code is generated from, `llvm_ir` the IR before and after LLVM's optimiser, and `asm` the
    machine code, all to `stream`, by default stderr. `llvm_passes` is the dump directory that gets
    a file before each pass of LLVM's code generator; give it to the pipeline too.
    """

    def __init__(
        self,
        graph: str | os.PathLike[str] | None = None,
        low: bool = False,
        llvm_ir: bool = False,
        asm: bool = False,
        llvm_passes: DumpDirectory | None = None,
        stream: TextIO | None = None,
    ) -> None:
        self._graph, self._llvm_ir, self._asm = graph, llvm_ir, asm
        self._llvm_passes, self._stream = llvm_passes, stream
        wanted = {Level.GRAPH: graph, Level.LOW: low, Level.LLVM: llvm_ir or asm or llvm_passes}
        self._wanted = {level for level, is_wanted in wanted.items() if is_wanted}
        self._pending: set[Level] = set()
        self._context: object = None

    def complete(self, module: Module, instruments: Sequence[Instrument]) -> None:
        """Compiles a copy of `module` through the stages that its pipeline has stopped short of."""
        if self._context is not module.context or self._pending:
            last = max(self._pending or self._wanted)
            lower(module.clone(), Level(min(last + 1, Level.LLVM)), instruments=instruments)

    def start(self, run: Run) -> None:
        if self._context is not run.module.context:
            self._context, self._pending = run.module.context, set(self._wanted)
        level = level_of(run.module)
        if level > Level.LOW and Level.LOW in self._pending:
            at = run.module.source and run.module.source.name
            raise Error("there are no low instructions to dump: this IR is past that level", at=at)
        if level > Level.GRAPH:
            self._show(Level.GRAPH, run.module)  # any IR can be drawn

    def before(self, execution: Execution) -> None:
        if IRGen.name in execution.step.stages or execution.step.name.startswith(IRGen.name):
            self._show(Level.GRAPH, execution.run.module)
        elif execution.step.name == Kernels.name:
            self._show(Level.LOW, execution.run.module)

    def finish(self, run: Run, error: BaseException | None) -> None:
        if error is None and level_of(run.module) == Level.LLVM:
            self._show(Level.LLVM, run.module)

    def _show(self, level: Level, module: Module) -> None:
        if level not in self._pending:
            return
        self._pending.remove(level)
        if level == Level.GRAPH and self._graph:
            module.save(self._graph, "dot")
        elif level == Level.LOW:
            text = Text().render(module.operation, without_bulk(Printing())).decode()
            self._print(banner("Of Low Instructions"), text)
        else:
            self._show_llvm(module)

    def _show_llvm(self, module: Module) -> None:
        if self._llvm_ir:
            self._print("; *** LLVM IR before the optimiser ***\n", machine.llvm_ir(module))
            self._print(
                "; *** LLVM IR after the optimiser ***\n", machine.optimized_llvm_ir(module)
            )
        if self._asm:
            self._print("# *** Assembly ***\n", str(emit(module, "asm")))
        if directory := self._llvm_passes:
            inputs = machine.pass_inputs(module, sorted(directory.functions))
            for count, (name, is_machine_ir, text) in enumerate(inputs, 1):
                directory.add_later_dump(
                    count, f"llvm-{name}", "mir" if is_machine_ir else "ll", text
                )

    def _print(self, heading: str, text: str) -> None:
        print(heading + text, file=self._stream or sys.stderr, flush=True)
