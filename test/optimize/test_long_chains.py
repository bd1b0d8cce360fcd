"""A rule that needed one more round for each op of a chain would not settle on these."""

import numpy as np
import pytest

import optpy
from optpy import ir
from optpy.arrays import tensor_type
from optpy.dialects import graph
from optpy.rewriting.drivers import MOST_ROUNDS
from optpy.upstream import func

LENGTH = MOST_ROUNDS + 100


def side_outputs(x):
    x, outputs = graph.matrix_transpose(x), []
    for _ in range(LENGTH):
        x, earlier = graph.tanh(x), x
        outputs.append(graph.matrix_transpose(earlier))
    return [*outputs, graph.matrix_transpose(x)]


def rolling_window(x):
    window = graph.concat([x, graph.pad(x, graph.constant_like(x, 0), [0, 0], [0, LENGTH])], 1)
    size = 6 + LENGTH
    for _ in range(LENGTH):
        column = graph.reduce(x, [1], "max")
        window = graph.sliced(graph.concat([column, window], 1), {1: range(size)})
    return [graph.sliced(window, {1: range(LENGTH, LENGTH + 3)})]


def nested_concats(x):
    joined = x
    for _ in range(LENGTH):
        joined = graph.concat([joined, x], 0)
    return [graph.sliced(joined, {0: range(2)})]


def arithmetic_after_a_layer(x):
    y = graph.matmul(x, graph.constant(np.eye(3, dtype=np.float32)))
    for _ in range(LENGTH):
        y = graph.neg(graph.add(y, graph.constant_like(x, 1)))
    return [y]


@pytest.mark.parametrize(
    ("build", "left"),
    [
        (side_outputs, {"tanh"}),
        (rolling_window, set()),
        (nested_concats, set()),
        (arithmetic_after_a_layer, {"constant", "matmul"}),
    ],
)
def test_the_chain_collapses(build, left):
    module = optpy.Module.create()
    with module.building():
        types = [tensor_type((2, 3), np.float32)]
        main = func.FuncOp("main", (types, []))
        with ir.InsertionPoint(main.add_entry_block()):
            results = func.ReturnOp(build(*main.arguments)).operands
        signature = ir.FunctionType.get(types, [result.type for result in results])
        main.attributes["function_type"] = ir.TypeAttr.get(signature)
    optpy.Pipeline("graph-optimize").run(module)
    assert {op.name.removeprefix("graph.") for op in optpy.walk(main, graph.Node)} == left
