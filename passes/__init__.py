"""The compiler: passes and the pipelines that order them."""

from optpy.registry import PASSES

PASSES.defer("optpy.passes.lower", "graph-lower", "graph-lower-nodes")
PASSES.defer(
    "optpy.passes.tune.pipeline",
    *("graph-tune", "graph-set-target", "graph-depthwise", "graph-space-to-depth"),
    *("graph-winograd", "graph-pack-*", "graph-fast-gelu", "graph-sink-transposes"),
    *("graph-fuse-epilogues", "graph-fuse-depthwise"),
)
PASSES.defer(
    "optpy.passes.optimize",
    *("graph-optimize", "graph-remove-dead-code", "graph-fold-constants", "graph-fold-batchnorm"),
    *("graph-fold-pads", "graph-simplify-*", "graph-recognize-*", "graph-sink-layout"),
    *("graph-pool-before-relu", "graph-merge-matmuls"),
)
PASSES.defer(
    "optpy.passes.irgen", "irgen", "irgen-instructions", "graph-fuse-elementwise", "graph-schedule"
)
PASSES.defer("optpy.passes.low", "low-*")
PASSES.defer("optpy.passes.codegen.generate", "codegen", "codegen-kernels")
PASSES.defer("optpy.passes.codegen.llvm", "to-llvm", "codegen-to-branches", "codegen-to-llvm")
PASSES.defer("optpy.passes.pipelines", "compile")
