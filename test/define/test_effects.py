import pytest
from sample_dialect import Print, Scope, Yield

import optpy
from optpy.define import effects


def nest(depth, innermost):
    opening, closing = '"sample.scope"() ({', '"sample.yield"() : () -> () }) : () -> ()'
    return optpy.parse(
        f"func.func @f() {{ {opening * depth} {innermost} {closing * depth} return }}"
    )


@pytest.mark.parametrize("name", ["canonicalize", "cse"])
def test_each_op_of_a_deep_nest_is_looked_at_a_few_times(name, monkeypatch):
    looks, look = [], effects._has_no_effect_itself
    monkeypatch.setattr(effects, "_has_no_effect_itself", lambda op: looks.append(1) or look(op))
    optpy.Pipeline(name).run(module := nest(100, '"sample.print"() : () -> ()'))
    assert len(optpy.walk(module, Scope)) == 100 and len(looks) <= 400


def test_an_effect_that_a_rule_adds_is_seen():
    @optpy.rule
    def add_effect(op: Print):
        if len(op.values) == 0:
            return None
        with optpy.before(optpy.walk(op.values[0].owner, Yield)[0]):
            Print([])
        return optpy.ERASE

    module = optpy.parse("""
func.func @f(%x: i32) {
  "sample.scope"() ({
    %0 = "sample.scope"() ({ "sample.yield"(%x) : (i32) -> () }) : () -> i32
    "sample.print"(%0) : (i32) -> ()
    "sample.yield"() : () -> ()
  }) : () -> ()
  return
}""")
    optpy.apply_greedily(module, [add_effect])
    assert [len(op.values) for op in optpy.walk(module, Print)] == [0]


@pytest.mark.parametrize(
    "simplify", [lambda m: optpy.apply_greedily(m, []), optpy.Pipeline("canonicalize").run]
)
def test_an_op_goes_once_its_last_effect_has(simplify):
    module = optpy.parse("""
func.func @f(%x: i32, %m: memref<i32>) {
  scf.execute_region {
    %0 = "sample.scope"() ({
      %unused = memref.load %m[] : memref<i32>
      "sample.yield"(%x) : (i32) -> ()
    }) : () -> i32
    %1 = "sample.neg"(%0) : (i32) -> i32
    "sample.print"(%x) : (i32) -> ()
    scf.yield
  }
  return
}""")
    simplify(module)
    assert not optpy.walk(module, Scope) and optpy.walk(module, Print)
