"""The least that a script on the bindings can do: parse, run a pipeline, print."""

import sys

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

source, pipeline, target = sys.argv[1:]
with ir.Context(load_on_create_dialects=[]), open(target, "wb") as output:
    module = ir.Module.parseFile(source)
    PassManager.parse(pipeline).run(module.operation)
    module.operation.print(file=output, binary=True)
