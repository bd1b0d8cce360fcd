"""Gives every value of a graph a buffer, and every node an instruction."""

from optpy import Error, Pass, Value, before, erase, walk
from optpy.access import Access
from optpy.arrays import dtype_of, memref_type, shape_of
from optpy.bindings import ir
from optpy.dialects import graph, low


def is_graph(function: ir.OpView) -> bool:
    """Whether `function` is a graph: it has nodes, or only hands tensors back."""
    if function.operation.name != "func.func" or not function.regions[0].blocks:
        return False
    entry = function.regions[0].blocks[0]
    first = entry.operations[0]
    if first.name == "func.return" and len(first.operands):
        return all(isinstance(x.type, ir.RankedTensorType) for x in entry.arguments)
    return isinstance(first, graph.Node) or bool(walk(function, graph.Node))


def _buffer_type(value: Value) -> ir.Type:
    if not isinstance(value.type, ir.RankedTensorType) or not value.type.has_static_shape:
        raise Error(f"a graph's values must be tensors of static shape, not {value.type}", at=value)
    return memref_type(shape_of(value), dtype_of(value))


def _marked(function: ir.OpView, kind: str, count: int, access: Access) -> list[ir.Attribute]:
    given = function.attributes.get(kind) or [[]] * count
    mark = {low.ARGUMENT_ACCESS: ir.StringAttr.get(access.value)}
    return [ir.DictAttr.get({entry.name: entry.attr for entry in old} | mark) for old in given]


class Instructions(Pass, name="irgen-instructions", anchor="func.func", required=True):
    """Turns nodes into instructions, constants into weights, and results into `out` arguments.

    Each value gets an activation of its own, which lives to the end. `low-optimize` improves on
    that.
    """

    def run(self, op: ir.OpView) -> bool:
        if not is_graph(op):
            return False
        block = op.regions[0].blocks[0]
        *nodes, end = ops = list(block)
        for node in ops:
            known = isinstance(node, graph.Constant) or node.name == "func.return"
            if not (known or (isinstance(node, graph.Node) and low.has_instruction(type(node)))):
                is_call = node.name == "func.call"
                hint = "'inline' must remove it first" if is_call else "lower it to graph ops"
                raise Error(f"'{node.name}' has no low instruction: {hint}", at=node)
        for kind in set(map(type, nodes)) - {graph.Constant}:
            low.instruction_for(kind)
        low.LOW.load_derived(op.context)
        returned = list(end.operands)
        buffers: dict[Value, Value] = {argument: argument for argument in block.arguments}
        outputs = self._change_signature(op, block, returned)
        # A node writes straight to the first output that returns its value.
        destinations = dict(reversed(list(zip(returned, outputs, strict=True))))
        with before(end):
            activations = [a for node in nodes for a in _translate(node, buffers, destinations)]
            for value, output in zip(returned, outputs, strict=True):
                if buffers[value] != output:
                    low.build_instruction(low.Copy, [output], [buffers[value]])
            for activation in activations:
                with activation.location:
                    low.Dealloc(activation)
            ir.Operation.create("func.return")
        for node in reversed(ops):
            erase(node)
        return True

    @staticmethod
    def _change_signature(
        function: ir.OpView, block: ir.Block, returned: list[Value]
    ) -> list[Value]:
        marks = _marked(function, "arg_attrs", len(block.arguments), Access.IN)
        marks += _marked(function, "res_attrs", len(returned), Access.OUT)
        types = [_buffer_type(value) for value in returned]
        for argument in block.arguments:
            argument.set_type(_buffer_type(argument))
        outputs = [block.add_argument(kind, function.location) for kind in types]
        signature = ir.FunctionType.get([argument.type for argument in block.arguments], [])
        function.attributes["function_type"] = ir.TypeAttr.get(signature)
        function.attributes["arg_attrs"] = ir.ArrayAttr.get(marks)
        if "res_attrs" in function.attributes:
            del function.attributes["res_attrs"]
        return outputs


def _translate(
    node: graph.Node, buffers: dict[Value, Value], destinations: dict[Value, Value]
) -> list[Value]:
    """Builds what stands for `node`, and returns the activations that it took."""
    attributes = dict(node.attributes.items())
    with node.location:
        if isinstance(node, graph.Constant):
            weight = ir.Operation.create("low.weight", [_buffer_type(node.result)], [], attributes)
            buffers[node.result] = weight.result
            return []
        fresh = [value for value in node.results if value not in destinations]
        buffers |= {x: low.Alloc(result_types=[_buffer_type(x)]).result for x in fresh}
        buffers |= {x: destinations[x] for x in node.results if x in destinations}
        outputs, inputs = ([buffers[x] for x in values] for values in (node.results, node.operands))
        low.build_instruction(low.instruction_for(type(node)), outputs, inputs, attributes)
    return [buffers[value] for value in fresh]
