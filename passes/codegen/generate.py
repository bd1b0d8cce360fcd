"""The `codegen` stage: low functions become loops on memrefs."""

from collections.abc import Sequence
from importlib.resources import files

from optpy import Error, Module, NamedPipeline, Pass, walk
from optpy.bindings import ir
from optpy.dialects import low
from optpy.passes.codegen.entry import EntryBuilder
from optpy.passes.codegen.interface import MODEL_INTERFACE, SKIP_OPTIMIZER, TARGET, recorded_cpu
from optpy.passes.codegen.kernel import CLAIM_TASK
from optpy.passes.codegen.library import KernelLibrary
from optpy.passes.entry import is_function
from optpy.passes.irgen.instructions import is_graph
from optpy.passes.target import Target, find_target


class Kernels(Pass, name="codegen-kernels", required=True):
    """Gives each distinct instruction a kernel, and turns each low function into calls of them.

    `cpu` is the target, which the module records. By default it is the one that the module has
    recorded already, or else the host.

    LLVM's optimiser takes as long as its code generator, and gains about 1% in a tuned kernel.
    Unless `always-optimize` is set, a large model of almost nothing else is marked to skip it.
    """

    cpu: str | None = None
    always_optimize: bool = False

    def run(self, op: ir.OpView) -> bool:
        body = op.regions[0].blocks[0]
        if graph := next(filter(is_graph, body), None):
            raise Error("this function is still a graph: run 'irgen' before 'codegen'", at=graph)
        functions = list(filter(low.is_low, body))
        if not functions:
            return False
        cpu = self.cpu or recorded_cpu(op)
        target = find_target(cpu)
        library = KernelLibrary(body, target)
        needs_optimizer = self.always_optimize or len(functions) < len(body.operations)
        for function in functions:
            builder = EntryBuilder(function, library)
            needs_optimizer = needs_optimizer or builder.repays_optimizer(target.lanes)
            builder.build()
        if not needs_optimizer:
            op.attributes[SKIP_OPTIMIZER] = ir.UnitAttr.get()
        if CLAIM_TASK not in ir.SymbolTable(op):
            _add_team_function(body)
        op.attributes[TARGET] = ir.StringAttr.get(target.cpu)
        if cpu != "host":
            _pin_instruction_set(body, target)
        self.statistics["kernels"] += len(library)
        return True


def _add_team_function(body: ir.Block) -> None:
    team = ir.Module.parse((files(__package__) / "team.mlir").read_text())
    function = team.body.operations[0]
    # Its places in a file of ours would be taken for places in the user's.
    for op in walk(function):
        op.location = ir.Location.unknown()
    for block in function.regions[0]:
        for argument in block.arguments:
            argument.set_location(ir.Location.unknown())
    body.append(function)


def _pin_instruction_set(body: ir.Block, target: Target) -> None:
    """Without these attributes, LLVM uses all that the machine it runs on has."""
    settings = {
        "target-cpu": target.cpu,
        "target-features": ",".join(f"+{feature}" for feature in target.features),
    }
    pairs = [ir.ArrayAttr.get(list(map(ir.StringAttr.get, pair))) for pair in settings.items()]
    for function in filter(is_function, body):
        if not (is_graph(function) or low.is_low(function)):
            key = "passthrough" if function.operation.name == "llvm.func" else "llvm.passthrough"
            others = [
                entry
                for entry in function.attributes.get(key) or []
                if not (isinstance(entry, ir.ArrayAttr) and entry[0].value in settings)
            ]
            function.attributes[key] = ir.ArrayAttr.get(others + pairs)


def set_target(module: Module, cpu: str) -> None:
    """Makes `cpu` the target of the stages that `module` has yet to pass."""
    target, recorded = find_target(cpu), recorded_cpu(module.operation)
    if not any(MODEL_INTERFACE in op.attributes for op in module.body):
        module.operation.attributes[TARGET] = ir.StringAttr.get(cpu, module.context)
    elif target.cpu != find_target(recorded).cpu:
        advice = "start from the model, or from IR before 'codegen'"
        at = module.source and module.source.name
        raise Error(f"this code was generated for '{recorded}', not '{cpu}': {advice}", at=at)
    if cpu != "host":
        with module.context:
            _pin_instruction_set(module.body, target)


class Codegen(NamedPipeline, name="codegen"):
    """Turns low instructions into `scf`, `vector` and `memref` code for `cpu`."""

    cpu: str | None = None

    def passes(self) -> Sequence[str]:
        # The kernels are built clean, so there is nothing to tidy up.
        return [f"codegen-kernels{{cpu={self.cpu}}}" if self.cpu else "codegen-kernels"]
