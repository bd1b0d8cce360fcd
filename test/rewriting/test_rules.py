from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sample_dialect import Add, Neg, Number, Print

import optpy
from optpy import Error, producer, rule
from optpy.locations import layer_names

CHAIN = """
func.func @f(%x: i32) -> i32 {
  %0 = "sample.neg"(%x) : (i32) -> i32 loc("first")
  %1 = "sample.neg"(%0) : (i32) -> i32 loc("second")
  %2 = "sample.neg"(%1) : (i32) -> i32 loc("third")
  return %2 : i32
}"""


def kinds(module):
    return [type(op) for op in optpy.walk(module, optpy.Op)]


@rule
def expand(op: Neg):
    return Add(op.input, Number(-1))


@rule
def bump(op: Number):
    return Number(op.value + 1) if op.value < 3 else None


def test_greedy_rewriting_reaches_the_ops_that_rules_build():
    module, hits = optpy.parse(CHAIN), Counter()
    assert optpy.apply_greedily(module, [expand, bump], hits)
    assert [op.value for op in optpy.walk(module, Number)] == [3, 3, 3]
    assert hits == {"expand": 3, "bump": 12}
    assert not optpy.apply_greedily(module, [expand, bump])


def test_a_single_walk_does_not():
    module = optpy.parse(CHAIN)
    optpy.apply_once(module, [expand, bump])
    assert [op.value for op in optpy.walk(module, Number)] == [-1, -1, -1]


def test_new_ops_get_the_locations_of_all_that_they_replace():
    @rule
    def three_for_one(op: Neg):
        first = producer((inner := producer(op.input, Neg)) and inner.input, Neg)
        return first and Add(first.input, first.input)

    module = optpy.parse(CHAIN)
    optpy.apply_greedily(module, [three_for_one])
    (add,) = optpy.walk(module, optpy.Op)
    assert layer_names(add.location) == ["first", "second", "third"]


def test_a_producer_that_stays_keeps_its_name_to_itself():
    @rule
    def double(op: Neg):
        return Add(op.input, op.input) if "third" in layer_names(op.location) else None

    module = optpy.parse(CHAIN)
    optpy.apply_greedily(module, [double])
    names = [layer_names(op.location) for op in optpy.walk(module, optpy.Op)]
    assert names == [["first"], ["second"], ["third"]]


@pytest.mark.parametrize(
    "function",
    [
        lambda op: Neg(op.input),
        lambda op: Neg(Neg(Neg(op.input))),
        lambda op: optpy.MODIFIED,
    ],
)
def test_rules_that_never_settle_are_named(function):
    rules = [bump, rule(Neg, name="restless")(function)]
    with pytest.raises(Error, match="keep applying: 'restless'\n"):
        optpy.apply_greedily(optpy.parse(CHAIN), rules)


def test_a_rule_that_builds_and_then_declines_still_ends():
    module = optpy.parse(CHAIN)
    optpy.apply_greedily(module, [rule(Neg)(lambda op: Number(1) and None)])
    module.verify()
    assert kinds(module).count(Neg) == 3


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda op: op.input.missing, "rule '<lambda>' raised AttributeError"),
        (lambda op: optpy.ERASE, "cannot erase 'sample.neg': its result is still used"),
        (lambda op: op.erase(), "cannot erase 'sample.neg'"),
        (lambda op: op, "with its own result"),
        (lambda op: [op.input, op.input], "the 1 results of 'sample.neg' with 2"),
        (lambda op: True, "with a bool"),
        (lambda op: optpy.replace(op, op.input) or op.input, "invalidated"),
    ],
)
def test_a_faulty_rule_is_a_located_error_and_the_module_stays_usable(function, message):
    module = optpy.parse(CHAIN)
    with pytest.raises(Error) as caught:
        optpy.apply_greedily(module, [rule(Neg)(function)])
    assert message in str(caught.value) and "layer 'first'" in str(caught.value)
    module.verify()
    assert optpy.apply_greedily(module, [expand])


def test_a_rule_can_erase_other_ops():
    @rule
    def merge_prints(op: Print):
        others = [user for user in optpy.users(op.values[0]) if user != op]
        for other in others:
            optpy.erase(other)
        return optpy.MODIFIED if others else None

    use = '"sample.print"(%x) : (i32) -> ()\n'
    module = optpy.parse(f"func.func @f(%x: i32) {{\n{use * 4}return }}")
    optpy.apply_greedily(module, [merge_prints])
    assert kinds(module) == [Print]


def test_a_rule_needs_a_root():
    with pytest.raises(Error, match="annotate its parameter"):
        rule(lambda op: None)


def test_pipelines_run_from_several_threads():
    class Expand(optpy.RewritePass, name="test-expand", anchor="func.func"):
        def rules(self):
            return [expand, bump]

    pipeline = optpy.Pipeline("builtin.module(func.func(test-expand,cse,canonicalize))")

    def work(_):
        module = optpy.parse(CHAIN)
        pipeline.run(module)
        return str(module)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(24))) == {work(0)}
