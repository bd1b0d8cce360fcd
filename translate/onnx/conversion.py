"""Walks ONNX graphs, function bodies included, and builds graph ops at the insertion point."""

import math
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from optpy import Error, Value, require
from optpy.arrays import Array, shape_of
from optpy.bindings import ir
from optpy.dialects import graph
from optpy.errors import Diagnostic
from optpy.translate.onnx import support
from optpy.translate.onnx.folding import Folder
from optpy.translate.onnx.importers import IMPORTERS, Importer, Operand, TensorSequence, layout_of
from optpy.translate.onnx.protos import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
)
from optpy.translate.onnx.structure import domain_of, in_order, node_name, opsets_of
from optpy.translate.onnx.tensors import Weights, attribute_value

MAX_DEPTH = 64
MAX_EXPANDED_NODES = 1_000_000
MOST_SHAPE_ELEMENTS = 2 * graph.MAX_RANK  # a list of pads is the longest


def names_of(local: dict[str, Any], *outer: Any) -> ChainMap[str, Any]:
    """Only `local` is written to, so the outer mappings may be read-only."""
    return ChainMap(local, *outer)


@dataclass(frozen=True)
class Scope:
    """What the nodes of one graph or function body can refer to."""

    names: ChainMap[str, Any]  # operands, or None for an optional input that was left out
    opsets: Mapping[str, int]
    attributes: Mapping[str, AttributeProto] = field(default_factory=dict)
    prefix: str = ""  # of layer names, within a model's own function
    standard: bool = False  # within a body of the standard, whose nodes are not layers
    depth: int = 0


@dataclass
class _Node:
    """The `OnnxNode` that importers get."""

    conversion: "Conversion"
    scope: Scope
    operator: str
    opset: int
    outputs: Sequence[str]

    def value(self, operand: Operand) -> Value:
        return self.conversion.value(operand)

    def known(self, operand: Operand) -> Array:
        if isinstance(operand, np.ndarray):
            return operand
        return self.conversion.folder.evaluate(self.value(operand))

    def run(self, body: GraphProto, arguments: Sequence[Operand]) -> list[Operand]:
        wanted, given = len(body.input), len(arguments)
        require(wanted == given, f"has a subgraph with {wanted} inputs, but gives it {given}")
        names = dict(zip((input.name for input in body.input), arguments, strict=True))
        weights = Weights(body, self.conversion.path)
        scope = replace(
            self.scope,
            names=names_of(names, weights, *self.scope.names.maps),
            depth=self.scope.depth + 1,
        )
        return self.conversion.run(body.node, scope, (output.name for output in body.output))


class Conversion:
    """One import of a model. `read_input` gives the elements of an argument that shapes need."""

    def __init__(
        self, model: ModelProto, path: Path | None, read_input: Callable[[Value], Array]
    ) -> None:
        self.model, self.path = model, path
        self.folder = Folder(read_input)
        self._functions = support.local_functions(model)
        self._constants: dict[int, tuple[Array, Value]] = {}
        self._expanded = 0
        self._placed: Error | None = None

    def value(self, operand: Operand) -> Value:
        if isinstance(operand, ir.Value):
            return operand
        if not isinstance(operand, np.ndarray):
            raise Error(f"needs a tensor, not a {type(operand).__name__}")
        if id(operand) not in self._constants:
            self._constants[id(operand)] = operand, graph.constant(operand)
        return self._constants[id(operand)][1]

    def run(
        self, nodes: Sequence[NodeProto], scope: Scope, outputs: Iterable[str]
    ) -> list[Operand]:
        require(scope.depth <= MAX_DEPTH, f"nests functions and subgraphs over {MAX_DEPTH} deep")
        self._expanded += len(nodes) + 1 if scope.depth else 0
        limit = f"{MAX_EXPANDED_NODES:,} nodes"
        require(self._expanded <= MAX_EXPANDED_NODES, f"expands past the limit of {limit}")
        for node in in_order(nodes, scope.names):
            name = scope.prefix + node_name(node)
            with ir.Location.current if scope.standard else ir.Location.name(name):
                try:
                    self._import(node, scope, name)
                except Error as error:
                    raise self._place(error, node, scope) from error.__cause__
                except Exception as cause:
                    # A malformed node can break any assumption about ranks, lengths and ranges.
                    given = ", ".join(_describe(scope.names.get(input)) for input in node.input)
                    problem = f"has attributes or inputs ({given}) that are not valid for it"
                    raise self._place(Error(f"{problem}: {cause}"), node, scope) from cause
        return [self._look_up(name, scope) for name in outputs]

    def _place(self, error: Error, node: NodeProto, scope: Scope) -> Error:
        """Names the layer, and its operator, in an error that does not name one yet."""
        if error is not self._placed and not scope.standard:
            message = f"{support.operator_name(node)}: {error.message}"
            placed = Diagnostic.at(ir.Location.current, message)
            error.diagnostics[0] = placed._replace(notes=error.diagnostics[0].notes)
            self._placed = error
        return error

    def _look_up(self, name: str, scope: Scope) -> Any:
        if name not in scope.names:
            raise Error(f"needs '{name}', which is never defined, or depends on itself")
        return scope.names[name]

    def _import(self, node: NodeProto, scope: Scope, name: str) -> None:
        key = support.function_key(node)
        opset, importer = scope.opsets.get(key[0], 1), IMPORTERS.get(key[:2])
        inputs = [self._look_up(input, scope) if input else None for input in node.input]
        attributes = _resolved(node.attribute, scope.attributes)
        results: Sequence[Operand]
        if importer is None and (function := self._functions.get(key)):
            defaults = {attribute.name: attribute for attribute in function.attribute_proto}
            inner = replace(scope, attributes=defaults | attributes, prefix=f"{name}/")
            results = self._call(function, inputs, node.output, inner)
        elif refused := support.refusal(node, scope.opsets):
            raise self._unsupported(refused, name, scope)
        elif importer is None:
            results = self._expand(node, opset, inputs, attributes, scope)
        else:
            view = _Node(self, scope, node.op_type, opset, node.output)
            results = self._apply(importer, view, inputs, attributes)
        unmade = [output for output in node.output[len(results) :] if output]
        require(not unmade, f"does not give the outputs {unmade}")
        for output, result in zip(node.output, results, strict=False):
            if output:
                scope.names[output] = result

    def _unsupported(self, operator: str, name: str, scope: Scope) -> Error:
        if scope.standard:
            return Error(f"is defined by way of the unsupported operator {operator}")
        found = {operator: [name]} | support.find_unsupported(self.model, in_subgraphs=True)
        self._placed = Error(support.describe(found))
        return self._placed

    def _apply(
        self,
        importer: Importer,
        node: _Node,
        inputs: Sequence[Operand | None],
        attributes: Mapping[str, AttributeProto],
    ) -> Sequence[Operand]:
        values = {
            name: attribute_value(attribute, self.path) for name, attribute in attributes.items()
        }
        with np.errstate(all="ignore"):
            results = importer(node, inputs, values)
        # A subgraph may read more than its node's inputs.
        closed = not any(isinstance(value, GraphProto) for value in values.values())
        if closed and all(input is None or _is_shape_like(input) for input in inputs):
            return [self._folded(result) for result in results]
        return results

    def _folded(self, result: Operand) -> Operand:
        """Shape arithmetic gives arrays, so that none of it is left in the graph."""
        computable = isinstance(result, ir.Value) and hasattr(result.owner, "evaluate")
        if computable and math.prod(shape_of(result)) <= MOST_SHAPE_ELEMENTS:
            return self.folder.evaluate(result)
        return result

    def _expand(
        self,
        node: NodeProto,
        opset: int,
        inputs: Sequence[Operand | None],
        attributes: dict[str, AttributeProto],
        scope: Scope,
    ) -> list[Operand]:
        """Imports the body by which the standard defines an operator."""
        from optpy.translate.onnx import functions

        schema = functions.defining_schema(domain_of(node), node.op_type, opset)
        assert schema is not None
        attributes = functions.default_attributes(schema) | attributes
        body = functions.body_of(schema, inputs, attributes, node.output)
        return self._call(
            body, inputs, node.output, replace(scope, attributes=attributes, standard=True)
        )

    def _call(
        self,
        function: FunctionProto,
        inputs: Sequence[Operand | None],
        outputs: Sequence[str],
        scope: Scope,
    ) -> list[Any]:
        most = len(function.input)
        require(len(inputs) <= most, f"has {len(inputs)} inputs, but takes at most {most}")
        names = dict.fromkeys(function.input) | dict(zip(function.input, inputs, strict=False))
        opsets = {**scope.opsets, **opsets_of(function.opset_import)}
        # The graph that `SequenceMap` is given may read the names around the call.
        outer = scope.names.maps if scope.standard else []
        scope = replace(scope, names=names_of(names, *outer), opsets=opsets, depth=scope.depth + 1)
        self.run(function.node, scope, ())
        wanted = zip(function.output, outputs, strict=False)
        return [self._look_up(formal, scope) if actual else None for formal, actual in wanted]


def _resolved(
    attributes: Iterable[AttributeProto], outer: Mapping[str, AttributeProto]
) -> dict[str, AttributeProto]:
    """A node's attributes, with those that refer to its function's replaced or dropped."""
    return {
        attribute.name: outer[attribute.ref_attr_name] if attribute.ref_attr_name else attribute
        for attribute in attributes
        if not attribute.ref_attr_name or attribute.ref_attr_name in outer
    }


def _is_shape_like(operand: Operand) -> bool:
    return isinstance(operand, np.ndarray) and operand.size <= MOST_SHAPE_ELEMENTS


def _describe(operand: Operand | None) -> str:
    if operand is None or isinstance(operand, TensorSequence):
        return "none" if operand is None else "a sequence"
    dtype, shape = layout_of(operand)
    return f"{dtype}{list(shape)}"
