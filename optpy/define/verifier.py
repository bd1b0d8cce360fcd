"""The verifier that an op's declaration implies."""

from collections.abc import Callable, Sequence
from typing import Any

from optpy.bindings import ir
from optpy.context import Context
from optpy.declaring import REQUIRED
from optpy.define.ops import Op, inferred_types
from optpy.define.schema import Group, types_of
from optpy.define.traits import SameType
from optpy.errors import Diagnostic, Error, blame, suggestion

Check = Callable[[Any], object]


class OtherOpError(Error):
    """A fault that one op's `check` finds in another op, such as a user of its result."""

    def __init__(self, message: str, culprit: ir.OpView) -> None:
        super().__init__(message, at=culprit)
        self.culprit = culprit


def checks_of(kind: type[Op]) -> list[Check]:
    """Only the checks that this kind of op needs, since they run on every op after every pass."""
    schema = kind.schema
    checks: list[Check] = []
    for group, flat in ((schema.operand_group, "operands"), (schema.result_group, "results")):
        if group.flexible or any(field.types for field in group.fields):
            checks.append(_check_types(group, flat))
    if not schema.results:
        checks.append(_check_no_results)
    if schema.attributes:
        checks.append(_check_attributes)
    if SameType in schema.traits:
        checks.append(_check_same_type)
    if kind.infers:
        checks.append(_check_inferred)
    if kind.check is not Op.check:
        checks.append(kind.check)
    return checks


def report(exception: Exception, op: Op) -> None:
    """Hands MLIR a failure of a verifier. No exception may unwind through MLIR's frames."""
    exception = _miscount(op) or exception
    if isinstance(exception, OtherOpError):
        op = exception.culprit
    first = blame(exception, f"the verifier of '{op.name}'").diagnostics[0]
    message = f"'{op.name}' op {first.message}" if isinstance(exception, Error) else first.message
    Context.of(op.context).emit(Diagnostic.at(op, message)._replace(notes=first.notes))


def _miscount(op: Op) -> Error | None:
    # IRDL checks the counts, at no cost in Python, but only after the checks that rely on them.
    schema = op.schema
    try:
        schema.operand_group.sizes(op, len(op.operands))
        if schema.results:
            schema.result_group.sizes(op, len(op.results))
    except Error as error:
        return error
    if len(op.regions) != len(schema.regions):
        return Error(f"has {len(op.regions)} regions, but takes {len(schema.regions)}")
    return None


def _check_types(group: Group, flat: str) -> Check:
    def check(op: Op) -> None:
        types: Sequence[ir.Type] = types_of(getattr(op, flat))
        fields = group.fields
        if group.flexible:
            sizes = group.sizes(op, len(types))
            fields = [f for f, size in zip(fields, sizes, strict=True) for _ in range(size)]
        for field, type_ in zip(fields, types, strict=True):
            if field.types and not isinstance(type_, field.types):
                wanted = " or ".join(kind.__name__ for kind in field.types)
                raise Error(f"{group.role} '{field.name}' must be a {wanted}, but is {type_}")

    return check


def _check_no_results(op: Op) -> None:
    if len(op.results):
        raise Error("declares no result: give it a Result field, 'infer' or the trait SameType")


def _check_attributes(op: Op) -> None:
    present = op.attributes.keys()
    for field in op.schema.attributes:
        if field.name in present:
            getattr(op, field.name)  # reading it checks its kind
            continue
        declared = {field.name for field in op.schema.attributes}
        # Any op may carry further attributes, but a misspelling would silently give the default.
        for name in present:
            is_extra = name not in declared and "." not in name
            if is_extra and (hint := suggestion(name, [field.name], likeness=0.75)):
                raise Error(f"has no attribute '{name}'{hint}")
        if field.default is REQUIRED:
            raise Error(f"needs the attribute '{field.name}'")


def _check_same_type(op: Op) -> None:
    types = types_of(op.operands) + op.results.types
    for type_ in types:
        if type_ != types[0]:
            raise Error(f"needs one type for operands and results, but has {types[0]} and {type_}")


def _check_inferred(op: Op) -> None:
    inferred = inferred_types(op)
    if inferred != op.results.types:
        wanted, got = (", ".join(map(str, types)) for types in (inferred, op.results.types))
        raise Error(f"result must be {wanted}, but is {got}")
