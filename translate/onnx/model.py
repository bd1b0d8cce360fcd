"""A parsed ONNX model, which can be built into a module for any sizes of its inputs."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from google.protobuf.message import DecodeError

from optpy import Context, Error, Module, Value, require
from optpy.arrays import Array, shape_of
from optpy.bindings import ir
from optpy.dialects import graph
from optpy.errors import blame
from optpy.mlir_formats import MODEL_VERSION
from optpy.module import NEWEST_MODEL_VERSION
from optpy.ports import Input, accept
from optpy.source import Source
from optpy.translate.onnx import support
from optpy.translate.onnx.conversion import Conversion, Scope, names_of
from optpy.translate.onnx.importers import Operand
from optpy.translate.onnx.protos import ModelProto
from optpy.translate.onnx.signature import NeedsInputs, bound_shapes, check_dims, declared_input
from optpy.translate.onnx.structure import has_bad_text, opsets_of
from optpy.translate.onnx.tensors import Weights
from optpy.upstream import func

# An input that is larger than this is data, and compiling anew for each value of it would not do.
MOST_ELEMENTS_BY_VALUE = 256


class Specialized(NamedTuple):
    """A module, and the inputs whose contents it has built in. They remain its arguments."""

    module: Module
    by_value: tuple[str, ...]


class Model:
    """An ONNX model whose operators are all supported."""

    def __init__(self, proto: ModelProto, source: Source | None = None) -> None:
        self._proto = proto
        self.source = source or Source("<model>", b"")
        self._weights = Weights(proto.graph, self.source.path)
        self._opsets = opsets_of(proto.opset_import)
        with self._naming_file():
            whole = proto.graph.output and self._opsets
            require(whole, "this ONNX model is empty or truncated: it lacks outputs or an opset")
            support.require_known_opset(self._opsets.get("", 0))
            if support.find_unsupported(proto, in_subgraphs=False):
                raise Error(support.describe(support.find_unsupported(proto, in_subgraphs=True)))
            self.inputs = [
                declared_input(i) for i in proto.graph.input if i.name not in self._weights
            ]
        self.outputs = [output.name for output in proto.graph.output]

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        return cls.read(Source.read(path))

    @classmethod
    def read(cls, source: Source) -> "Model":
        """Parses a model. Of the three copies of its weights, only the arrays are kept."""
        try:
            proto = ModelProto.FromString(source.data)
        except DecodeError:
            problem = "this is not an ONNX model, or it is truncated or damaged"
            raise Error(f"{problem} ({len(source.data):,} bytes)", source.name) from None
        if source.path:
            source.data = b""
        model = cls(proto, source)
        with model._naming_file():
            arrays = model._weights.take_embedded()
        # A message frees no memory until all of it goes.
        model._proto = ModelProto.FromString(proto.SerializeToString())
        model._weights = Weights(model._proto.graph, source.path, arrays)
        return model

    def build(
        self,
        dims: Mapping[str, int] | None = None,
        arrays: Mapping[str, Array] | None = None,
        context: Context | None = None,
    ) -> Specialized:
        """Imports the model for the sizes in `dims`, and for the inputs `arrays` if given.

        Raises `NeedsInputs` if, without `arrays`, a size is open or depends on an input's contents.
        """
        module = Module.create(self.source.stem, context)
        module.source = module.context.source = self.source
        with self._naming_file(), module.building():
            inputs = self.inputs + self._overridden_weights(arrays or {})
            names = [input.name for input in inputs]
            check_dims(inputs, dims or {})
            if arrays is None:
                shapes = bound_shapes(inputs, dims or {})
            else:
                arrays = dict(zip(names, accept(inputs, arrays, dims), strict=True))
                shapes = [arrays[name].shape for name in names]
            main = _declare_main(inputs, shapes, self.outputs)
            arguments = dict(zip(main.arguments, names, strict=True))
            by_value: list[str] = []

            def read_input(argument: Value) -> Array:
                by_value.append(arguments[argument])
                return _contents(arguments[argument], shape_of(argument), arrays)

            conversion = Conversion(self._proto, self.source.path, read_input)
            scope = Scope(
                names_of(dict(zip(names, main.arguments, strict=True)), self._weights), self._opsets
            )
            with ir.InsertionPoint(main.entry_block):
                outputs = conversion.run(self._proto.graph.node, scope, self.outputs)
                results = list(map(partial(_result, conversion), self.outputs, outputs))
                _finish_main(main, results)
            version = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), NEWEST_MODEL_VERSION)
            module.operation.attributes[MODEL_VERSION] = version
        return Specialized(module, tuple(by_value))

    def _overridden_weights(self, arrays: Mapping[str, Array]) -> list[Input]:
        """A weight that is also listed as an input is a constant, unless an array is given."""
        listed = (i for i in self._proto.graph.input if i.name in self._weights)
        return [declared_input(input) for input in listed if input.name in arrays]

    @contextmanager
    def _naming_file(self) -> Iterator[None]:
        try:
            yield
        except Error as error:
            raise blame(error, "importing", self.source.name) from error.__cause__
        except (TypeError, AttributeError):
            if not has_bad_text(self._proto):
                raise
            raise Error(
                "this ONNX model is damaged: a name is not UTF-8", self.source.name
            ) from None


def _contents(name: str, shape: Sequence[int], arrays: Mapping[str, Array] | None) -> Array:
    problem = f"needs a value at compile time that depends on the contents of input '{name}'"
    require(math.prod(shape) <= MOST_ELEMENTS_BY_VALUE, problem)
    if arrays is None:
        advice = "opt-py-run and program.run take it from the arrays that they are given"
        raise NeedsInputs(problem, notes=[advice])
    return arrays[name].copy()


def _result(conversion: Conversion, name: str, output: Operand) -> Value:
    with ir.Location.name(name) as location:
        try:
            return conversion.value(output)
        except Error as error:
            raise Error(f"an output {error.message}", location) from None


def _named(names: Sequence[str]) -> ir.Attribute:
    return ir.ArrayAttr.get([ir.DictAttr.get({"graph.name": ir.StringAttr.get(n)}) for n in names])


def _declare_main(
    inputs: Sequence[Input], shapes: Sequence[graph.Shape], outputs: Sequence[str]
) -> ir.OpView:
    types = []
    for input, shape in zip(inputs, shapes, strict=True):
        try:
            types.append(graph.result_type(shape, input.dtype))
        except Error as error:
            raise Error(f"input '{input.name}' {error.message}") from None
    main = func.FuncOp("main", (types, []))
    main.add_entry_block()
    if inputs:
        main.attributes["arg_attrs"] = _named([input.name for input in inputs])
    main.attributes["res_attrs"] = _named(outputs)
    return main


def _finish_main(main: ir.OpView, results: Sequence[Value]) -> None:
    """Returns `results`, and drops what was only built to compute shapes."""
    func.ReturnOp(results)
    type = ir.FunctionType.get(main.type.inputs, [result.type for result in results])
    main.attributes["function_type"] = ir.TypeAttr.get(type)
    for op in list(main.entry_block)[::-1]:
        if isinstance(op, graph.Node) and all(next(r.uses, None) is None for r in op.results):
            op.operation.erase()
