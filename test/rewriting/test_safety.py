from collections import Counter

import pytest
from sample_dialect import Add, Neg

import optpy
from optpy import Dialect, Error, Op, SameType, Value, producer, rule
from optpy.rewriting import drivers

NESTED = """
func.func @f(%c: i1, %x: i32) {
  %0 = "sample.neg"(%x) : (i32) -> i32
  scf.if %c {
    %1 = "sample.neg"(%0) : (i32) -> i32
  }
  return
}
func.func private @g()"""


def chain(length):
    lines = [f'%{i + 1} = "sample.neg"(%{i}) : (i32) -> i32' for i in range(length)]
    lines.append(f'%sum = "sample.add"(%{length}, %0) : (i32, i32) -> i32')
    return optpy.parse(f"func.func @f(%0: i32) -> i32 {{ {' '.join(lines)} return %sum : i32 }}")


def run_on_functions(function, module):
    class Edit(optpy.Pass, name="test-edit", anchor="func.func"):
        def run(self, op):
            function(op)

    optpy.Pipeline("test-edit").run(module)


def test_a_pass_can_go_on_through_the_ops_within_one_that_it_erased():
    seen = []

    def edit(function):
        for op in optpy.walk(function)[1:]:
            seen.append(op.operation.name)
            if seen[-1] == "scf.if":
                optpy.erase(op)
        for op in optpy.walk(function, Neg):
            optpy.erase(op)  # its use within the `if` is gone

    run_on_functions(edit, module := optpy.parse(NESTED))
    assert seen == ["sample.neg", "scf.if", "sample.neg", "scf.yield", "func.return"]
    assert not optpy.walk(module, Neg)


@pytest.mark.parametrize("victim", [0, 1, -1])
def test_a_pass_cannot_erase_its_own_op_or_those_around_it(victim):
    module = optpy.parse(NESTED)
    before = str(module)
    with pytest.raises(Error, match="can erase only what is within"):
        run_on_functions(lambda op: optpy.erase(optpy.walk(module)[victim]), module)
    assert str(module) == before


def test_a_single_walk_skips_the_ops_that_a_rule_erased():
    @rule
    def drop_next(op: Neg):
        optpy.replace(optpy.users(op.result)[0], op.result)
        return optpy.MODIFIED

    module, hits = chain(6), Counter()
    optpy.apply_once(module, [drop_next], hits)
    module.verify()
    assert (hits["drop_next"], len(optpy.walk(module, Neg))) == (3, 3)


def test_an_op_moves_up_a_long_chain_in_a_few_rounds(monkeypatch):
    @rule
    def hoist(op: Add):
        neg = producer(op.lhs, Neg)
        return neg and Neg(Add(neg.input, op.rhs))

    monkeypatch.setattr(drivers, "MOST_ROUNDS", drivers.PLAIN_ROUNDS + 3)
    optpy.apply_greedily(module := chain(200), [hoist])
    module.verify()
    assert [type(op) for op in optpy.walk(module, Op)] == [Add, *[Neg] * 200]


def test_a_rule_cannot_start_a_second_driver_on_the_same_ops():
    again = rule("scf.if")(lambda op: optpy.apply_greedily(op, []))
    with pytest.raises(Error, match="being rewritten"):
        optpy.apply_once(optpy.parse(NESTED), [again])


@pytest.mark.parametrize("name", ["arith.adi", "sample.nag", "arth"])
def test_a_misspelt_name_is_an_error(name):
    with pytest.raises(Error, match=f"there is no .* '{name}'"):
        optpy.apply_greedily(chain(1), [rule(name)(lambda op: None)])
    with pytest.raises(Error, match=f"there is no .* '{name}'"):
        optpy.convert(chain(1), [], illegal=[name])


def test_one_illegal_dialect_needs_no_list():
    with pytest.raises(Error, match=r"failed to convert 'sample\.add'"):
        optpy.convert(chain(0), [], illegal="sample")


def test_canonicalize_uses_the_latest_definition_of_a_dialect():
    def define(folds):
        class Copy(Op, dialect=Dialect("cell"), name="copy", traits=[SameType]):
            input: Value

            def fold(self):
                return self.input if folds else None

    define(False)
    module = optpy.parse('func.func @f(%x: i1) { %0 = "cell.copy"(%x) : (i1) -> i1 return }')
    define(True)
    optpy.Pipeline("canonicalize").run(module)
    assert not optpy.walk(module, Op)


def test_inline_leaves_a_callee_that_never_returns_within_a_loop_or_an_if():
    module = optpy.parse("""
func.func private @stop(%x: i32) {
  "sample.print"(%x) : (i32) -> ()
  llvm.unreachable
}
func.func @f(%c: i1, %x: i32) {
  scf.if %c { func.call @stop(%x) : (i32) -> () }
  return
}""")
    optpy.Pipeline("inline").run(module)
    assert len(optpy.walk(module, "func.call")) == 1


def test_using_the_result_of_an_erased_op_is_an_error():
    def edit(function):
        first, second = optpy.walk(function, Neg)
        stale = first.result
        optpy.replace(first, first.input)
        second.input = stale

    with pytest.raises(Error, match=r"result of an erased 'sample\.neg' is used"):
        run_on_functions(edit, module := chain(2))
    module.verify()


def test_inline_reaches_the_calls_in_a_top_level_python_op():
    class Kernel(Op, dialect=Dialect("outer"), name="kernel", traits=[optpy.NoTerminator]):
        body: optpy.Region

    module = optpy.parse("""
func.func private @say(%x: i32) {
  "sample.print"(%x) : (i32) -> ()
  return
}
"outer.kernel"() ({ ^entry(%x: i32): func.call @say(%x) : (i32) -> () }) : () -> ()""")
    optpy.Pipeline("inline").run(module)
    (kernel,) = optpy.walk(module, Kernel)
    assert [op.name for op in kernel.body.blocks[0].operations] == ["sample.print"]


def test_an_error_in_inlined_code_names_the_calls():
    module = optpy.parse("""func.func private @inner() { "sample.print"() : () -> () return }
func.func private @outer() { call @inner() : () -> () return }
func.func @main() { call @outer() : () -> () return }""")
    optpy.Pipeline("inline").run(module)
    lines = str(Error("wrong", at=optpy.walk(module, Op)[0])).splitlines()
    assert lines[::3] == [
        "<string>:1:30: error: wrong",
        "<string>:2:30: note: called from",
        "<string>:3:21: note: called from",
    ]
