"""The short form that every op of a Python dialect gets from its declaration."""

from optpy.access import Access
from optpy.context import is_native_dialect
from optpy.declaring import element_of
from optpy.define.dialect import Dialect
from optpy.define.schema import Field, Schema
from optpy.errors import suggestion
from optpy.generic import text
from optpy.generic.tree import Signature
from optpy.registry import DIALECTS
from optpy.script import gpu  # noqa: F401  (gpu registers its short forms)
from optpy.script.short_forms import (
    Argument,
    Call,
    Parts,
    ShortForm,
    positions,
    segment_sizes,
    segments,
)

_ACCESS_BY_TEXT = {text.quote(access.value): access for access in (Access.OUT, Access.INOUT)}


def python_dialect_of(op_name: str) -> Dialect | None:
    prefix = op_name.partition(".")[0]
    return None if not prefix.isidentifier() or is_native_dialect(prefix) else DIALECTS.get(prefix)


def short_form_of(op_name: str) -> ShortForm | None:
    dialect = python_dialect_of(op_name)  # first, since importing it may register short forms
    if op_name in ShortForm.registered:
        return ShortForm.registered[op_name]
    declaration = dialect.ops.get(op_name.partition(".")[2]) if dialect else None
    return Declared(declaration.schema) if declaration else None


def accesses(op: Signature) -> list[Access]:
    """How the op uses each operand, as its short form shows it."""
    form = short_form_of(op.name)
    call = (form.faithful_call(op) if form else None) or Call()
    return [call.targets.get(position, Access.IN) for position in range(len(op.operand_types))]


def operand_roles(op: Signature) -> list[str]:
    """The name of the field that each operand belongs to, if the op is declared in Python."""
    form = short_form_of(op.name)
    fields = form.operand_fields(op) if isinstance(form, Declared) else []
    return [field.name for field in fields]


class Declared(ShortForm):
    """Declared attributes are keywords, in their order, and written buffers stand on the left."""

    def __init__(self, schema: Schema) -> None:
        self.operands = schema.operand_group
        listing = (f.name for f in schema.attributes if element_of(f.annotation) is Access)
        self.access_list = next(listing, "")
        self.keywords = [f.name for f in schema.attributes if f.name != self.access_list]

    def operand_fields(self, op: Signature) -> list[Field]:
        count = len(op.operand_types)
        stated = segments(op.attributes.get(self.operands.attribute), count)
        return self._spread(
            list(map(len, stated)) if stated else self.operands.default_sizes(count)
        )

    def _spread(self, sizes: list[int]) -> list[Field]:
        pairs = zip(self.operands.fields, sizes, strict=False)
        return [field for field, size in pairs for _ in range(size)]

    def shorten(self, op: Signature) -> Call:
        others = dict(op.attributes)
        keywords = {name: others.pop(name) for name in self.keywords if name in others}
        listed = dict(enumerate(text.split(others.pop(self.access_list, "[]")[1:-1])))
        targets = {
            position: _ACCESS_BY_TEXT.get(listed.get(position, ""), _mark(field))
            for position, field in enumerate(self.operand_fields(op))
            if _mark(field) is not Access.IN
        }
        count = len(op.operand_types)
        arguments: list[Argument] = [each for each in range(count) if each not in targets]
        if stated := segments(others.pop(self.operands.attribute, None), count):
            arguments = [
                group if field.arity == "variadic" else group[0] if group else None
                for field, group in zip(self.operands.fields, stated, strict=False)
                if _mark(field) is Access.IN
            ]
        return Call(arguments, keywords, others, targets)

    def expand(self, call: Call) -> Parts:
        for name in call.keywords:
            if name not in self.keywords:
                raise ValueError(f"has no attribute '{name}'{suggestion(name, self.keywords)}")
        is_flat = all(isinstance(argument, int) for argument in call.arguments)
        fields = list(self.operands.fields)
        if is_flat:
            fields = self._spread(
                self.operands.default_sizes(len(call.arguments) + len(call.targets))
            )
        writes = sum(_mark(field) is not Access.IN for field in fields)
        if (writes, len(fields) - writes) != (len(call.targets), len(call.arguments)):
            raise ValueError(self._usage())

        arguments, targets = iter(call.arguments), iter(call.targets)
        groups = [positions(next(arguments if _mark(f) is Access.IN else targets)) for f in fields]
        operands = [position for group in groups for position in group]
        attributes = call.keywords | call.attributes
        if not is_flat:
            attributes[self.operands.attribute] = segment_sizes(groups)
        if self.access_list:
            marks = (text.quote(call.targets.get(each, Access.IN).value) for each in operands)
            attributes[self.access_list] = f"[{', '.join(marks)}]"
        return Parts(operands, {}, attributes)

    def _usage(self) -> str:
        read = [f.name for f in self.operands.fields if _mark(f) is Access.IN]
        written = [f"{f.name}[...]" for f in self.operands.fields if f.name not in read]
        return f"takes ({', '.join(read)})" + (
            f" and writes {', '.join(written)}" if written else ""
        )


def _mark(field: Field) -> Access:
    return next((mark for mark in field.metadata if isinstance(mark, Access)), Access.IN)
