"""The whole compiler, and the levels that a module passes through."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from optpy import Module, NamedPipeline, Pipeline
from optpy.dialects.low import is_low
from optpy.passes.codegen.generate import set_target
from optpy.passes.irgen import INLINE
from optpy.passes.irgen.instructions import is_graph
from optpy.passes.tune import KEEP
from optpy.pipeline import Instrument


class Level(IntEnum):
    GRAPH = 0
    LOW = 1
    LOOPS = 2  # upstream dialects
    LLVM = 3


def level_of(module: Module) -> Level:
    """The level of the least lowered function."""
    ops = list(module.body)
    if any(map(is_graph, ops)):
        return Level.GRAPH
    if any(map(is_low, ops)):
        return Level.LOW
    return Level.LLVM if all(op.operation.name.startswith("llvm.") for op in ops) else Level.LOOPS


def stages(start: Level, end: Level, cpu: str | None = None, tune: bool = True) -> list[str]:
    """The pipelines that lead from one level to another. Each leaves other levels' code alone."""
    target = f"{{cpu={cpu}}}" if cpu else ""
    steps: list[str] = []
    if start == Level.GRAPH < end:
        steps += [
            # No rule looks through a call.
            INLINE,
            # High-level nodes are easier to fold together than their primitives.
            "graph-optimize",
            f"graph-lower{{keep={','.join(KEEP)}}}" if tune and KEEP else "graph-lower",
            # Lowering leaves constant arithmetic, transposes and reshapes.
            "graph-optimize{recognize=false}",
            *([f"graph-tune{target}"] if tune else []),
            "irgen",
        ]
    if start <= Level.LOW <= end:
        steps += ["low-optimize"]
    if start <= Level.LOW < end:
        steps += [f"codegen{target}"]
    return [*steps, "to-llvm"] if end == Level.LLVM else steps


def lower(
    module: Module,
    to: Level = Level.LLVM,
    cpu: str | None = None,
    instruments: Iterable[Instrument] = (),
) -> None:
    """Runs, in place, those stages of `compile` that `module` has yet to pass to reach `to`."""
    instruments = list(instruments)
    module.verify()
    if cpu:
        set_target(module, cpu)
    pipeline = Pipeline(",".join(stages(level_of(module), to)))
    pipeline.run(module, instruments, verify_each=any(each.reads_ir for each in instruments))
    module.verify()


class Compile(NamedPipeline, name="compile"):
    """Takes a module at any level to the `llvm` dialect.

    `cpu` is the target, by default the host. `tune=false` leaves out `graph-tune`.
    """

    cpu: str | None = None
    tune: bool = True

    def passes(self) -> Sequence[str]:
        return stages(Level.GRAPH, Level.LLVM, self.cpu, self.tune)
