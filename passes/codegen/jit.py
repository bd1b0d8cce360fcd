"""How LLVM's JIT is set up. What runs and what is written out both come from here."""

from typing import Any

from optpy.bindings import ir, submodule
from optpy.errors import Error
from optpy.module import Module
from optpy.passes.codegen.interface import SKIP_OPTIMIZER


def execution_engine(module: Module) -> Any:
    """The bindings' engine for a copy of `module`. It generates code at the first lookup."""
    with module.context, module.context.reporting():
        copy = ir.Module.create(module.operation.location)
        for op in module.body:
            op.clone(ip=ir.InsertionPoint(copy.body))
        # This sets the level of the optimiser alone: the code generator always works at level 2.
        level = 0 if SKIP_OPTIMIZER in module.operation.attributes else 2
        try:
            return submodule("execution_engine").ExecutionEngine(
                copy, opt_level=level, enable_pic=True
            )
        except RuntimeError:
            at = module.source and module.source.name
            raise Error("LLVM cannot compile this module", at=at) from None


def external_functions(module: Module) -> list[str]:
    """The names of those that the module declares but does not define."""
    return [
        op.attributes["sym_name"].value
        for op in module.body
        if op.operation.name == "llvm.func" and not op.regions[0].blocks
    ]
