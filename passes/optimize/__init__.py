"""Simplifies the graph, knowing no target."""

from collections.abc import Sequence

from optpy import NamedPipeline
from optpy.passes.optimize import folding, weights  # noqa: F401


class GraphOptimize(NamedPipeline, name="graph-optimize"):
    """Gives a simpler graph with the same results."""

    recognize: bool = True

    def passes(self) -> Sequence[str]:
        return ["func.func(graph-remove-dead-code,graph-fold-constants,graph-fold-batchnorm,cse)"]
