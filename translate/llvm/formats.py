"""The `llvm`, `asm` and `bundle` formats. Each compiles a copy of the module as far as it must."""

import json

from optpy import Error, Format, Module, Printing
from optpy.bindings import ir
from optpy.locations import layer_names
from optpy.output import Output
from optpy.passes.codegen.generate import set_target
from optpy.passes.codegen.interface import MODEL_INTERFACE, ModelInterface, recorded_cpu
from optpy.passes.codegen.kernel import STATUS_WORDS, THREAD_WORDS
from optpy.passes.entry import functions_of
from optpy.passes.pipelines import Level, level_of, lower, stages
from optpy.translate.c.header import (
    WEIGHTS_SUFFIX,
    Header,
    Weights,
    check_output_name,
    choose_entry,
    choose_prefix,
    header_suffix,
    open_beside,
    write_lines,
)
from optpy.translate.c.text import function, listed
from optpy.translate.llvm import machine

_BUNDLE_ALIGNMENT = 64


class _Compiled(Format):
    cpu: str | None = None

    def missing_stages(self, module: Module) -> str:
        level = level_of(module)
        return "" if level == Level.LLVM else ",".join(stages(level, Level.LLVM, self.cpu))

    def compiled(self, copy: Module) -> Module:
        if self.cpu:
            set_target(copy, self.cpu)
        lower(copy)
        return copy


class LlvmIr(_Compiled, name="llvm", extension="ll"):
    """LLVM IR as the JIT's optimiser gets it or, if `optimized`, leaves it. `cpu` is the target."""

    optimized: bool = False

    def write(self, module: Module, output: Output, printing: Printing) -> None:
        translate = machine.optimized_llvm_ir if self.optimized else machine.llvm_ir
        output.stream.write(translate(self.compiled(module.clone())).encode())


class Assembly(_Compiled, name="asm", extension="s"):
    """The machine code that the JIT runs, in AT&T syntax. `cpu` is the target."""

    def write(self, module: Module, output: Output, printing: Printing) -> None:
        from optpy.translate.llvm.listing import assembly

        module = self.compiled(module.clone())
        text = assembly(machine.object_code(module), _layers_served(module))
        output.stream.write(text.encode())


def _layers_served(module: Module) -> dict[str, list[str]]:
    """For each kernel, the layers of all its calls. Its own name has only the first."""
    layers: dict[str, dict[str, None]] = {}
    for caller in functions_of(module).values():
        for op in caller.regions[0].blocks[0]:
            if op.name == "llvm.call" and "callee" in op.attributes:
                served = layers.setdefault(op.attributes["callee"].value, {})
                served |= dict.fromkeys(layer_names(op.location))
    return {name: [f"layer {json.dumps(x)}" for x in served] for name, served in layers.items()}


class Bundle(_Compiled, name="bundle", extension="o", binary=True):
    """An object file, with a header and the weights beside it, for a C program to link.

    `cpu` is the target. Public names start with `prefix`, by default the name of the output.
    `entry` is the function to export.
    """

    prefix: str | None = None
    entry: str | None = None

    def write(self, module: Module, output: Output, printing: Printing) -> None:
        if output.path is None:
            raise Error("a bundle is three files: name the object file with -o, as in -o model.o")
        check_output_name(output.path)
        prefix, module = choose_prefix(self.prefix, module, output), module.clone()
        name = choose_entry(module, self.entry, self.name).attributes["sym_name"].value
        main = functions_of(self.compiled(module))[name]
        if MODEL_INTERFACE not in main.attributes:
            message = f"'{name}' is no model: a bundle is made from a graph or low instructions"
            raise Error(message, at=main)
        _export_only(module, main, f"{prefix}_entry")
        model = ModelInterface.of(main)
        weights = Weights(model.weights, model.weights_bytes)
        header = Header(
            prefix,
            model.inputs,
            model.outputs,
            weights,
            model.arena_bytes,
            _BUNDLE_ALIGNMENT,
            model.checks,
        )
        cpu = recorded_cpu(module.operation)
        if not any("passthrough" in f.attributes for f in functions_of(module).values()):
            cpu = f"the CPU that compiled it ({cpu} and more)"
        summary = f"The model '{module.name}', compiled by opt-py for {cpu}."
        weights_file = output.path.with_suffix(WEIGHTS_SUFFIX).name
        output.stream.write(machine.object_code(module))
        interface = header.lines(summary, weights_file, _run_function(header))
        write_lines(open_beside(output, header_suffix(output.path)), interface)
        weights.write(open_beside(output, WEIGHTS_SUFFIX))


def _export_only(module: Module, main: ir.OpView, name: str) -> None:
    """Several bundles can then be linked into one program, which has a `main` of its own."""
    with module.context:
        for other in functions_of(module).values():
            if other != main:
                other.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
        if (namesake := functions_of(module).get(name)) and namesake != main:
            raise Error(f"the name '{name}' is taken: choose another prefix", at=namesake)
        ir.SymbolTable.replace_all_symbol_uses(
            main.attributes["sym_name"].value, name, module.operation
        )
        ir.SymbolTable.set_symbol_name(main, name)


def _run_function(header: Header) -> list[str]:
    """The entry function's own parameters, for a status and for a thread, are no user's concern."""
    entry, parameters = f"{header.prefix}_entry", header.parameters()
    if entry in header.ports:
        raise Error(f"the name '{entry}' is taken by a parameter: choose another prefix")
    arguments = [*header.ports, "weights", "arena", "status", "thread"]
    body = [
        f"int64_t status[{STATUS_WORDS}] = {{0}}, thread[{THREAD_WORDS}] = {{0}};",
        *header.guards(),
        *listed(f"{entry}(", arguments, ");"),
        "return (int)status[0];",
    ]
    return [
        *listed(f"void {entry}(", [*parameters, "int64_t *status", "int64_t *thread"], ");"),
        *function(f"static inline int {header.prefix}_run", parameters, body),
    ]
