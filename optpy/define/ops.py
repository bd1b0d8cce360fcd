"""The base class of ops that are defined in Python."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import field as dataclass_field
from typing import TYPE_CHECKING, Any, ClassVar, ParamSpec, Self, dataclass_transform

import numpy as np

from optpy.bindings import extension, ir
from optpy.context import Context, current_context
from optpy.declaring import REQUIRED, Declared, claim, declaration_error, declared_fields
from optpy.define.bodies import RunBody, body_functions, regions_asked_for
from optpy.define.dialect import Dialect, check_name
from optpy.define.schema import Field, Group, Region, Result, Schema, Value, region, result
from optpy.define.signatures import constructor, encode, tuple_of
from optpy.define.traits import ConstantLike, Pure, SameType, Trait
from optpy.errors import Error, blame, suggestion

P = ParamSpec("P")


@dataclass_transform(eq_default=False, field_specifiers=(dataclass_field, result, region))
class _Declared(ir.OpView):  # type: ignore[misc]
    pass


class Op(_Declared):
    """An op: a class of typed fields, from which its builder, accessors and verifier come.

    Calling the class builds the op at the current insertion point and location. Result types
    come from `infer`, the `SameType` trait or `result_types=`.
    """

    if TYPE_CHECKING:
        result_types: Sequence[ir.Type] | None = dataclass_field(default=None, kw_only=True)

    OPERATION_NAME: ClassVar[str]
    dialect: ClassVar[Dialect]
    schema: ClassVar[Schema] = Schema([], [])
    infers: ClassVar[bool] = False
    _declared: ClassVar[list[Field]] = []
    _traits: ClassVar[list[Trait]] = []

    def __init_subclass__(
        cls, name: str | None = None, dialect: Dialect | None = None, traits: Iterable[Trait] = ()
    ) -> None:
        cls._traits = [traits] if isinstance(traits, Trait) else list(traits)
        cls._declared = [Field.of(declared) for declared in declared_fields(cls)]
        cls.infers = cls.infer is not Op.infer
        _check_declaration(cls)
        cls.schema = _schema_of(cls)
        if dialect is not None:
            cls.dialect = dialect
        _add_accessors(cls)
        if name is not None:
            owner = check_name("op", name, getattr(cls, "dialect", None))
            cls.OPERATION_NAME = f"{owner.name}.{name}"
            claim("op", cls.OPERATION_NAME, cls, owner.ops.get(name))
            _check_evaluate(cls)
            schema = cls.schema
            call = f"_build(self, {tuple_of(schema.operands)}, {tuple_of(schema.attributes)}, "
            cls.__init__ = constructor(  # type: ignore[method-assign]
                cls.__name__,
                schema.parameters,
                ["result_types"],
                call + "result_types)",
                _build=_build,
            )
            owner.ops[name] = cls
            extension.globals._register_operation_impl(cls.OPERATION_NAME, cls, replace=True)
        elif "__init__" not in vars(cls):
            cls.__init__ = _build_nothing  # type: ignore[method-assign, assignment]

    def infer(self) -> ir.Type | Sequence[ir.Type]:
        """Override to compute the result types. The verifier compares them with the op's."""
        raise NotImplementedError

    def check(self) -> None:
        """Override to verify the op further, with `require` or by raising an `Error`."""

    def fold(self) -> Any:
        """Override to give `canonicalize` a rule: return what replaces the op, or `None`."""

    if TYPE_CHECKING:
        # Its parameters are the operand fields, so they differ from op to op.
        def evaluate(self, *arrays: Any, **_: Any) -> Any: ...

    def compute(self, arrays: Sequence[Any], run: RunBody | None = None) -> list[Any]:
        """The results' arrays for the operands' arrays, by the op's NumPy meaning, `evaluate`.

        `run` runs the regions that `evaluate` asks for.
        """
        if not hasattr(self, "evaluate"):
            raise Error(f"'{self.name}' has no 'evaluate' method, so it cannot be run", at=self)
        bodies = body_functions(self, run) if run else {}
        try:
            with np.errstate(all="ignore"):
                value = self.evaluate(*self.schema.operand_group.split(self, arrays), **bodies)
        except Exception as exception:
            raise blame(exception, f"evaluating '{self.name}'", self)  # noqa: B904
        several = self.schema.result_group.flexible or len(self.results) != 1
        return [np.asarray(item) for item in (value or () if several else [value])]

    def fields(self) -> dict[str, Any]:
        """The operands and attributes by name, as the builder takes them."""
        return {field.name: getattr(self, field.name) for field in self.schema.parameters}

    def rebuild(self, **changes: Any) -> Self:
        """Builds a new op of this kind, with some fields changed."""
        if not (self.infers or SameType in self.schema.traits):
            changes.setdefault("result_types", self.results.types)
        return type(self)(**self.fields() | changes)

    def __setattr__(self, name: str, value: Any) -> None:
        # Python would keep it on this handle, and the op would silently stay as it is.
        fields = [] if hasattr(type(self), name) else self.schema.parameters
        if fields and (hint := suggestion(name, (field.name for field in fields), likeness=0.75)):
            raise Error(f"'{self.name}' has no field '{name}'{hint}", at=self)
        super().__setattr__(name, value)

    def erase(self) -> None:
        """Erases the op, or raises an `Error` if it still has uses."""
        from optpy.rewriting.editing import erase

        erase(self)


def builder(kind: Callable[P, Op]) -> Callable[P, Value]:
    """A function that builds an op of this kind and returns its one result."""

    def build(*arguments: P.args, **keywords: P.kwargs) -> Value:
        return kind(*arguments, **keywords).results[0]

    build.__doc__ = kind.__doc__
    return build


def has_trait(op: ir.OpView | None, trait: Trait) -> bool:
    """Whether `op` is defined in Python and declares `trait`."""
    return isinstance(op, Op) and trait in op.schema.traits


def inferred_types(op: Op) -> list[ir.Type]:
    inferred = op.infer()
    return [inferred] if isinstance(inferred, ir.Type) else list(inferred)


def _build(
    op: Op, operands: Sequence[Any], values: Sequence[Any], types: Sequence[ir.Type] | None
) -> None:
    kind, schema, context = type(op), op.schema, ir.Context.current
    if type(context) is not Context or kind not in context.definitions:
        kind.dialect.load(context := current_context())
    try:
        attributes = {}
        if values:
            for field, value in zip(schema.attributes, values, strict=True):
                if value is not None or field.arity == "single":
                    attributes[field.name] = encode(field, value)
        if schema.operand_group.flexible:
            operands = schema.operand_group.flatten(operands, attributes)
        for operand in operands:
            if not isinstance(operand, ir.Value):
                operands = [_as_value(operand) for operand in operands]
                break
        if types is not None:
            _create(op, _flat_types(schema.result_group, types, attributes), operands, attributes)
        elif kind.infers:
            _create_inferring(op, operands, attributes)
        elif SameType in schema.traits and operands:
            _create(op, [operands[0].type] * len(schema.results), operands, attributes)
        elif len(schema.results) > schema.result_group.flexible:
            raise Error("cannot infer its result types: pass result_types=[...]")
        else:
            _create(op, [], operands, attributes)
    except Error as error:
        message = f"'{kind.OPERATION_NAME}' op {error.message}"
        raise Error(message, at=ir.Location.current) from None
    context.handles.note(op)


def _build_nothing(op: Op, *arguments: Any, **keywords: Any) -> None:
    raise Error(f"{type(op).__name__} is only a base of ops: its class statement has no 'name='")


def _create(op: Op, types: Sequence[ir.Type], operands: Sequence[Value], attributes: Any) -> None:
    regions = len(op.schema.regions)
    name = op.OPERATION_NAME
    ir.OpView.__init__(op, ir.Operation.create(name, types, operands, attributes, None, regions))


def _create_inferring(op: Op, operands: Sequence[Value], attributes: Any) -> None:
    # `infer` reads fields, so it needs an op: the results get their types afterwards.
    fixed = not op.schema.result_group.flexible
    draft = op if fixed else type(op).__new__(type(op))
    _create(draft, [ir.NoneType.get()] * len(op.schema.results), operands, attributes)
    try:
        types = inferred_types(draft)
        if fixed:
            for value, type_ in zip(op.results, types, strict=True):
                value.set_type(type_)
            return
    except BaseException:
        ir.OpView.erase(draft)
        raise
    ir.OpView.erase(draft)
    _create(op, types, operands, attributes)


def _as_value(operand: Any) -> Value:
    if isinstance(operand, ir.OpView | ir.Operation) and len(operand.results) == 1:
        return operand.results[0]
    if not isinstance(operand, ir.Value):
        got = "none" if operand is REQUIRED else type(operand).__name__
        raise Error(f"needs a Value for each operand, but got {got}")
    return operand


def _flat_types(group: Group, types: Sequence[Any], attributes: Any) -> list[ir.Type]:
    nested = group.flexible and not all(isinstance(type_, ir.Type) for type_ in types)
    return group.flatten(types, attributes) if nested else list(types)


def _schema_of(cls: type[Op]) -> Schema:
    bases = [vars(base) for base in reversed(cls.__mro__)]
    fields = {field.name: field for base in bases for field in base.get("_declared", [])}
    traits = {trait for base in bases for trait in base.get("_traits", [])}
    if ConstantLike in traits:
        traits.add(Pure)
    if (cls.infers or SameType in traits) and all(f.role != "result" for f in fields.values()):
        fields["result"] = Field.of(Declared("result", Result, REQUIRED))
    return Schema(fields.values(), traits)


def _check_declaration(cls: type[Op]) -> None:
    for trait in cls._traits:
        if not isinstance(trait, Trait):
            raise declaration_error(f"{trait!r} is not a trait")
    if "verify" in vars(cls):
        raise declaration_error("'verify' runs all of MLIR's checks: name yours 'check'", "verify")
    for name, member in vars(cls).items():
        if any(member is kind for kind in (Value, Result, Region)):
            raise declaration_error(f"a field is declared with ':', as in '{name}: Value'", name)
    for field in cls._declared:
        taken = hasattr(Op, field.name) or field.name in ("self", "result_types", "dialect")
        if taken and (field.name, field.role) != ("result", "result"):
            message = f"every op has a '{field.name}' already: give the field another name"
            raise declaration_error(message, field.name)


def _check_evaluate(cls: type[Op]) -> None:
    if not inspect.isfunction(evaluate := vars(cls).get("evaluate")):
        return
    parameters = ["self", *(field.name for field in cls.schema.operands)]
    try:
        inspect.signature(evaluate).bind(*parameters, **dict.fromkeys(regions_asked_for(cls)))
    except TypeError:
        message = f"'evaluate' takes one argument for each operand: ({', '.join(parameters)})"
        if regions := ", ".join(field.name for field in cls.schema.regions):
            message += f", and then any of its regions by name: {regions}"
        raise declaration_error(message, "evaluate") from None


def _add_accessors(cls: type[Op]) -> None:
    schema = cls.schema
    for group, flat in ((schema.operand_group, "operands"), (schema.result_group, "results")):
        for index, field in enumerate(group.fields):
            setattr(cls, field.name, _value_accessor(group, getattr(ir.OpView, flat).fget, index))
    if [(field.name, field.arity) for field in schema.results] == [("result", "single")]:
        cls.result = ir.OpView.result  # the same, but faster
    for index, field in enumerate(schema.regions):
        setattr(cls, field.name, property(lambda op, index=index: op.regions[index]))  # type: ignore[misc]
    for field in schema.attributes:
        setattr(cls, field.name, _attribute_accessor(field))


def _value_accessor(group: Group, flat: Callable[[Op], Any], index: int) -> property:
    def set_(op: Op, value: Value) -> None:
        sizes, field = group.sizes(op, len(flat(op))), group.fields[index]
        if field.role != "operand" or field.arity == "variadic" or not sizes[index]:
            raise Error(f"cannot assign to '{field.name}': build a new op, as with 'rebuild'")
        op.operands[sum(sizes[:index])] = _as_value(value)

    if all(field.arity == "single" for field in group.fields[: index + 1]):
        return property(lambda op: flat(op)[index], set_)
    return property(lambda op: group.split(op, flat(op))[index], set_)


def _attribute_accessor(field: Field) -> property:
    assert field.codec
    name, default, decode = field.name, field.default, field.codec.decode

    def get(op: Op) -> Any:
        attribute = op.attributes.get(name)
        if attribute is None:
            if default is REQUIRED:
                raise Error(f"needs the attribute '{name}'")
            return default
        try:
            return decode(attribute)
        except Error as error:
            raise Error(f"attribute '{name}' {error.message}") from None

    def set_(op: Op, value: Any) -> None:
        if value is not None:
            with op.context, op.location:
                op.attributes[name] = encode(field, value)
        elif name in op.attributes:
            del op.attributes[name]

    return property(get, set_)
