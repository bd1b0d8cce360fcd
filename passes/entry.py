"""Finds the function to run."""

from optpy.bindings import ir
from optpy.errors import Error, suggestion
from optpy.module import Module


def is_function(op: ir.OpView) -> bool:
    """Whether `op` is a function with a body."""
    return op.operation.name in ("func.func", "llvm.func") and bool(op.regions[0].blocks)


def is_public(function: ir.OpView) -> bool:
    return getattr(function.attributes.get("sym_visibility"), "value", "public") == "public"


def functions_of(module: Module) -> dict[str, ir.OpView]:
    """The functions that have a body, by name."""
    return {op.attributes["sym_name"].value: op for op in module.body if is_function(op)}


def find_entry(module: Module, name: str | None = None, option: str = "--entry") -> ir.OpView:
    """The function called `name`. By default that is `main`, or the only public one."""
    functions = functions_of(module)
    public = [key for key, function in functions.items() if is_public(function)]
    at = module.source and module.source.name
    if name is None:
        choices = ["main"] if "main" in functions else public or list(functions)
        if not choices:
            raise Error("there is no function to run", at=at)
        if len(choices) > 1:
            listed = ", ".join(choices[:10]) + (", ..." if len(choices) > 10 else "")
            raise Error(f"there is no 'main': choose one of {listed} with {option}", at=at)
        name = choices[0]
    if name not in functions:
        raise Error(f"there is no function '{name}'{suggestion(name, public)}", at=at)
    return functions[name]
