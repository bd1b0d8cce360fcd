"""Control flow that is decided at import: a branch is chosen, and a loop is unrolled."""

from collections.abc import Sequence

import numpy as np

from optpy import Value, require
from optpy.arrays import shape_of
from optpy.translate.onnx.importers import OnnxNode, Operand, importer
from optpy.translate.onnx.operators import common
from optpy.translate.onnx.operators.common import axis_in, rank_of
from optpy.translate.onnx.protos import GraphProto

MAX_ITERATIONS = 10_000


def require_unrollable(count: int) -> None:
    require(count <= MAX_ITERATIONS, f"would be unrolled past the limit of {MAX_ITERATIONS} steps")


@importer("If")
def if_(
    node: OnnxNode, condition: bool, *, then_branch: GraphProto, else_branch: GraphProto
) -> tuple[Operand, ...]:
    return tuple(node.run(then_branch if condition else else_branch, []))


def _collected(
    node: OnnxNode, steps: Sequence[Sequence[Operand]], axes: Sequence[int], flips: Sequence[int]
) -> list[Value]:
    """Stacks what the steps gave for each scan output."""
    require(bool(steps) or not axes, "runs no step, so the shapes of its outputs are unknown")
    outputs = []
    for items, axis, flip in zip(zip(*steps, strict=True), axes, flips, strict=True):
        values = [node.value(item) for item in (items[::-1] if flip else items)]
        outputs.append(common.stacked(values, axis_in(rank_of(values[0]) + 1, axis)))
    return outputs


@importer("Loop")
def loop(
    node: OnnxNode,
    trips: int | None = None,
    condition: bool | None = None,
    *initial: Operand,
    body: GraphProto,
) -> tuple[Operand, ...]:
    state, going = list(initial), condition is not False
    steps: list[list[Operand]] = []
    while going and (trips is None or len(steps) < trips):
        require_unrollable(len(steps) + 1)
        again, *results = node.run(body, [np.array(len(steps), np.int64), np.array(True), *state])
        going = condition is None or bool(node.known(again))
        state = results[: len(state)]
        steps.append(results[len(state) :])
    zeros = [0] * (len(body.output) - 1 - len(state))
    return *state, *_collected(node, steps, zeros, zeros)


@importer("Scan")
def scan(
    node: OnnxNode,
    *inputs: Value,
    body: GraphProto,
    num_scan_inputs: int,
    scan_input_axes: list[int] | None = None,
    scan_input_directions: list[int] | None = None,
    scan_output_axes: list[int] | None = None,
    scan_output_directions: list[int] | None = None,
) -> tuple[Operand, ...]:
    state: list[Operand] = list(inputs[:-num_scan_inputs])
    scanned, zeros = [], [0] * num_scan_inputs
    layouts = zip(scan_input_axes or zeros, scan_input_directions or zeros, strict=True)
    for x, (axis, backwards) in zip(inputs[len(state) :], layouts, strict=True):
        axis = axis_in(rank_of(x), axis)
        scanned.append((common.flipped(x, axis) if backwards else x, axis))
    count, *others = {shape_of(x)[axis] for x, axis in scanned}
    require(not others, "scans inputs of different lengths")
    require_unrollable(count)
    steps = []
    for index in range(count):
        results = node.run(body, [*state, *(common.element_at(x, a, index) for x, a in scanned)])
        state = results[: len(state)]
        steps.append(results[len(state) :])
    zeros = [0] * (len(body.output) - len(state))
    axes, flips = scan_output_axes or zeros, scan_output_directions or zeros
    return *state, *_collected(node, steps, axes, flips)
