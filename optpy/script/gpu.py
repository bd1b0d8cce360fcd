"""What the printer and the reader share about MLIR's `gpu` dialect."""

from optpy.generic import text
from optpy.generic.tree import Signature
from optpy.script.short_forms import Call, Parts, ShortForm

AXES = "xyz"
# The first arguments of a launch's body, in order.
LAUNCH_IDS = [
    f"{kind}.{axis}" for kind in ("blockIdx", "threadIdx", "gridDim", "blockDim") for axis in AXES
]
# A launch with grid and block sizes, and none of its optional operands.
LAUNCH_SEGMENTS = "array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0>"
BINDINGS = {
    f"{kind}Idx.{axis}": f"#gpu.{kind}<{axis}>" for kind in ("block", "thread") for axis in AXES
}


class Dimension(ShortForm, ops=["gpu.block_id", "gpu.thread_id", "gpu.grid_dim", "gpu.block_dim"]):
    """`gpu.thread_id(dimension="x")`"""

    def shorten(self, op: Signature) -> Call:
        axis = op.properties.get("dimension", "").removeprefix("#gpu<dim ").removesuffix(">")
        return Call([], op.properties | {"dimension": text.quote(axis)}, op.attributes)

    def expand(self, call: Call) -> Parts:
        axis = call.keywords.get("dimension", "").strip('"')
        if axis not in tuple(AXES) or call.arguments or call.targets:
            raise ValueError('takes dimension="x", "y" or "z", and no operands')
        return Parts([], call.keywords | {"dimension": f"#gpu<dim {axis}>"}, call.attributes)
