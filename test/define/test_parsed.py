import pytest
import sample_dialect as sample

import optpy
from optpy import Dialect, Error, Op, ir


@pytest.mark.parametrize(
    "text",
    [
        "func.func private @f(BOX)",
        "func.func private @f() -> tuple<i1, BOX>",
        '%0 = "sample.flexible"(%0) : (BOX) -> BOX',
        "func.func @f() { return \n ^next(%a: BOX): return }",
        "module attributes {a.b = [{c = BOX}]} {}",
        "func.func private @f(!sample.box<BOX, 1>)",
    ],
)
def test_a_type_is_checked_wherever_it_stands(text):
    optpy.parse(text.replace("BOX", "!sample.box<f32, 1>"))
    with pytest.raises(Error, match=r"<string>:1:\d+: error: .*size must be positive"):
        optpy.parse(text.replace("BOX", "!sample.box<f32, 0>"))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('"sample.options"() <{count = 1}> : () -> ()', "not as <{...}>"),
        ('"sample.option"() : () -> ()', "did you mean 'sample.options'?"),
        ("sample.options {count = 1}", "only the generic form"),
        ('"sample.print"() : () -> ()\nsample.print', ":2:1: error: 'sample.print' has no custom"),
        ("sample.option", "there is no op 'sample.option'"),
        ('"unloaded.op"() : () -> ()', "needs --load"),
    ],
)
def test_habits_from_native_ops_get_advice(text, advice):
    with pytest.raises(Error) as caught:
        optpy.parse(text)
    assert advice in str(caught.value)


def test_a_field_for_a_class_of_types_takes_no_other():
    class Width(Op, dialect=Dialect("typed"), name="width"):
        of: ir.IntegerType

    optpy.parse('"typed.width"() {of = i8} : () -> ()')
    with pytest.raises(Error, match="class IntegerType, but is f32"):
        optpy.parse('"typed.width"() {of = f32} : () -> ()')


def test_a_check_that_returns_false_refuses():
    class Never(Op, dialect=Dialect("refusing"), name="op"):
        def check(self):
            return False

    with pytest.raises(Error, match="refused by its 'check'"):
        optpy.parse('"refusing.op"() : () -> ()')


@pytest.mark.parametrize("field", ["names", "exact"])
def test_a_string_is_neither_a_list_nor_a_truth_value(field):
    with optpy.Module.create().building(), pytest.raises(Error, match="but is 'no'"):
        sample.Options(1, **{field: "no"})


def test_assigning_to_a_misspelt_field_is_an_error():
    with optpy.Module.create().building(), pytest.raises(Error, match="did you mean 'count'"):
        sample.Options(1).cont = 2


def test_an_operand_can_be_assigned():
    module = optpy.Module.create()
    with module.building():
        one, two = sample.Number(1).result, sample.Number(2).result
        op = sample.Flexible(one, None, one, result_types=[])
    op.third = two
    assert list(op.operands) == [one, two]
    with pytest.raises(Error, match="cannot assign to 'second'"):
        op.second = two
