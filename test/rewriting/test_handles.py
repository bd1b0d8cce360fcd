import gc
import weakref

import pytest
from sample_dialect import Add, Neg, Number, Print

import optpy
from optpy import Error, producer, rule
from optpy.handles import Handles

SOURCE = """
func.func @f(%c: i1, %x: i32) -> i32 {
  %dead = "sample.add"(%x, %x) : (i32, i32) -> i32
  %0 = "sample.neg"(%x) : (i32) -> i32
  %1 = "sample.neg"(%0) : (i32) -> i32
  scf.if %c {
    %also_dead = arith.addi %x, %x : i32
    "sample.print"(%x) : (i32) -> ()
  }
  return %1 : i32
}"""


def is_valid(op):
    try:
        return bool(str(op))
    except RuntimeError as error:
        assert "invalidated" in str(error)
        return False


class EraseIf(optpy.Pass, name="test-erase-if"):
    def run(self, op):
        optpy.erase(optpy.walk(op, "scf.if")[0])


WITHIN_IF = ["scf.if", "arith.addi", "sample.print", "scf.yield"]


@pytest.mark.parametrize(
    ("edit", "freed"),
    [
        (optpy.Pipeline("cse").run, ["sample.add", "arith.addi"]),
        (lambda module: optpy.apply_greedily(module, []), ["sample.add", "arith.addi"]),
        (
            optpy.Pipeline("func.func(canonicalize)").run,
            ["sample.add", "sample.neg", "sample.neg", "arith.addi"],
        ),
        (lambda module: optpy.erase(optpy.walk(module, "scf.if")[0]), WITHIN_IF),
        (optpy.Pipeline("test-erase-if").run, WITHIN_IF),
        (lambda m: optpy.apply_once(m, [rule("scf.if")(lambda op: optpy.ERASE)]), WITHIN_IF),
    ],
)
def test_the_handles_on_freed_ops_are_invalid_and_no_others(edit, freed):
    module = optpy.parse(SOURCE)
    ops = optpy.walk(module) + optpy.walk(module)
    names = [op.operation.name for op in ops]
    edit(module)
    assert [name for name, op in zip(names, ops, strict=True) if not is_valid(op)] == freed * 2


def test_handles_from_builders_producer_and_users_are_covered():
    module = optpy.Module.create()
    with module.building():
        number = Number(1)
        neg = Neg(number)
    ops = [number, neg, producer(neg.input, Number), *optpy.users(number.result)]
    optpy.Pipeline("canonicalize").run(module)
    assert not any(map(is_valid, ops))


def test_an_op_without_a_python_class_is_covered():
    context = optpy.Context(allow_unregistered_dialects=True)
    module = optpy.parse('func.func private @f() { "some.op"() : () -> () }', context=context)
    (op,) = optpy.walk(module, "some.op")
    optpy.Pipeline("symbol-dce").run(module)
    assert not is_valid(op)


def test_a_handle_does_not_pass_to_the_op_that_a_rule_builds_at_its_address():
    module = optpy.Module.create()
    with module.building():
        numbers = [Number(0) for _ in range(20)]
        Print(numbers)
    optpy.apply_greedily(module, [rule(Number)(lambda op: None if op.value else Number(1))])
    assert not any(map(is_valid, numbers))
    assert [op.value for op in optpy.walk(module, Number)] == [1] * 20


def test_a_rule_that_erases_an_op_twice_is_an_error():
    @rule
    def twice(op: Print):
        first, second = (producer(value, Number) for value in op.values)
        optpy.erase(op)
        optpy.erase(first)
        optpy.erase(second)

    module = optpy.Module.create()
    with module.building():
        Print([Number(0)] * 2)
    with pytest.raises(Error, match="invalidated"):
        optpy.apply_greedily(module, [twice])


def test_an_instrument_cannot_reach_what_the_pass_freed():
    class Watch(optpy.Instrument):
        def before(self, execution):
            self.ops = optpy.walk(execution.op, Add)

        def after(self, execution):
            self.valid = list(map(is_valid, self.ops))

    optpy.Pipeline("cse").run(optpy.parse(SOURCE), [watch := Watch()])
    assert watch.valid == [False]


def test_native_passes_in_a_row_share_one_look_that_ends_before_a_python_pass(monkeypatch):
    class Look(optpy.Pass, name="test-look"):
        def run(self, op):
            seen.append((len(walks), is_valid(held)))

    module, walks, seen = optpy.parse(SOURCE), [], []
    (held,), within = optpy.walk(module, Add), Handles._within
    monkeypatch.setattr(Handles, "_within", lambda *given: walks.append(1) or within(*given))
    optpy.Pipeline("cse,symbol-dce,cse,cse,test-look").run(module)
    assert seen == [(2, False)]


def test_ops_from_walk_keep_a_clone_alive_and_no_longer():
    clone = optpy.parse(SOURCE).clone()
    alive, context, ops = weakref.ref(clone), weakref.ref(clone.context), optpy.walk(clone, Neg)
    optpy.Pipeline("cse").run(clone)
    del clone
    assert alive() and all(map(is_valid, ops))
    del ops
    gc.collect()
    assert context() is None


def test_a_rule_can_rewrite_a_clone_and_a_pass_can_erase_one():
    class Scratch(optpy.RewritePass, name="test-scratch", anchor="func.func"):
        once = True

        def rules(self):
            return [rule(Print)(self.use_clones)]

        def use_clones(self, op):
            optpy.apply_greedily(other.clone(), [])
            copy = Number(1).clone(ip=False)
            optpy.erase(copy)
            valid.append(is_valid(copy))

    module, valid = optpy.parse(SOURCE), []
    other = module.clone()
    optpy.Pipeline("test-scratch").run(module)
    assert valid == [False]
