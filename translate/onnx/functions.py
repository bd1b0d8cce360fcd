"""Finds the bodies of operators that the ONNX standard defines as functions."""

import functools
from collections.abc import Iterable, Sequence

from onnx import AttributeProto, FunctionProto, NodeProto, OperatorSetIdProto, TypeProto, defs

OLDEST_OPSET = 7  # before it, operators broadcast by other rules
NEWEST_OPSET = defs.onnx_opset_version()


def domain_of(entry: NodeProto | FunctionProto | OperatorSetIdProto) -> str:
    return "" if entry.domain == "ai.onnx" else entry.domain


def opsets_of(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    return {domain_of(entry): entry.version for entry in imports}


def schema_at(domain: str, operator: str, opset: int) -> defs.OpSchema | None:
    return defs.get_schema(operator, opset, domain) if defs.has(operator, opset, domain) else None


@functools.cache
def is_obsolete(operator: str, opset: int) -> bool:
    """Whether a standard operator had a meaning in `opset` that later opsets dropped."""
    oldest = 9 if operator == "Scan" else OLDEST_OPSET
    if opset >= oldest:
        return False
    then, later = schema_at("", operator, opset), schema_at("", operator, oldest)
    return then is None or later is None or then.since_version != later.since_version


@functools.cache
def defining_schema(domain: str, operator: str, opset: int) -> defs.OpSchema | None:
    """The first version of an operator, from `opset` on, that has a function body.

    Bodies were added to many operators long after the operators themselves.
    """
    for version in range(opset, max(opset, NEWEST_OPSET) + 1):
        schema = schema_at(domain, operator, version)
        if schema is None or schema.has_function or schema.has_context_dependent_function:
            return schema
    return None


def default_attributes(schema: defs.OpSchema) -> dict[str, AttributeProto]:
    defaults = {name: attribute.default_value for name, attribute in schema.attributes.items()}
    return {name: default for name, default in defaults.items() if default.type}


def body_of(schema: defs.OpSchema, call: NodeProto, types: Sequence[TypeProto]) -> FunctionProto:
    """The newest body of `schema`, which is the most careful about overflow, for one call."""
    if schema.has_context_dependent_function:
        text = schema.get_context_dependent_function_with_opset_version(
            max(schema.context_dependent_function_opset_versions),
            call.SerializeToString(),
            [type.SerializeToString() for type in types],
        )
    else:
        text = schema.get_function_with_opset_version(max(schema.function_opset_versions))
    return FunctionProto.FromString(text)
