"""The short form that every op of a Python dialect gets from its declaration."""

from optpy.access import Access
from optpy.context import is_native_dialect
from optpy.declaring import element_of
from optpy.define.schema import Schema
from optpy.errors import suggestion
from optpy.registry import DIALECTS
from optpy.script import gpu, text  # noqa: F401  (gpu registers its short forms)
from optpy.script.short_forms import (
    Argument,
    Call,
    Parts,
    ShortForm,
    positions,
    segment_sizes,
    segments,
)
from optpy.script.tree import Signature


def short_form_of(op_name: str) -> ShortForm | None:
    prefix, _, mnemonic = op_name.partition(".")
    # This imports the dialect, which may register short forms.
    dialect = (
        DIALECTS.get(prefix) if prefix.isidentifier() and not is_native_dialect(prefix) else None
    )
    if op_name in ShortForm.registered:
        return ShortForm.registered[op_name]
    return Declared(dialect.ops[mnemonic].schema) if dialect and mnemonic in dialect.ops else None


def accesses(op: Signature) -> list[Access]:
    """How the op uses each operand, as its short form shows it."""
    form = short_form_of(op.name)
    call = form.faithful_call(op) if form else None
    return _accesses(call or Call(), len(op.operand_types))


def _accesses(call: Call, count: int) -> list[Access]:
    read = {position for argument in call.arguments for position in positions(argument)}
    written = set(call.written)
    return [
        Access.IN if each not in written else Access.INOUT if each in read else Access.OUT
        for each in range(count)
    ]


class Declared(ShortForm):
    """Declared attributes are keywords, in their order, and written buffers stand on the left."""

    def __init__(self, schema: Schema) -> None:
        self.operands = schema.operand_group
        names = [field.name for field in schema.attributes]
        self.marks = next(
            (f.name for f in schema.attributes if element_of(f.annotation) is Access), None
        )
        self.keywords = [name for name in names if name != self.marks]

    def shorten(self, op: Signature) -> Call:
        others = dict(op.attributes)
        count = len(op.operand_types)
        stated = segments(others.pop(self.operands.attribute, None), count)
        marks = self._marks(others.pop(self.marks, "[]") if self.marks else None, count)
        keywords = {name: others.pop(name) for name in self.keywords if name in others}
        written = [position for position, mark in enumerate(marks) if mark is not Access.IN]

        arguments: list[Argument] = list(range(count))
        if stated:
            arguments = [
                group if field.arity == "variadic" else group[0] if group else None
                for field, group in zip(self.operands.fields, stated, strict=False)
            ]
        else:
            arguments = arguments[: count - marks.count(Access.OUT)]
        return Call(arguments, keywords, others, written)

    def _marks(self, attribute: str | None, count: int) -> list[Access]:
        """From the op's `Sequence[Access]` attribute, or else from its operands' annotations."""
        if attribute is not None:
            known = {text.quote(access.value): access for access in Access}
            return [known.get(each, Access.IN) for each in text.split(attribute[1:-1])][:count]
        sizes = self.operands.default_sizes(count)
        return [
            next((mark for mark in field.metadata if isinstance(mark, Access)), Access.IN)
            for field, size in zip(self.operands.fields, sizes, strict=True)
            for _ in range(size)
        ][:count]

    def expand(self, call: Call) -> Parts:
        for name in call.keywords:
            if name not in self.keywords:
                raise ValueError(f"has no attribute '{name}'{suggestion(name, self.keywords)}")
        groups = list(map(positions, call.arguments))
        operands = [position for group in groups for position in group]
        operands += [position for position in call.written if position not in operands]
        attributes = call.keywords | call.attributes
        if not all(isinstance(argument, int) for argument in call.arguments):
            attributes[self.operands.attribute] = segment_sizes(groups)
        marks = _accesses(call, len(operands))
        marks = [marks[position] for position in operands]
        if self.marks:
            attributes[self.marks] = f"[{', '.join(text.quote(mark.value) for mark in marks)}]"
        elif call.written and marks != self._marks(None, len(operands)):
            raise ValueError("does not write these operands")
        return Parts(operands, {}, attributes)
