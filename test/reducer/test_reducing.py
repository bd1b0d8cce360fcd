"""The search, with criteria that only look at the IR."""

from pathlib import Path

import pytest
from random_graphs import random_graph, seeds

import optpy

CNN = Path(__file__).parents[2] / "examples" / "cnn.onnx"
PLAIN = Path(__file__).parents[1] / "check" / "Inputs" / "plain.mlir"

BRANCHES = """
func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
  %sum = arith.addi %a, %b : i32
  cf.cond_br %c, ^left(%sum : i32), ^right
^left(%x: i32):
  %product = arith.muli %x, %a : i32
  %more = arith.cmpi slt, %product, %b : i32
  cf.cond_br %more, ^left(%product : i32), ^end(%product : i32)
^right:
  %difference = arith.subi %sum, %b : i32
  cf.br ^end(%difference : i32)
^end(%result: i32):
  return %result : i32
}
"""


def names(module):
    inner = optpy.walk(module.operation)[1:]
    return [op.operation.name for op in inner if "sym_name" not in op.attributes]


def keeping(module, *wanted):
    def interesting(candidate):
        candidate.verify()
        return set(wanted) <= set(names(candidate))

    return optpy.reduce(module, interesting)


def test_a_model_shrinks_to_one_layer_whose_operands_are_arguments():
    module = optpy.load(CNN)
    before = str(module)
    small = keeping(module, "graph.batch_norm")
    assert names(small) == ["graph.batch_norm", "func.return"]
    assert len(small.body.operations[0].type.inputs) == 5
    assert str(module) == before


def test_ops_that_are_far_apart_lose_all_between_them():
    small = keeping(optpy.load(CNN), "graph.pool", "graph.softmax")
    assert names(small) == ["graph.pool", "graph.softmax", "func.return"]


@pytest.mark.parametrize("wanted", ["arith.subf", "memref.store", "arith.divsi"])
def test_calls_loops_and_other_functions_go(wanted):
    small = keeping(optpy.load(PLAIN), wanted)
    assert names(small) == [wanted, "func.return"]
    assert len(small.body.operations) == 1


def test_a_called_function_loses_its_arguments_and_results():
    small = keeping(optpy.load(PLAIN), "func.call")
    assert "call @distance() : () -> ()" in str(small)
    assert names(small) == ["func.return", "func.call", "func.return"]


@pytest.mark.parametrize("wanted", ["arith.muli", "arith.subi"])
def test_blocks_go(wanted):
    assert names(keeping(optpy.parse(BRANCHES), wanted)) == [wanted, "func.return"]


@pytest.mark.parametrize(
    "source, passes, wanted, most",
    [(CNN, "irgen,low-optimize", "low.pool", 4), (PLAIN, "to-llvm", "llvm.fsub", 4)],
)
def test_lower_levels(source, passes, wanted, most):
    module = optpy.load(source)
    optpy.Pipeline(passes).run(module)
    assert len(names(keeping(module, wanted))) <= most


def test_unregistered_ops_outside_any_function():
    text = '%a = "x.a"() : () -> !x.t\n%b = "x.b"(%a) : (!x.t) -> !x.t\n"x.c"(%b) : (!x.t) -> ()'
    module = optpy.parse(text, context=optpy.Context(allow_unregistered_dialects=True))
    assert names(keeping(module, "x.c"))[1:] == ["x.c"]


def test_constants_that_must_stay_are_shared_and_flattened():
    def folds(candidate):
        norms = optpy.walk(candidate.operation, "graph.batch_norm")
        return any(
            all(optpy.producer(x, "graph.constant") for x in op.operands[1:]) for op in norms
        )

    small = optpy.reduce(optpy.load(CNN), folds)
    assert names(small) == ["graph.constant", "graph.batch_norm", "func.return"]
    assert "optpy.stored" not in str(small)


def test_a_long_chain_takes_few_tests():
    steps = [
        f"%v{n + 1} = arith.{'divf' if n == 700 else 'addf'} %v{n}, %v0 : f32" for n in range(2000)
    ]
    module = optpy.parse(
        f"func.func @f(%v0: f32) -> f32 {{ {' '.join(steps)} return %v2000 : f32 }}"
    )
    seen = []
    small = optpy.reduce(module, lambda m: "arith.divf" in names(m), seen.append)
    assert names(small) == ["arith.divf", "func.return"]
    assert seen[-1].tests < 60
    assert seen[-1].best is small


@pytest.mark.parametrize("seed", seeds(6))
def test_random_graphs(seed):
    module = random_graph(seed).module
    wanted = names(module)[-2]
    assert names(keeping(module, wanted)) == [wanted, "func.return"]


def test_the_input_must_be_interesting():
    with pytest.raises(optpy.Error, match="not interesting"):
        keeping(optpy.load(PLAIN), "graph.conv")
