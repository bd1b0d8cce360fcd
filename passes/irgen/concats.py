"""Keeps the kernels of concatenations small."""

from optpy import RewritePass, Rule, Value, rule
from optpy.dialects import graph

# A kernel has a loop for each input, and LLVM's time grows faster than a kernel's length.
_MOST_INPUTS = 32


@rule
def split_concat(concat: graph.Concat) -> Value | None:
    """concat(a, b, c, d, ...) = concat(concat(a, b), concat(c, d), ...)"""
    inputs, axis = concat.inputs, concat.axis
    if len(inputs) <= _MOST_INPUTS:
        return None
    groups = (inputs[start : start + _MOST_INPUTS] for start in range(0, len(inputs), _MOST_INPUTS))
    return graph.concat([graph.concat(g, axis) if len(g) > 1 else g[0] for g in groups], axis)


class SplitConcats(RewritePass, name="graph-split-concats", anchor="func.func"):
    """Turns a concatenation of very many tensors into a tree, whose nodes can share kernels."""

    def rules(self) -> list[Rule]:
        return [split_concat]
