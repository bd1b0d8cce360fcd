"""The compiler: passes and the pipelines that order them."""

from optpy.registry import PASSES

PASSES.defer("optpy.passes.lower", "graph-lower", "graph-lower-nodes")
