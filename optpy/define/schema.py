"""What an op's class declares: its operands, attributes, results and regions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeAlias, get_args, get_origin

from optpy.bindings import ir
from optpy.declaring import REQUIRED, Declared, declaration_error, element_of, without_none
from optpy.define.codecs import Codec, codec_for
from optpy.define.traits import Trait
from optpy.errors import Error

Value: TypeAlias = ir.Value
Result: TypeAlias = ir.OpResult
Region: TypeAlias = ir.Region

Role: TypeAlias = Literal["operand", "attribute", "result", "region"]
Arity: TypeAlias = Literal["single", "optional", "variadic"]

_ROLES: dict[Any, Role] = {Value: "operand", Result: "result", Region: "region"}


def types_of(values: Iterable[Value]) -> list[ir.Type]:
    return [value.type for value in values]


def result(*, init: Literal[False] = False) -> Any:
    """Tells a type checker that a `Result` field is no parameter of the builder."""
    return REQUIRED


def region(*, init: Literal[False] = False) -> Any:
    """Tells a type checker that a `Region` field is no parameter of the builder."""
    return REQUIRED


@dataclass(frozen=True)
class Field:
    """One declared field. `metadata` is what follows the type in `Annotated[...]`."""

    name: str
    annotation: Any
    default: Any
    role: Role
    arity: Arity
    metadata: tuple[Any, ...] = ()
    codec: Codec | None = None

    @classmethod
    def of(cls, declared: Declared) -> "Field":
        name, annotation, default = declared
        plain, metadata = _unwrap(annotation)
        plain, optional = without_none(plain)
        element = element_of(plain)
        inner, more = _unwrap(element or plain)
        if role := _ROLES.get(inner):
            arity: Arity = "variadic" if element else "optional" if optional else "single"
            if role == "region" and arity != "single":
                raise declaration_error(f"region '{name}' cannot be {arity}", name)
            if any(isinstance(item, str | ir.Type) for item in metadata + more):
                message = f"constrain '{name}' with a class, such as ir.F32Type, or in 'check'"
                raise declaration_error(message, name)
            return cls(name, annotation, default, role, arity, metadata + more)
        codec = codec_for(plain if element else inner)
        if codec is None:
            raise declaration_error(
                f"field '{name}' cannot have the type {getattr(plain, '__name__', plain)}: use "
                "Value, Result, Region, bool, int, float, str, an enum, an array, an MLIR type "
                "or attribute, or a Sequence of one of these",
                name,
            )
        default = None if optional and default is REQUIRED else default
        arity = "optional" if optional else "single"
        return cls(name, annotation, default, "attribute", arity, metadata + more, codec)

    @cached_property
    def types(self) -> tuple[type, ...]:
        """The classes that the type of this operand or result must be one of; empty for any."""
        members = (member for item in self.metadata for member in get_args(item) or [item])
        return tuple(m for m in members if isinstance(m, type) and issubclass(m, ir.Type))


class Group:
    """The operand fields or the result fields of an op, and how they share out its flat list.

    Optional fields are filled from the left, and the first variadic one takes the rest. Any other
    split stands in the attribute `operand_segments` or `result_segments`.
    """

    def __init__(self, role: Role, fields: Sequence[Field]) -> None:
        self.role = role
        self.fields = fields
        self.attribute = f"{role}_segments"
        self.flexible = sum(field.arity != "single" for field in fields)
        self.variadic = any(field.arity == "variadic" for field in fields)

    def default_sizes(self, count: int) -> list[int]:
        spare = max(0, count - (len(self.fields) - self.flexible))
        sizes = [int(field.arity == "single") for field in self.fields]
        for arity, most in (("optional", 1), ("variadic", spare)):
            for index, field in enumerate(self.fields):
                if field.arity == arity:
                    sizes[index] = min(most, spare)
                    spare -= sizes[index]
        return sizes

    def sizes(self, op: ir.OpView, count: int) -> list[int]:
        """How many of the op's `count` values each field has."""
        stated = op.attributes.get(self.attribute) if self.flexible > 1 else None
        if stated is None:
            sizes = self.default_sizes(count)
            if sum(sizes) != count:
                names = ", ".join(field.name for field in self.fields)
                raise Error(f"has {count} {self.role}s, but takes ({names})")
            return sizes
        sizes = list(stated) if isinstance(stated, ir.DenseI32ArrayAttr) else []
        allowed = {"single": (1,), "optional": (0, 1), "variadic": range(count + 1)}
        fits = all(n in allowed[f.arity] for f, n in zip(self.fields, sizes, strict=False))
        if not (fits and len(sizes) == len(self.fields) and sum(sizes) == count):
            raise Error(f"attribute '{self.attribute}' does not fit its {count} {self.role}s")
        return sizes

    def split(self, op: ir.OpView, flat: Sequence[Any]) -> list[Any]:
        """One item for each field: a value, a value or `None`, or a list."""
        if not self.flexible:
            return list(flat)
        items, start = [], 0
        for field, size in zip(self.fields, self.sizes(op, len(flat)), strict=True):
            part = [flat[index] for index in range(start, start + size)]
            items.append(part if field.arity == "variadic" else part[0] if part else None)
            start += size
        return items

    def flatten(self, items: Iterable[Any], attributes: dict[str, ir.Attribute]) -> list[Any]:
        """The inverse of `split`. It adds the segments to `attributes` if they are needed."""
        parts = [
            list(item or ()) if field.arity == "variadic" else [] if item is None else [item]
            for field, item in zip(self.fields, items, strict=True)
        ]
        flat, sizes = [value for part in parts for value in part], list(map(len, parts))
        if self.flexible > 1 and sizes != self.default_sizes(len(flat)):
            attributes[self.attribute] = ir.DenseI32ArrayAttr.get(sizes)
        return flat


class Schema:
    """The fields of an op, in declared order and by role, and its traits."""

    def __init__(self, fields: Iterable[Field], traits: Iterable[Trait]) -> None:
        self.fields = list(fields)
        self.traits = frozenset(traits)
        self.operands = self._having("operand")
        self.attributes = self._having("attribute")
        self.results = self._having("result")
        self.regions = self._having("region")
        self.parameters = [f for f in self.fields if f.role in ("operand", "attribute")]
        self.operand_group = Group("operand", self.operands)
        self.result_group = Group("result", self.results)

    def _having(self, role: Role) -> list[Field]:
        return [field for field in self.fields if field.role == role]


def _unwrap(annotation: Any) -> tuple[Any, tuple[Any, ...]]:
    if get_origin(annotation) is Annotated:
        plain, *metadata = get_args(annotation)
        return plain, tuple(metadata)
    return annotation, ()
