import gc
import weakref

import pytest
import sample_dialect as sample

import optpy
from optpy import Dialect, Error, Op, Value, ir


@pytest.fixture
def module():
    module = optpy.Module.create()
    with module.building():
        yield module


def reparsed(module, kind):
    return optpy.walk(optpy.parse(str(module)), kind)[0]


def test_attributes_are_plain_values_and_survive_printing(module):
    values = {
        "count": -3,
        "scale": 0.1,
        "label": 'é"',
        "exact": True,
        "rounding": sample.Rounding.DOWN,
        "axes": (2, 0),
        "names": ("a", "b"),
    }
    sample.Options(**values, span=sample.Range(1, 4))
    fields = reparsed(module, sample.Options).fields()
    span = fields.pop("span")
    assert (fields, span.low, span.high) == (values, 1, 4)


def test_absent_attributes_read_as_their_defaults():
    module = optpy.parse('"sample.options"() {count = 1, axes = [1, 2]} : () -> ()')
    (op,) = module.body.operations
    assert (op.scale, op.label, op.rounding, op.axes) == (1.5, None, sample.Rounding.UP, (1, 2))


def test_assigning_to_a_field_changes_the_attribute(module):
    op = sample.Options(1, label="x")
    op.count, op.label = 7, None
    assert "count = 7" in str(module) and "label" not in str(module)


@pytest.mark.parametrize("present", ["", "second", "third", "rest", "second rest", "third rest"])
def test_optional_and_variadic_operands_keep_their_fields(module, present):
    a, b = sample.Number(1).result, sample.Table([1.0]).result
    given = {"second": b, "third": a, "rest": [a, b, b]}
    fields = {name: given[name] for name in present.split()}
    sample.Flexible(a, **fields, result_types=[a.type, b.type])
    op = reparsed(module, sample.Flexible)
    assert (op.second is not None, op.third is not None) == ("second" in fields, "third" in fields)
    assert (len(op.rest), len(op.outputs)) == (len(fields.get("rest", ())), 2)
    assert "SegmentSizes" not in str(module)


def test_the_number_of_results_can_be_inferred(module):
    box = sample.Flexible(sample.Number(1), result_types=[sample.Box(ir.F32Type.get(), 3)])
    assert [str(value.type) for value in sample.Unbox(box).elements] == ["f32"] * 3
    assert len(module.body.operations) == 3


def test_a_builder_that_fails_leaves_nothing_behind(module):
    number = sample.Number(1)
    with pytest.raises(Error, match=r"'sample\.unbox' op needs a box"):
        sample.Unbox(number)
    with pytest.raises(Error, match="'count' must be an integer, but is 'x'"):
        sample.Options("x")
    with pytest.raises(Error, match="needs a Value for each operand, but got int"):
        sample.Neg(3)
    assert len(module.body.operations) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('"sample.options"() : () -> ()', "needs the attribute 'count'"),
        ('"sample.options"() {count = "1"} : () -> ()', "'count' must be an integer"),
        ('"sample.options"() {count = 1, rounding = "in"} : () -> ()', 'one of "up", "down"'),
        ('"sample.options"() {count = 1, scal = 2.0} : () -> ()', "did you mean 'scale'"),
        ('"sample.options"() {count = 1, span = #sample.range<1, "x">} : () -> ()', "'high'"),
        ('"sample.neg"(%i) : (i32) -> f32', "has i32 and f32"),
        ('"sample.number"() {value = 1} : () -> f32', "result must be i32, but is f32"),
        ('"sample.unbox"(%i) : (i32) -> f32', "operand 'box' must be a Box, but is i32"),
        ('"sample.unbox"() : () -> f32', "has 0 operands, but takes (box)"),
        ('"sample.flexible"() : () -> ()', "has 0 operands"),
        ('"sample.print"() : () -> i32', "declares no result"),
        ('"sample.flexible"(%i) : (i32) -> !sample.box<f32, 0>', "size must be positive"),
        ('"sample.flexible"(%i) {operand_segments = array<i32: 1>} : (i32) -> ()', "does not fit"),
        ('"sample.island"() ({ "sample.print"(%i) : (i32) -> () }) : () -> ()', "defined outside"),
    ],
)
def test_verifier_messages_are_located_and_specific(line, message):
    with pytest.raises(Error) as caught:
        optpy.parse(f"%i = arith.constant 1 : i32\n{line}")
    assert str(caught.value).startswith("<string>:2:") and message in caught.value.message


def test_an_exception_in_a_verifier_shows_the_users_frame():
    class Fragile(Op, dialect=Dialect("fragile"), name="op"):
        def check(self):
            return 1 / 0

    with pytest.raises(Error) as caught:
        optpy.parse('"fragile.op"() : () -> ()')
    report = str(caught.value)
    assert report.startswith("<string>:1:1: error: the verifier of 'fragile.op' raised ZeroDiv")
    assert __file__ in report and "return 1 / 0" in report and "loading.py" not in report


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("    a: Value\n    b: dict", 4, "field 'b' cannot have the type dict"),
        ("    name: str", 3, "every op has a 'name' already"),
        ("    a: 'Missing'", 3, "cannot resolve"),
        ("    a: Value\n\n    def verify(self): ...", 5, "name yours 'check'"),
        ("    pass\nclass B(Op, name='b'): ...", 4, "needs 'dialect='"),
        ("    pass\nclass B(A, name='b', traits=[int]): ...", 4, "is not a trait"),
        ("    pass\nclass B(A, name='a'): ...", 4, "'m.a' is already declared, by A"),
        ("    pass\nclass B(A, name='m.b'): ...", 4, "the dialect's name is added"),
        ("    a: Value\n    b = Value", 4, "declared with ':'"),
        ("    a: Value\n    b: int = '3'", 4, "the default of 'b'"),
        ("    a: list[str] = 'abc'", 3, "the default of 'a'"),
        ("    a: Value\n    def evaluate(self): ...", 4, "(self, a)"),
        ("    pass\nclass B(A, name='b'): x: dict\nclass C:\n    x: int", 4, "field 'x'"),
        ("    pass\nDialect('arith')", 4, "one of MLIR's own"),
    ],
)
def test_a_mistake_in_a_declaration_is_reported_at_its_line(tmp_path, body, line, message):
    plugin = tmp_path / "mistaken.py"
    header = "from optpy import Dialect, Op, Value\nclass A(Op, dialect=Dialect('m'), name='a'):\n"
    plugin.write_text(header + body)
    with pytest.raises(Error) as caught:
        optpy.load_plugin(plugin)
    assert str(caught.value).startswith(f"{plugin}:{line}: error:") and message in str(caught.value)


def test_a_dialect_can_be_redefined_while_old_modules_live():
    class First(Op, dialect=Dialect("notebook"), name="op"):
        size: int

    old = optpy.parse('"notebook.op"() {size = 0} : () -> ()')

    class Second(Op, dialect=Dialect("notebook"), name="op"):
        input: Value | None = None
        size: int

        def check(self):
            optpy.require(self.size, "is empty")

    with pytest.raises(Error, match="is empty"):
        optpy.parse(old.operation.get_asm(assume_verified=True))

    class Later(Op, dialect=Second.dialect, name="later"): ...

    old.body.operations[0].size = 2
    with old.building():
        Later()
    old.verify()
    assert [type(op) for op in old.body.operations] == [Second, Later]


def test_asking_for_threads_cannot_deadlock_a_python_verifier():
    context = ir.Context()
    context.enable_multithreading(True)
    function = 'func.func @f%d() { "sample.options"() {count = 1} : () -> ()\n return }\n'
    module = optpy.parse("".join(function % index for index in range(8)), context=context)
    module.context.enable_multithreading(True)
    module.verify()
    assert module.context.get_num_threads() == 1


def test_a_context_is_freed_with_its_module():
    module = optpy.parse('%0 = "sample.number"() {value = 1} : () -> i32')
    context = weakref.ref(module.context)
    del module
    gc.collect()
    assert context() is None
