"""The compiler: passes and the pipelines that order them."""

from optpy.registry import PASSES

# Modules whose patterns match are imported in this order, until one defines the name.
PASSES.defer("optpy.passes.lower", "graph-lower*")
PASSES.defer("optpy.passes.optimize", "graph-*")
PASSES.defer("optpy.passes.irgen", "irgen*", "graph-*")
PASSES.defer("optpy.passes.tune.pipeline", "graph-*")
PASSES.defer("optpy.passes.low", "low-*")
PASSES.defer("optpy.passes.codegen.generate", "codegen*")
PASSES.defer("optpy.passes.codegen.llvm", "to-llvm", "codegen-*")
PASSES.defer("optpy.passes.pipelines", "compile")
