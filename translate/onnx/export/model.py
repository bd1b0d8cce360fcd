"""Puts a model together from a module's entry function, and writes it with its weights."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

import numpy as np
from onnx import GraphProto, ModelProto, TensorProto, ValueInfoProto, helper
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
from optpy.translate.onnx.export.wire import serialized

# Smaller tensors stay in the model, where shape inference can read them.
SMALLEST_EXTERNAL = 1024
# External tensors start at multiples of this, so that a runtime can map them.
ALIGNMENT = 4096

_ADVICE = "write ONNX from the graph, at any point before graph-tune"


def write_model(module: Module, output: Output, entry: str | None, external_data: bool) -> None:
    """Writes the function `entry`. The weights go beside it if asked for, or if they must."""
    module = module.clone()
    function = _writable_function(module, entry)
    with module.context:
        body, arrays = _graph_of(function, module.name)
    model = ModelProto(
        ir_version=IR_VERSION,
        opset_import=[helper.make_opsetid("", OPSET)],
        producer_name="opt-py",
        producer_version=version("opt-py"),
    )
    weights = [_weight(name, array) for name, array in arrays.items()]
    pieces = serialized(model, body, weights)
    if external_data or sum(map(len, pieces)) > MAXIMUM_PROTOBUF:
        pieces = serialized(model, body, _written_beside(weights, output))
    output.stream.writelines(pieces)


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


def _graph_of(function: ir.OpView, name: str) -> tuple[GraphProto, dict[str, Array]]:
    """The graph, which lacks its initializers, and their arrays."""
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
    ports = _declared(inputs, arguments), _declared(outputs, results)
    return helper.make_graph(writer.nodes, name, *ports), writer.weights


def _declared(names: Sequence[str], values: Sequence[Value]) -> list[ValueInfoProto]:
    return [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(dtype_of(value)), shape_of(value)
        )
        for name, value in zip(names, values, strict=True)
    ]


def _weight(name: str, array: Array) -> tuple[TensorProto, memoryview]:
    code = helper.np_dtype_to_tensor_dtype(array.dtype)
    data = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).view(np.uint8)
    return TensorProto(name=name, dims=array.shape, data_type=code), data.data


def _written_beside(
    weights: Sequence[tuple[TensorProto, memoryview]], output: Output
) -> Iterator[tuple[TensorProto, memoryview | None]]:
    """Moves the bytes of the large weights to NAME.onnx.data."""
    if output.path is None:
        raise Error("this model keeps its weights in a second file: name the output with -o")
    stream, location = output.sibling(f"{output.path.suffix}.data"), f"{output.path.name}.data"
    for tensor, data in weights:
        if len(data) < SMALLEST_EXTERNAL:
            yield tensor, data
            continue
        stream.write(bytes(-stream.tell() % ALIGNMENT))
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {
            "location": location,
            "offset": stream.tell(),
            "length": len(data),
        }.items():
            tensor.external_data.add(key=key, value=str(value))
        stream.write(data)
        yield tensor, None
