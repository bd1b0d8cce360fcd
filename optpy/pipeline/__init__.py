"""Pipelines: their text, the runner, and the interface through which instruments watch it."""

from collections.abc import Iterable

from optpy.bindings import ir
from optpy.errors import Error
from optpy.module import Module
from optpy.pipeline import tree
from optpy.pipeline.instrument import Execution, Instrument, Run
from optpy.pipeline.runner import PassFailure, Runner
from optpy.pipeline.text import parse
from optpy.pipeline.tree import ANY, MODULE, Nest, Step

__all__ = ["Execution", "Instrument", "Nest", "PassFailure", "Pipeline", "Run", "Step"]


class Pipeline:
    """Python and native passes, in MLIR's syntax: `builtin.module(func.func(cse),symbol-dce)`.

    Text that is not wrapped in `builtin.module(...)` or `any(...)` is a list of passes for a
    module, each nested on the op that it needs. A pipeline holds no state: it can be run many
    times, and from several threads at once on modules that each have their own context.
    """

    def __init__(self, text: str, anchor: str = MODULE) -> None:
        if not isinstance(text, str):
            raise Error(f"a pipeline is text, such as 'cse,my-pass', not a {type(text).__name__}")
        elements = parse(text)
        if len(elements) == 1 and elements[0].name in (anchor, ANY):
            wrapper = elements[0]
            if wrapper.children is not None:
                tree.check_anchor(wrapper)
                self.root = tree.build(wrapper.children, wrapper.name, implicit=False)
                return
        self.root = tree.build(elements, anchor, implicit=True)

    def __str__(self) -> str:
        """Text that parses back to the same passes, with named pipelines expanded."""
        return str(self.root)

    def __repr__(self) -> str:
        return f"Pipeline({str(self)!r})"

    def run(
        self,
        module: Module | ir.Module | ir.OpView,
        instruments: Iterable[Instrument] = (),
        verify_each: bool = True,
    ) -> None:
        """Transforms `module` in place. A pass that fails raises a `PassFailure`."""
        if not isinstance(module, Module | ir.Module | ir.OpView | ir.Operation):
            wanted = "a pipeline runs on a module, from optpy.load or optpy.parse"
            raise Error(f"{wanted}, not on a {type(module).__name__}")
        module = module if isinstance(module, Module) else Module(module)
        anchor, top = self.root.anchor, module.operation
        if anchor not in (ANY, top.name):
            error = PassFailure(f"can't run '{anchor}' pass manager on '{top.name}' op", at=top)
            raise error.note(f"nest it: {top.name}({self})") if top.name == MODULE else error
        Runner(Run(self.root, module, verify_each), list(instruments)).run()
