"""Puts a model together from a module's entry function, and writes it with its weights."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version

import numpy as np
from onnx import ModelProto, TensorProto, ValueInfoProto, helper
from onnx.checker import MAXIMUM_PROTOBUF

from optpy import Error, Module, Pipeline, Value, apply_greedily, walk
from optpy.arrays import Array, dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects import graph
from optpy.dialects.low import is_low
from optpy.output import Output
from optpy.passes.codegen.interface import names_of, numbered
from optpy.passes.entry import find_entry
from optpy.passes.irgen.instructions import is_graph
from optpy.translate.onnx.export.nodes import NodeWriter
from optpy.translate.onnx.export.operators import IR_VERSION, OPSET, has_operator
from optpy.translate.onnx.export.rewrites import rewrites

# Smaller tensors stay in the model, where shape inference can read them.
SMALLEST_EXTERNAL = 1024
# External tensors start at multiples of this, so that a runtime can map them.
ALIGNMENT = 4096
# More than the tags and lengths that embedding adds to one tensor.
_FRAMING = 32

_ADVICE = "write ONNX from the graph, at any point before graph-tune"


def write_model(module: Module, output: Output, entry: str | None, external_data: bool) -> None:
    """Writes the function `entry`. The weights go beside it if asked for, or if they must."""
    module = module.clone()
    function = _writable_function(module, entry)
    with module.context:
        model, weights = _model_of(function, module.name)
    size = model.ByteSize() + sum(array.nbytes + _FRAMING for array in weights.values())
    if external_data or size > MAXIMUM_PROTOBUF:
        weights = _write_beside(model, weights, output)
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.raw_data = _little_endian(weights[tensor.name]).tobytes()
    output.stream.write(model.SerializeToString())


def _writable_function(module: Module, entry: str | None) -> ir.OpView:
    """The entry function, rewritten so that each of its ops has an operator."""
    function = find_entry(module, entry, option="--emit='onnx{entry=NAME}'")
    if walk(function, "func.call"):
        name = function.attributes["sym_name"].value
        Pipeline("inline").run(module)
        function = find_entry(module, name)
    if not is_graph(function):
        what = "low instructions" if is_low(function) else "no graph ops"
        raise Error(f"cannot write ONNX: this function holds {what}", at=function, notes=[_ADVICE])
    apply_greedily(function, rewrites())
    for op in function.regions[0].blocks[0]:
        name = op.operation.name
        if not has_operator(name) and name not in ("graph.constant", "func.return"):
            raise Error(f"ONNX has no operator for '{name}'", at=op, notes=[_ADVICE])
    return function


def _model_of(function: ir.OpView, name: str) -> tuple[ModelProto, dict[str, Array]]:
    """The model, whose initializers have no data yet, and that data."""
    block = function.regions[0].blocks[0]
    *ops, end = block
    arguments, results = list(block.arguments), list(end.operands)
    inputs = names_of(function, "arg_attrs", numbered("arg", len(arguments)))
    outputs = names_of(function, "res_attrs", numbered("result", len(results)))
    owners: dict[str, Value] = {}
    for label, value in zip(inputs + outputs, arguments + results, strict=True):
        if not label or owners.setdefault(label, value) != value:
            raise Error(
                f"ONNX needs a name for each input and output; '{label}' is not unique", at=function
            )
    writer = NodeWriter(ops, owners)
    writer.names.update(zip(arguments, inputs, strict=True))
    first_names = {value: label for label, value in reversed(owners.items())}
    for op in ops:
        if not isinstance(op, graph.Constant):
            writer.add(op, first_names.get(op.results[0]))
    for label, value in owners.items():
        if writer.names.get(value) != label:
            writer.copy(value, label)
    initializers = [
        TensorProto(name=label, dims=a.shape, data_type=helper.np_dtype_to_tensor_dtype(a.dtype))
        for label, a in writer.weights.items()
    ]
    body = helper.make_graph(
        writer.nodes, name, _declared(inputs, arguments), _declared(outputs, results), initializers
    )
    model = helper.make_model(
        body,
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="opt-py",
        producer_version=version("opt-py"),
    )
    return model, writer.weights


def _declared(names: Sequence[str], values: Sequence[Value]) -> list[ValueInfoProto]:
    return [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(dtype_of(value)), shape_of(value)
        )
        for name, value in zip(names, values, strict=True)
    ]


def _little_endian(array: Array) -> Array:
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<"))


def _write_beside(
    model: ModelProto, weights: Mapping[str, Array], output: Output
) -> dict[str, Array]:
    """Writes the large weights to NAME.onnx.data, straight from memory. Returns the others."""
    if output.path is None:
        raise Error("this model keeps its weights in a second file: name the output with -o")
    stream, small = output.sibling(f"{output.path.suffix}.data"), {}
    for tensor in model.graph.initializer:
        array = weights[tensor.name]
        if array.nbytes < SMALLEST_EXTERNAL:
            small[tensor.name] = array
            continue
        stream.write(bytes(-stream.tell() % ALIGNMENT))
        place = {
            "location": f"{output.path.name}.data",
            "offset": stream.tell(),
            "length": array.nbytes,
        }
        stream.write(_little_endian(array).data)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
    return small
