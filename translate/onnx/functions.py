"""Finds the bodies of operators that the ONNX standard defines as functions.

Importing this module imports all of `onnx`, which is slow, so it waits until a model needs it.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from onnx import (
    AttributeProto,
    FunctionProto,
    NodeProto,
    TypeProto,
    defs,
    helper,
)

from optpy import require
from optpy.translate.onnx.importers import Operand, TensorSequence, layout_of

Schema: TypeAlias = Any  # onnx's type stubs lack the members that concern functions

NEWEST_OPSET = defs.onnx_opset_version()


def schema_at(domain: str, operator: str, opset: int) -> Schema | None:
    known = 0 < opset < 2**31 and defs.has(operator, opset, domain)
    return defs.get_schema(operator, opset, domain) if known else None


@functools.cache
def has_changed(operator: str, opset: int, later_opset: int) -> bool:
    then, later = schema_at("", operator, opset), schema_at("", operator, later_opset)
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


def body_of(
    schema: Schema,
    inputs: Sequence[Operand | None],
    attributes: Mapping[str, AttributeProto],
    outputs: Sequence[str],
) -> FunctionProto:
    """The newest body of `schema`, which is the most careful about overflow, for one call."""
    call = NodeProto(op_type=schema.name, domain=schema.domain, output=outputs)
    call.input.extend("" if input is None else f"x{n}" for n, input in enumerate(inputs))
    for name, attribute in attributes.items():
        call.attribute.append(attribute)
        call.attribute[-1].name = name
    _check_call(schema, call)
    if schema.has_context_dependent_function:
        text = schema.get_context_dependent_function_with_opset_version(
            max(schema.context_dependent_function_opset_versions),
            call.SerializeToString(),
            [_type_of(input).SerializeToString() for input in inputs],
        )
    else:
        text = schema.get_function_with_opset_version(max(schema.function_opset_versions))
    body: FunctionProto = FunctionProto.FromString(text)
    require(body.node, "is not defined for these inputs and attributes")
    return body


def _check_call(schema: Schema, call: NodeProto) -> None:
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


def _type_of(operand: Operand | None) -> TypeProto:
    if operand is None:
        return TypeProto()
    if isinstance(operand, TensorSequence):
        return helper.make_sequence_type_proto(_type_of(next(iter(operand.items), None)))
    dtype, shape = layout_of(operand)
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(dtype), shape)
