"""The primitives that rearrange elements. Each is a copy between strided views."""

from optpy.dialects import graph, low
from optpy.passes.codegen.generic.sweeps import copy
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import Buffer
from optpy.passes.loops.views import part, part_of_axis, permuted


@kernel
def reshape(op: graph.Reshape, k: Kernel, input: Buffer, out: Buffer) -> None:
    copy(k, out.flat(), input.flat())


@kernel
def broadcast(op: graph.Broadcast | low.Identity, k: Kernel, input: Buffer, out: Buffer) -> None:
    copy(k, out, input)


@kernel
def transpose(op: graph.Transpose, k: Kernel, input: Buffer, out: Buffer) -> None:
    copy(k, out, permuted(input, op.perm))


@kernel
def strided_slice(op: graph.Slice, k: Kernel, input: Buffer, out: Buffer) -> None:
    copy(k, out, part(input, op.ranges()))


@kernel
def concat(op: graph.Concat, k: Kernel, inputs: list[Buffer], out: Buffer) -> None:
    start = 0
    for input in inputs:
        end = start + input.shape[op.axis]
        copy(k, part_of_axis(out, op.axis, range(start, end)), input)
        start = end


@kernel
def pad(op: graph.Pad, k: Kernel, input: Buffer, fill: Buffer, out: Buffer) -> None:
    """Fills the two borders of each axis in turn, and copies into what is left."""
    for axis, (start, size) in enumerate(zip(op.low, input.shape, strict=True)):
        copy(k, part_of_axis(out, axis, range(start)), fill)
        copy(k, part_of_axis(out, axis, range(start + size, out.shape[axis])), fill)
        out = part_of_axis(out, axis, range(start, start + size))
    copy(k, out, input)
