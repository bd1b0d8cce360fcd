"""Finds the bodies of operators that the ONNX standard defines as functions.

Importing this module imports all of `onnx`, which is slow, so it waits until a model needs it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from onnx import AttributeProto, FunctionProto, NodeProto, TypeProto, defs, helper
from onnx.checker import ValidationError
from onnx.shape_inference import InferenceError, infer_node_outputs

from optpy import Error, require
from optpy.translate.onnx.importers import Operand, TensorSequence, layout_of

Schema: TypeAlias = Any  # onnx's type stubs lack the members that concern functions

NEWEST_OPSET = defs.onnx_opset_version()


def schema_at(domain: str, operator: str, opset: int) -> Schema | None:
    known = 0 < opset < 2**31 and defs.has(operator, opset, domain)
    return defs.get_schema(operator, opset, domain) if known else None


def has_changed(operator: str, opset: int, later_opset: int) -> bool:
    then, later = schema_at("", operator, opset), schema_at("", operator, later_opset)
    return then is None or later is None or then.since_version != later.since_version


def defining_schema(domain: str, operator: str, opset: int) -> Schema | None:
    """The version of an operator that holds in `opset`, if it has a function body."""
    schema = schema_at(domain, operator, opset)
    defined = schema and (schema.has_function or schema.has_context_dependent_function)
    return schema if defined else None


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
    types = [_type_of(input) for input in inputs]
    _check_call(schema, call, types)
    if schema.has_context_dependent_function:
        text = schema.get_context_dependent_function_with_opset_version(
            max(schema.context_dependent_function_opset_versions),
            call.SerializeToString(),
            [type.SerializeToString() for type in types],
        )
    else:
        text = schema.get_function_with_opset_version(max(schema.function_opset_versions))
    body: FunctionProto = FunctionProto.FromString(text)
    require(body.node, "is not defined for these inputs and attributes")
    return body


def _check_call(schema: Schema, call: NodeProto, types: Sequence[TypeProto]) -> None:
    """Checks that a call has the inputs and attributes that the body relies on."""
    for attribute in call.attribute:
        name = attribute.name
        require(name in schema.attributes, f"has the unsupported attribute '{name}'")
        if name == "reduction" and schema.name.endswith("Loss"):  # the body sums for any other
            given = attribute.s.decode()
            require(given in ("none", "sum", "mean"), f"has a bad 'reduction': it is {given!r}")
    typed = {name: type for name, type in zip(call.input, types, strict=True) if name}
    try:
        infer_node_outputs(schema, call, typed)
    except (ValidationError, InferenceError) as error:
        raise Error(f"is not valid: {str(error).splitlines()[0]}") from None


def _type_of(operand: Operand | None) -> TypeProto:
    if operand is None:
        return TypeProto()
    if isinstance(operand, TensorSequence):
        return helper.make_sequence_type_proto(_type_of(next(iter(operand.items), None)))
    dtype, shape = layout_of(operand)
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(dtype), shape)
