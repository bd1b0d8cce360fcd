"""One instruction for each graph node, derived from the node's declaration."""

import types
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from optpy import Error, Value, producer, require
from optpy.access import Access
from optpy.arrays import Array, dtype_of, memref_type, shape_of, tensor_type
from optpy.bindings import ir
from optpy.context import current_context
from optpy.declaring import REQUIRED
from optpy.define.ops import inferred_types
from optpy.dialects import graph
from optpy.dialects.low.base import (
    LOW,
    Instruction,
    Weight,
    argument_access,
    place_of,
    require_buffer,
)
from optpy.dialects.low.lifetimes import check_history

_SEGMENTS = "operand_segments"
_DERIVED: dict[type, type[Instruction]] = {}


class _Checked(Instruction):
    def check(self) -> None:
        with self.context, self.location:
            self._check_types()
        marks = self.expected_access()
        if list(self.access) != marks:
            raise Error(f"must have access = {[mark.value for mark in marks]}".replace("'", '"'))
        self._check_memory()

    def _check_types(self) -> None:
        for buffer in self.operands:
            require_buffer(buffer)
        node = self.as_node()
        for out, tensor in zip(self.output_buffers(), inferred_types(node), strict=True):
            if out.type != (wanted := memref_type(shape_of(tensor), dtype_of(tensor))):
                raise Error(f"gives a {wanted}, but writes to a {out.type}")
        node.check()

    def _check_memory(self) -> None:
        buffers = list(self.operands)
        places = [place_of(buffer) for buffer in buffers]
        for number, place in enumerate(places):
            is_argument = isinstance(place.root.owner, ir.Block)
            is_output = is_argument and argument_access(place.root) is Access.OUT
            if number >= self.output_count:
                if is_output:
                    check_history(place.root)
                continue
            require(not producer(place.root, Weight), "writes to a constant")
            require(is_output or not is_argument, 'writes to an argument that is not marked "out"')
            for other in range(number + 1, len(places)):
                if place.overlaps(places[other]):
                    in_place = buffers[other] == buffers[0] and buffers[0] in self.overwritable()
                    require(in_place, f"writes to memory that it also uses as operand {other}")


def _derive(node: type[graph.Node], name: str, doc: str | None) -> type[Instruction]:
    results = node.schema.results
    outputs = ["out"] if len(results) == 1 else [f"{field.name}_out" for field in results]
    parameters = node.schema.parameters
    namespace = {
        "__doc__": doc,
        "__module__": __name__,
        "__annotations__": dict.fromkeys(outputs, Annotated[Value, Access.OUT])
        | {field.name: field.annotation for field in parameters},
        "node_class": node,
        "output_count": len(outputs),
    } | {field.name: field.default for field in parameters if field.default is not REQUIRED}
    return types.new_class(
        node.__name__, (_Checked,), {"name": name}, lambda n: n.update(namespace)
    )


class Identity(graph.Node):
    """What `low.copy` computes. The graph has no need of it."""

    input: Value

    def infer(self) -> ir.Type:
        return tensor_type(shape_of(self.input), dtype_of(self.input))

    def evaluate(self, input: Array) -> Array:
        return input


Copy = _derive(Identity, "copy", "Copies `input` to `out`.")


def has_instruction(node: type[Any]) -> bool:
    schema = node.schema
    plain = node.infers and not (schema.regions or schema.result_group.flexible)
    return plain and issubclass(node, graph.Node) and node is not graph.Constant


def instruction_for(node: type[graph.Node]) -> type[Instruction]:
    if node not in _DERIVED:
        name = node.OPERATION_NAME
        _DERIVED[node] = _derive(node, name.partition(".")[2], f"Writes `{name}` to `out`.")
    return _DERIVED[node]


def derive_all() -> None:
    for node in filter(has_instruction, list(graph.GRAPH.ops.values())):
        instruction_for(node)


def build_instruction(
    kind: type[Instruction],
    outputs: Sequence[Value],
    inputs: Sequence[Value],
    node_attributes: Mapping[str, ir.Attribute] = {},
) -> Instruction:
    """Builds an instruction from a node's attributes as they stand in the IR."""
    if kind not in (context := current_context()).definitions:
        LOW.load_derived(context)
    attributes = dict(node_attributes)
    if _SEGMENTS in attributes:
        attributes[_SEGMENTS] = ir.DenseI32ArrayAttr.get(
            [*[1] * len(outputs), *attributes[_SEGMENTS]]
        )
    created = ir.Operation.create(kind.OPERATION_NAME, [], [*outputs, *inputs], attributes)
    op: Instruction = created.opview
    op.access = op.expected_access()
    return op
