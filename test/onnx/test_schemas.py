"""Every importer against every version of its operator's schema."""

import ast
import inspect
import textwrap
import typing

import numpy as np
import pytest
from onnx import defs, helper
from onnx_models import one_node

import optpy
from optpy.arrays import dtype_of
from optpy.translate.onnx import Model, tensors
from optpy.translate.onnx.functions import NEWEST_OPSET, schema_at
from optpy.translate.onnx.importers import IMPORTERS
from optpy.translate.onnx.support import OLDEST_OPSET, refusal

OPERATORS = sorted(operator for domain, operator in IMPORTERS if not domain)

# Strings are no element type of ours.
REFUSED = {("Constant", "value_string"), ("Constant", "value_strings")}
WITHOUT_EFFECT = {
    "Cast": {"saturate", "round_mode"},  # they concern 8-bit floats
    "CastLike": {"saturate", "round_mode"},
    "QuantizeLinear": {"saturate"},
    "Dropout": {"seed"},  # training mode is refused
    "Range": {"stash_type"},  # it is computed in f64
    "SequenceEmpty": {"dtype"},
    "TopK": {"sorted"},  # sorted is one of the allowed orders
}
# The importer's default is None, and tests of results check what that stands for.
DECIDED_IN_THE_BODY = {"Clip", "Dropout", "Hardmax", "LogSoftmax", "Softmax", "Pad"}
DECIDED_IN_THE_BODY |= {"MeanVarianceNormalization"}
NOT_FOR_AN_IMAGE = {
    "ConstantOfShape",
    "EyeLike",
    "NonZero",
    "Resize",
    "SequenceConstruct",
    "SplitToSequence",
}
DTYPES = {
    f"tensor({tensors.type_name(code)})": dtype.name for code, dtype in tensors.DTYPES.items()
}


def versions(operator):
    """The schemas that the importer is used for."""
    node = helper.make_node(operator, [], [])
    schemas = (schema_at("", operator, opset) for opset in range(OLDEST_OPSET, NEWEST_OPSET + 1))
    unique = {schema.since_version: schema for schema in schemas if schema}
    return [s for since, s in unique.items() if not refusal(node, {"": max(since, OLDEST_OPSET)})]


def parameters(operator):
    found = inspect.signature(IMPORTERS["", operator].function).parameters
    return {name: parameter for name, parameter in found.items() if name != "node"}


@pytest.mark.parametrize("operator", OPERATORS)
def test_an_importer_fits_its_schemas(operator):
    annotations, declared = IMPORTERS["", operator].annotations, parameters(operator)
    inputs = [p for p in declared.values() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.VAR_POSITIONAL)]
    assert versions(operator)
    for schema in versions(operator):
        for index, formal in enumerate(schema.inputs):
            if formal.option == schema.FormalParameterOption.Variadic:
                assert inputs[-1].kind == inspect.Parameter.VAR_POSITIONAL
            elif formal.option == schema.FormalParameterOption.Optional:
                assert inputs[index].default is not inspect.Parameter.empty, formal.name
            else:
                assert index < len(inputs), formal.name
        for name, attribute in schema.attributes.items():
            assert (name in annotations) != ((operator, name) in REFUSED), name
            if attribute.type == attribute.type.STRING and name in annotations:
                listed = typing.get_origin(annotations[name]) is typing.Literal
                assert listed or name in {"equation", *WITHOUT_EFFECT.get(operator, ())}, name
            if name in declared and not attribute.required:
                assert_same_default(operator, attribute, declared[name].default)


def assert_same_default(operator, attribute, ours):
    assert ours is not inspect.Parameter.empty, attribute.name
    if not attribute.default_value.type or (ours is None and operator in DECIDED_IN_THE_BODY):
        return
    theirs = helper.get_attribute_value(attribute.default_value)
    if isinstance(theirs, bytes):
        assert ours == theirs.decode().replace("bilinear", "linear"), attribute.name
    else:
        assert np.float32(ours) == theirs, attribute.name


@pytest.mark.parametrize("operator", OPERATORS)
def test_no_parameter_is_ignored(operator):
    source = textwrap.dedent(inspect.getsource(IMPORTERS["", operator].function))
    read = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    assert set(parameters(operator)) - read == WITHOUT_EFFECT.get(operator, set())


def test_an_unknown_attribute_is_refused_by_name():
    x = np.zeros(2, np.float32)
    for schema in defs.get_all_schemas():
        node = helper.make_node(schema.name, [], [])
        if not schema.domain and not refusal(node, {"": NEWEST_OPSET}):
            given = [[0.0]] if schema.name == "NonZero" else [x] * schema.min_input
            proto, arrays = one_node(schema.name, given, opset=NEWEST_OPSET, odd=1)
            with pytest.raises(optpy.Error, match="has the unsupported attribute 'odd'"):
                Model(proto).build(arrays=arrays)


def test_operators_of_one_input_take_every_element_type_that_is_allowed():
    count = 0
    for operator in OPERATORS:
        taken = set()
        for schema in versions(operator):
            simple = schema.min_input == 1 and operator not in NOT_FOR_AN_IMAGE
            if not simple or any(attribute.required for attribute in schema.attributes.values()):
                continue
            opset = max(schema.since_version, OLDEST_OPSET)
            for dtype in {
                DTYPES[name] for name in schema.inputs[0].types if name in DTYPES
            } - taken:
                taken.add(dtype)
                x = np.ones((2, 1, 2, 2), dtype)
                module = Model(one_node(operator, [x], opset=opset)[0]).build().module
                result = dtype_of(*module.body.operations[0].type.results).name
                assert result in {DTYPES.get(name) for name in schema.outputs[0].types}
                assert result == dtype or schema.outputs[0].type_str != schema.inputs[0].type_str
                count += 1
    assert count > 400
