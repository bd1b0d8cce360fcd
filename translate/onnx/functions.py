"""Finds the bodies of operators that the ONNX standard defines as functions."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from onnx import AttributeProto, FunctionProto, NodeProto, OperatorSetIdProto, TypeProto, defs

from optpy import require

Schema: TypeAlias = Any  # onnx's type stubs lack the members that concern functions

OLDEST_OPSET = 7  # before it, operators broadcast by other rules
NEWEST_OPSET = defs.onnx_opset_version()


def domain_of(entry: NodeProto | FunctionProto | OperatorSetIdProto) -> str:
    return "" if entry.domain == "ai.onnx" else entry.domain


def opsets_of(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    return {domain_of(entry): entry.version for entry in imports}


def schema_at(domain: str, operator: str, opset: int) -> Schema | None:
    known = 0 < opset < 2**31 and defs.has(operator, opset, domain)
    return defs.get_schema(operator, opset, domain) if known else None


@functools.cache
def is_obsolete(operator: str, opset: int) -> bool:
    """Whether a standard operator had a meaning in `opset` that later opsets dropped."""
    oldest = 9 if operator == "Scan" else OLDEST_OPSET
    if opset >= oldest:
        return False
    then, later = schema_at("", operator, opset), schema_at("", operator, oldest)
    return then is None or later is None or then.since_version != later.since_version


@functools.cache
def defining_schema(domain: str, operator: str, opset: int) -> Schema | None:
    """The version of an operator whose function body stands for it in `opset`, if any.

    Many operators got a body long after they were added, or later got one that cannot overflow.
    So it is the first version with a body, or the last that has the same signature as that.
    """
    if schema_at(domain, operator, opset) is None:
        return None
    later = (schema_at(domain, operator, n) for n in range(opset, max(opset, NEWEST_OPSET) + 1))
    defined = [s for s in later if s and (s.has_function or s.has_context_dependent_function)]
    alike = [schema for schema in defined if _signature(schema) == _signature(defined[0])]
    return alike[-1] if alike else None


def _signature(schema: Schema) -> tuple[list[str], set[str]]:
    return [formal.name for formal in (*schema.inputs, *schema.outputs)], set(schema.attributes)


def default_attributes(schema: Schema) -> dict[str, AttributeProto]:
    defaults = {name: attribute.default_value for name, attribute in schema.attributes.items()}
    return {name: default for name, default in defaults.items() if default.type}


def body_of(schema: Schema, call: NodeProto, types: Sequence[TypeProto]) -> FunctionProto:
    """The newest body of `schema`, which is the most careful about overflow, for one call."""
    if schema.has_context_dependent_function:
        text = schema.get_context_dependent_function_with_opset_version(
            max(schema.context_dependent_function_opset_versions),
            call.SerializeToString(),
            [type.SerializeToString() for type in types],
        )
    else:
        text = schema.get_function_with_opset_version(max(schema.function_opset_versions))
    body: FunctionProto = FunctionProto.FromString(text)
    return body


def check_call(schema: Schema, call: NodeProto) -> None:
    """Checks that a call has the inputs and attributes that the body relies on."""
    for index, formal in enumerate(schema.inputs):
        given = index < len(call.input) and call.input[index]
        optional = formal.option == schema.FormalParameterOption.Optional
        require(given or optional, f"lacks its input '{formal.name}'")
    types = {attribute.name: attribute.type for attribute in call.attribute}
    for name, type in types.items():
        require(name in schema.attributes, f"has the unsupported attribute '{name}'")
        wanted = schema.attributes[name].type
        require(type == int(wanted), f"has a bad '{name}': it must be of type {wanted.name}")
    for name, attribute in schema.attributes.items():
        require(name in types or not attribute.required, f"lacks its attribute '{name}'")
