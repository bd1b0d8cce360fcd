"""The order of the tuning passes."""

from collections.abc import Sequence

from optpy import Error, NamedPipeline
from optpy.passes.tune import (
    convolutions,
    fusion,
    layout,
    matmuls,
    pools,
    rows,
    strided,
    transposes,
    winograd,
)

__all__ = [
    "GraphTune",
    "convolutions",
    "fusion",
    "layout",
    "matmuls",
    "pools",
    "rows",
    "strided",
    "transposes",
    "winograd",
]

STEPS = (
    "graph-simplify-pools",
    # The special forms of convolution choose first, and packing takes what they leave.
    "graph-depthwise",
    "graph-space-to-depth",
    "graph-winograd",
    "graph-pack-convs",
    # What attention leaves to its lowering becomes softmax and products.
    "graph-fuse-attention",
    "graph-fuse-rows",
    "graph-pack-matmuls",
    "graph-tile-matmuls",
    "graph-fast-gelu",
    # Each convolution is now between two transposes, which meet and cancel.
    "graph-sink-transposes",
    # Convolutions of one tensor each made their own transpose and padding of it.
    "cse",
    # Whole chains become epilogues, and they can reach their producers only now.
    "graph-fuse-elementwise",
    "graph-fuse-epilogues",
    # After the epilogues, which stand between the two.
    "graph-fuse-depthwise",
    # Last, when no transpose can cancel any more.
    "graph-tile-transposes",
)


class GraphTune(NamedPipeline, name="graph-tune"):
    """Rewrites f32 convolutions, pools and matrix products into nodes with fast kernels.

    `cpu` names the target, and `skip` lists passes to leave out. Skipping `graph-winograd` leaves
    every convolution direct, so it also skips `graph-space-to-depth`.
    """

    cpu: str = "host"
    skip: Sequence[str] = ()

    def passes(self) -> Sequence[str]:
        if unknown := [name for name in self.skip if name not in STEPS]:
            raise Error(f"graph-tune has no pass '{unknown[0]}'; it has {', '.join(STEPS)}")
        skipped = {*self.skip, *(["graph-space-to-depth"] if "graph-winograd" in self.skip else [])}
        steps = ",".join(step for step in STEPS if step not in skipped)
        target = [] if self.cpu == "host" else [f"graph-set-target{{cpu={self.cpu}}}"]
        return [*target, f"func.func({steps})"]
