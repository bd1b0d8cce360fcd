"""The element-wise primitives, alone or fused."""

from typing import Any

from optpy.dialects import graph
from optpy.passes.codegen.elementwise import SCALARS, emit
from optpy.passes.codegen.generic.sweeps import map_elements
from optpy.passes.codegen.kernel import Kernel, kernel
from optpy.passes.loops import Buffer


@kernel
def elementwise(op: graph.Elementwise, k: Kernel, *buffers: Buffer) -> Any:
    *inputs, out = buffers
    scalar = next((SCALARS[base] for base in type(op).__mro__ if base in SCALARS), None)
    return NotImplemented if scalar is None else map_elements(k, out, inputs, scalar, cost=2)


@kernel
def cast(op: graph.Cast, k: Kernel, input: Buffer, out: Buffer) -> None:
    map_elements(k, out, [input], lambda x: SCALARS[graph.Cast](x, out.dtype))


@kernel
def fused(op: graph.Fused, k: Kernel, inputs: list[Buffer], out: Buffer) -> None:
    expression = op.expression
    map_elements(k, out, inputs, lambda *xs: emit(expression, xs), cost=len(expression.steps))
