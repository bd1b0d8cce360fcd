"""The base classes of types and attributes that are defined in Python."""

from abc import ABC
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from optpy.bindings import ir
from optpy.context import current_context
from optpy.declaring import claim, declaration_error, declared_fields
from optpy.define.dialect import Dialect, check_name
from optpy.define.schema import Field
from optpy.define.signatures import constructor, encode, tuple_of
from optpy.errors import Error


@dataclass_transform(eq_default=False)
class Parametric(ABC):
    """What types and attributes share: each field is a parameter, given as a plain value."""

    dialect: ClassVar[Dialect]
    full_name: ClassVar[str]
    parameters: ClassVar[Sequence[Field]] = ()
    native: ClassVar[Any]

    def __init_subclass__(cls, name: str | None = None, dialect: Dialect | None = None) -> None:
        added = [Field.of(declared) for declared in declared_fields(cls)]
        for index, field in enumerate(added, len(cls.parameters)):
            if field.role != "attribute" or field.arity != "single":
                message = f"parameter '{field.name}' must be a plain value that is never None"
                raise declaration_error(message, field.name)
            if any(hasattr(base, field.name) for base in cls.__bases__):
                raise declaration_error(f"the name '{field.name}' is taken", field.name)
            setattr(cls, field.name, _accessor(field, index))
        cls.parameters = [*cls.parameters, *added]
        if dialect is not None:
            cls.dialect = dialect
        if name is not None:
            is_type = issubclass(cls, ir.Type)
            keyword = "type" if is_type else "attribute"
            owner = check_name(keyword, name, getattr(cls, "dialect", None))
            cls.full_name = f"{owner.name}.{name}"
            call = f"self._build({tuple_of(cls.parameters)})"
            cls.__init__ = constructor(cls.__name__, cls.parameters, [], call)  # type: ignore[method-assign]
            table: dict[str, Any] = owner.types if is_type else owner.attributes
            claim(keyword, cls.full_name, cls, table.get(name))
            table[name] = cls

    def check(self) -> None:  # noqa: B027
        """Override to verify the parameters, with `require` or by raising an `Error`."""

    def validate(self) -> None:
        """Raises an `Error` if a parameter is of the wrong kind, or `check` objects."""
        try:
            for field in self.parameters:
                getattr(self, field.name)
            self.check()
        except Error as error:
            raise Error(f"{self}: {error.message}") from None

    @classmethod
    def wrap(cls, native: Any) -> Any:
        """The instance of this class for MLIR's dynamic type or attribute."""
        instance = cls.native.__new__(cls)
        cls.native.__init__(instance, native)
        return instance

    def _build(self, values: Sequence[Any]) -> None:
        context = current_context()
        if type(self) not in context.definitions:
            self.dialect.load(context)
        encoded = [encode(f, value) for f, value in zip(self.parameters, values, strict=True)]
        self.native.__init__(self, self.native.get(self.full_name, encoded))
        self.validate()


def _parametric(native: type) -> type:
    # The bindings' classes allow one base only, so the members are copied instead of inherited.
    members = {name: member for name, member in vars(Parametric).items() if name not in vars(ABC)}
    base = type("Parametric", (native,), {**members, "native": native})
    return Parametric.register(base)


if TYPE_CHECKING:

    class _Type(Parametric, ir.DynamicType): ...  # type: ignore[misc]

    class _Attribute(Parametric, ir.DynamicAttr): ...  # type: ignore[misc]
else:
    _Type, _Attribute = _parametric(ir.DynamicType), _parametric(ir.DynamicAttr)


class Type(_Type):
    """A type, written `!dialect.name<parameters>`. Calling the class gives an instance."""


class Attribute(_Attribute):
    """An attribute, written `#dialect.name<parameters>`. Calling the class gives an instance."""


def _accessor(field: Field, index: int) -> property:
    assert field.codec
    decode = field.codec.decode

    def get(self: Any) -> Any:
        try:
            return decode(self.params[index].maybe_downcast())
        except Error as error:
            raise Error(f"parameter '{field.name}' {error.message}") from None

    return property(get)
