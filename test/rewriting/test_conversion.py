import pytest
import sample_dialect as sample

import optpy
from optpy import ir, rule
from optpy.testing import check
from optpy.upstream import arith


@rule
def lower_add(op: sample.Add):
    return arith.addi(op.lhs, op.rhs)


@rule
def lower_unbox(op: sample.Unbox):
    return op.box


class Lower(optpy.ConversionPass, name="test-lower"):
    illegal = (sample.SAMPLE,)

    def convert_type(self, type_):
        return type_.element if isinstance(type_, sample.Box) else None

    def rules(self):
        return [lower_add, lower_unbox]


def test_types_change_in_signatures_calls_and_branches():
    check(
        "builtin.module(test-lower)",
        """
        // CHECK: func.func @twice(%arg0: i8) -> i8
        // CHECK: ^bb1(%[[X:[0-9]+]]: i8)
        // CHECK: arith.addi %[[X]], %[[X]] : i8
        func.func @twice(%a: !sample.box<i8, 1>) -> !sample.box<i8, 1> {
          cf.br ^next(%a : !sample.box<i8, 1>)
        ^next(%b: !sample.box<i8, 1>):
          %c = "sample.add"(%b, %b) : (!sample.box<i8, 1>, !sample.box<i8, 1>) -> !sample.box<i8, 1>
          return %c : !sample.box<i8, 1>
        }
        // CHECK: %[[Y:.*]] = call @twice(%arg0) : (i8) -> i8
        // CHECK-NEXT: return %[[Y]]
        func.func @main(%a: !sample.box<i8, 1>) -> i8 {
          %b = call @twice(%a) : (!sample.box<i8, 1>) -> !sample.box<i8, 1>
          %c = "sample.unbox"(%b) : (!sample.box<i8, 1>) -> i8
          return %c : i8
        }""",
    )


RESIZED = """func.func @f(%a: !sample.box<i8, 3>) -> (i8, i8) {
  %b = builtin.unrealized_conversion_cast %a : !sample.box<i8, 3> to !sample.box<i8, 1>
  %c = "sample.unbox"(%b) : (!sample.box<i8, 1>) -> i8
  %d:3 = "sample.unbox"(%a) : (!sample.box<i8, 3>) -> (i8, i8, i8)
  return %c, %d#2 : i8, i8
}"""


def lowered(*rules):
    module = optpy.parse(RESIZED)
    optpy.convert(module, rules, legal=["func"], convert_type=Lower().convert_type)
    return str(module)


def test_a_second_parameter_gets_the_old_types_even_of_operands_that_became_one_value():
    seen = []

    @rule("builtin.unrealized_conversion_cast")
    def drop_cast(op, old):
        seen.append(("cast", old[0].size, str(op.operands[0].type)))
        return op.operands[0]

    @rule
    def unbox(op: sample.Unbox, old):
        seen.append(("unbox", old.box.size, str(op.box.type)))
        return [op.box] * old.box.size

    assert "\n    return %arg0, %arg0 : i8, i8\n" in lowered(drop_cast, unbox)
    assert seen == [("cast", 3, "i8"), ("unbox", 1, "i8"), ("unbox", 3, "i8")]


def test_a_rule_that_looks_for_the_old_type_on_the_operand_is_told_where_it_is():
    @rule
    def unbox(op: sample.Unbox, copies=1):  # a parameter with a default is the rule's own
        return [op.box] * copies * op.box.type.size

    with pytest.raises(optpy.Error, match=r"(?s):4:10: .*'size'.*a second parameter gets the old"):
        lowered(unbox)


LEFTOVER = """func.func @f(%x: i32) -> i32 {
  %0 = "sample.add"(%x, %x) : (i32, i32) -> i32
  %1 = "sample.neg"(%0) : (i32) -> i32
  return %1 : i32
}"""


def test_a_leftover_op_is_a_located_error():
    with pytest.raises(optpy.Error, match=r"<string>:3:8: error: failed to convert 'sample\.neg'"):
        optpy.Pipeline("builtin.module(test-lower)").run(optpy.parse(LEFTOVER))


def test_legality_can_be_stated_by_what_may_remain_and_op_by_op():
    with pytest.raises(optpy.Error, match=r"failed to convert 'arith\.addi'"):
        optpy.convert(optpy.parse(LEFTOVER), [lower_add], legal=["func", sample.Neg])
    module = optpy.parse(LEFTOVER)

    def is_legal(op):
        return op.result.type == ir.IntegerType.get_signless(32) if op.results else None

    assert not optpy.convert(module, [lower_add], illegal=["sample"], is_legal=is_legal)
