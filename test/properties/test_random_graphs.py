"""Random graphs give the same results after each pass, at each level, and on the JIT.

`OPTPY_SEEDS=1000:3000 pytest test/properties` tries other seeds than the usual few.
"""

import pytest
from graph_recipes import op_kinds
from random_graphs import random_graph, seeds

import optpy
from optpy.dialects import graph
from optpy.passes.lower import LOWERINGS
from optpy.passes.optimize import PASSES
from optpy.passes.pipelines import Level, stages
from optpy.pipeline import Instrument


def interpret(module, sample):
    return optpy.compile(module, backend="interpreter").run(sample.inputs)


class CheckEachPass(Instrument):
    def __init__(self, sample):
        self.sample = sample
        self.text = None

    def after(self, execution):
        if (text := execution.after.text) != self.text:
            self.text = text
            self.sample.check(interpret(execution.run.module, self.sample), f"after {execution}")


@pytest.mark.parametrize("seed", seeds(24))
def test_each_pass_down_to_the_low_level_keeps_the_results(seed):
    sample = random_graph(seed)
    sample.check(interpret(sample.module, sample), "as built")
    pipeline = optpy.Pipeline(",".join(stages(Level.GRAPH, Level.LOW)))
    pipeline.run(sample.module, [CheckEachPass(sample)])


@pytest.mark.parametrize("seed", seeds(16, first=100))
def test_no_graph_pass_relies_on_another(seed):
    sample = random_graph(seed)
    for name in sorted({*PASSES, "graph-lower", "irgen"}):
        module = sample.module.clone()
        optpy.Pipeline(name).run(module)
        sample.check(interpret(module, sample), f"after {name} alone")


@pytest.mark.parametrize("seed", seeds(8, first=200))
@pytest.mark.parametrize("pipeline", ["compile", "irgen"])
def test_the_jit_gives_the_same_results(pipeline, seed):
    sample = random_graph(seed)
    optpy.Pipeline(pipeline).run(sample.module)
    sample.check(optpy.compile(sample.module).run(sample.inputs), f"on the JIT after {pipeline}")


def test_the_graphs_hold_every_op():
    missing = set(op_kinds(graph.Node))
    for seed in range(500):
        missing -= set(map(type, optpy.walk(random_graph(seed).module.operation)))
        if not missing:
            break
    assert not missing


@optpy.rule
def lose_the_sign_of_zero(op: graph.Neg):
    return graph.sub(graph.constant_like(op.input, 0), op.input)


@optpy.rule
def lose_precision(op: graph.Softmax):
    return graph.mul(LOWERINGS[op.name](op), graph.constant_like(op.input, 1.001))


@pytest.mark.parametrize(
    ("wrong", "complaint"), [(lose_the_sign_of_zero, r"-0\.0"), (lose_precision, "tolerance")]
)
def test_a_wrong_rule_is_caught(wrong, complaint):
    with pytest.raises(AssertionError, match=complaint):
        for seed in range(500):
            sample = random_graph(seed)
            if optpy.apply_greedily(sample.module.operation, [wrong]):
                sample.check(interpret(sample.module, sample), wrong.name)
