"""Simplifies the graph, knowing no target.

Exact identities hold bit for bit, for NaN, the infinities and both zeros too. The passes that fold
into weights, merge matmuls or recognise layers regroup sums and products, which changes rounding.
"""

from collections.abc import Sequence

from optpy import NamedPipeline
from optpy.passes.optimize import (  # noqa: F401  (they register their passes)
    algebra,
    attention,
    folding,
    layers,
    layout,
    matmuls,
    sinking,
    slices,
    weights,
    windows,
)

PASSES = (
    # Nothing is worth folding for a node that no output needs.
    "graph-remove-dead-code",
    # Every later rule looks for constants, not for expressions that would give one.
    "graph-fold-constants",
    # These three leave one spelling of each thing. Gathers that become slices leave reshapes.
    "graph-simplify-slices",
    "graph-simplify-algebra",
    "graph-simplify-layout",
    # A pattern that names a value twice needs it to be one value.
    "cse",
    # Before anything moves into a pattern or takes its scale. Softmax first, as attention has one.
    "graph-recognize-layers",
    "graph-recognize-attention",
    # Brings layers next to their pads, batch norms and relus.
    "graph-sink-layout",
    # Recognition builds masks, scales and biases, often from constants.
    "graph-fold-constants",
    "graph-fold-pads",
    "graph-pool-before-relu",
    "graph-fold-batchnorm",
    # Last, as its slices would hide the arithmetic after each matmul from the pass above.
    "graph-merge-matmuls",
    # Each layer of a transformer has just built the same mask.
    "cse",
)


class GraphOptimize(NamedPipeline, name="graph-optimize"):
    """Gives a simpler graph with the same results.

    `recognize=false` builds no high-level nodes, which suits a graph that has been lowered.
    """

    recognize: bool = True

    def passes(self) -> Sequence[str]:
        names = (name for name in PASSES if self.recognize or "recognize" not in name)
        return [f"func.func({','.join(names)})"]
