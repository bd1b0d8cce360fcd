"""Transposes that swap the innermost axis, a square of vectors at a time."""

from optpy import Value
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.passes.arithmetic import ceil_div, round_up
from optpy.passes.codegen.generic.sweeps import copy as copy_elements
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import Buffer, as_written, row_major_strides, smallest
from optpy.passes.loops.views import merged, merged_axes, permuted
from optpy.passes.target import Target
from optpy.passes.tune.copying import copy
from optpy.passes.tune.packing import tunable
from optpy.passes.tune.targeted import TargetedPass
from optpy.passes.tune.tile import Split

# The side of a task's block. Both its source and its target fit the first-level cache.
BLOCK = 64


class TileTransposes(TargetedPass, name="graph-tile-transposes"):
    """Turns a transpose into `tiled_transpose`, if both innermost axes can fill a vector."""

    roots = (graph.Transpose,)

    def rewrite(self, op: graph.Transpose, target: Target) -> Value | None:
        if not tunable(op):
            return None
        strides = row_major_strides(shape_of(op.input))
        axes = merged_axes(shape_of(op.result), [strides[i] for i in op.perm])
        *outer, (columns, _) = axes or [(1, 1)]
        rows = next((size for size, stride in outer if stride == 1), 0)
        # With more rows than a cache set has ways, a square could evict its own lines.
        lanes = min(target.lanes, 8)
        return (
            graph.tiled_transpose(op.input, op.perm, lanes) if min(rows, columns) >= lanes else None
        )


@kernel
@as_written()
def tiled_transpose(op: graph.TiledTranspose, k: Kernel, input: Buffer, out: Buffer) -> None:
    out, input = merged(out, permuted(input, op.perm))
    if 1 not in input.strides[:-1]:
        copy_elements(k, out, input)
        return
    rows, last = input.strides.index(1), len(out.shape) - 1
    order = [*(axis for axis in range(last) if axis != rows), rows, last]
    out, input = permuted(out, order), permuted(input, order)
    *batch, height, width = out.shape
    block = [min(round_up(Split(n, BLOCK).size, op.lanes), n) for n in (height, width)]
    k.work += 4 * out.size

    for *outer, i, j in k.parallel_grid(*batch, *map(ceil_div, (height, width), block)):
        # The last block of each axis overlaps the one before it.
        corner = smallest(i * block[0], height - block[0]), smallest(j * block[1], width - block[1])
        source, target = (x.at(*outer, *corner).view(block, x.strides[-2:]) for x in (input, out))
        copy(source, target, op.lanes)
