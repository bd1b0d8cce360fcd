"""A node with a kernel, and a node that lowers to it. C has other uses for their fields' names."""

from optpy import Value
from optpy.dialects import graph
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import Buffer
from optpy.passes.lower import lowering


class Reverse(graph.Primitive, name="reverse"):
    signed: Value

    def infer(self):
        return self.signed.type


class Mirror(graph.HighLevel, name="mirror"):
    NAN: Value

    def infer(self):
        return self.NAN.type


@kernel
def reverse(op: Reverse, k: Kernel, signed: Buffer, out: Buffer) -> None:
    for (i,) in k.parallel_nest(out.shape):
        out[i] = signed[out.size - 1 - i]


@lowering
def lower_mirror(op: Mirror) -> Value:
    return graph.add(op.NAN, Reverse(op.NAN).result)
