"""IRGen: from a graph of values to a list of instructions on buffers."""

from collections.abc import Sequence

from optpy.pass_types import NamedPipeline
from optpy.passes.irgen import concats, fusion, instructions, schedule  # noqa: F401  (passes)

# There is no call instruction: one arena serves a whole function.
INLINE = "inline{default-pipeline=}"


class IRGen(NamedPipeline, name="irgen"):
    """Turns graph functions into low instructions."""

    def passes(self) -> Sequence[str]:
        steps = [
            # Only primitives have kernels. After `graph-lower` this finds nothing.
            "graph-lower-nodes",
            "graph-split-concats",
            # Fused values need no buffers, which changes what the best order is.
            "graph-fuse-elementwise",
            # Pure nodes can be reordered freely. Instructions cannot.
            "graph-schedule",
            "irgen-instructions",
        ]
        return [INLINE, f"func.func({', '.join(steps)})"]
