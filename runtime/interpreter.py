"""Runs graphs and low instructions with NumPy, by each op's `evaluate`."""

from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np

from optpy import Error, Module, Op, Terminator, Value, producer, walk
from optpy.arrays import Array, dtype_of, shape_of
from optpy.bindings import ir
from optpy.constants import to_array
from optpy.define.bodies import RunBody, bodies_of
from optpy.define.ops import has_trait
from optpy.dialects import low
from optpy.errors import blame
from optpy.passes.codegen.entry import ports_of
from optpy.passes.codegen.interface import PlainInterface
from optpy.passes.entry import find_entry, functions_of
from optpy.passes.low.buffers import Buffers
from optpy.passes.low.plan import arena_offsets
from optpy.ports import accept

# Gets each op that computes something, with its results. Their memory may be reused afterwards.
Observer = Callable[[ir.OpView, Sequence[Array]], None]
_Values = MutableMapping[Value, Array]


class Interpreter:
    """Runs one function of `module`, as it stands when `run` is called."""

    def __init__(self, module: Module, entry: str | None = None) -> None:
        self._module = module
        self._function = function = find_entry(module, entry)
        try:
            if low.is_low(function):
                self.inputs = list(ports_of(function)[0].values())
            else:
                self.inputs = PlainInterface.of(function).inputs()
        except Error as error:
            raise blame(error, "the interpreter", function) from None

    def run(self, inputs: Mapping[str, Any], observe: Observer | None = None) -> dict[str, Array]:
        function, arrays = self._function, accept(self.inputs, inputs)
        observe = observe or _unobserved
        with self._module.context, function.location, np.errstate(all="ignore"):
            if low.is_low(function):
                return _run_instructions(function, arrays, observe)
            results = self._call([function], arrays, observe)
        names = PlainInterface.of(function).result_names
        # A result may be a view of an input or of a constant.
        return {name: np.array(x, order="C") for name, x in zip(names, results, strict=True)}

    def _call(self, stack: list[ir.OpView], arrays: list[Array], observe: Observer) -> list[Array]:
        block = stack[-1].regions[0].blocks[0]
        values = dict(zip(block.arguments, arrays, strict=True))
        results = self._run_block(block, values, stack, observe)
        if len(results) != len(stack[-1].attributes["function_type"].value.results):
            raise Error("its terminator does not give the function's results", at=stack[-1])
        return results

    def _run_body(self, op: Op, outer: _Values, name: str, arrays: list[Array]) -> list[Array]:
        block = bodies_of(op)[name]
        arguments = zip(block.arguments, _checked(op, block.arguments, arrays), strict=True)
        # With a new stack, since an op that chooses whether to run a region can end a recursion.
        return self._run_block(block, ChainMap(dict(arguments), outer), [], _unobserved)

    def _run_block(
        self, block: ir.Block, values: _Values, stack: list[ir.OpView], observe: Observer
    ) -> list[Array]:
        ops = [(op, _values_read(op)) for op in block]
        last_user = {value: op for op, read in ops for value in read}
        for op, read in ops:
            arrays = [values[operand] for operand in op.operands]
            if op.name == "func.return" or has_trait(op, Terminator):
                return arrays
            if op.name == "func.call":
                results = self._call([*stack, self._callee(op, stack)], arrays, observe)
            else:
                results = _evaluate(op, arrays, partial(self._run_body, op, values))
                observe(op, results)
            values.update(zip(op.results, results, strict=True))
            for value in read:
                if last_user[value] is op:
                    values.pop(value, None)
        return []

    def _callee(self, call: ir.OpView, stack: list[ir.OpView]) -> ir.OpView:
        name = call.attributes["callee"].value
        callee = functions_of(self._module).get(name)
        if callee is None or callee in stack:
            problem = "has no body" if callee is None else "calls itself without end"
            raise Error(f"'{name}' {problem}", at=call)
        return callee


def _unobserved(op: ir.OpView, results: Sequence[Array]) -> None:
    pass


def _values_read(op: ir.OpView) -> list[Value]:
    return [value for user in (walk(op) if len(op.regions) else [op]) for value in user.operands]


def _evaluate(op: ir.OpView, arrays: Sequence[Array], run: RunBody) -> list[Array]:
    if op.name == "arith.constant":
        value = op.attributes["value"]
        scalar = not isinstance(op.result.type, ir.ShapedType)
        return [np.array(value.value).astype(dtype_of(op.result)) if scalar else to_array(value)]
    if not isinstance(op, Op):
        advice = "it runs graphs, low instructions and other ops that have 'evaluate'; use the JIT"
        raise Error(f"the interpreter cannot run '{op.name}': {advice}", at=op)
    return _checked(op, op.results, op.compute(arrays, run if op.schema.regions else None))


def _checked(op: ir.OpView, values: Sequence[Value], arrays: list[Array]) -> list[Array]:
    """Holds `evaluate` to the types that the op declares."""
    if len(arrays) != len(values):
        raise Error(f"evaluating '{op.name}' gave {len(arrays)} results, not {len(values)}", at=op)
    for number, (value, array) in enumerate(zip(values, arrays, strict=True)):
        kind = value.type
        shaped = isinstance(kind, ir.ShapedType)
        if shaped and kind.has_static_shape and array.shape != shape_of(kind):
            raise Error(f"evaluating '{op.name}' gave shape {list(array.shape)} for {kind}", at=op)
        if shaped or isinstance(kind, ir.IntegerType | ir.FloatType | ir.IndexType):
            arrays[number] = array.astype(dtype_of(kind), copy=False)
    return arrays


def _run_instructions(
    function: ir.OpView, arrays: Sequence[Array], observe: Observer
) -> dict[str, Array]:
    """Uses the planned arena, so that a bad plan gives bad results here too."""
    buffers, (inputs, outputs) = Buffers(function), ports_of(function)
    results = {value: np.zeros(port.shape, port.dtype) for value, port in outputs.items()}
    whole = dict(zip(inputs, arrays, strict=True)) | results
    placed = list(zip(buffers.activations(), arena_offsets(buffers), strict=True))
    arena = np.zeros(
        max((offset + storage.size for storage, offset in placed), default=0), np.uint8
    )
    for storage, offset in placed:
        whole[storage.root] = arena[offset : offset + storage.size].view(dtype_of(storage.root))

    def array_of(buffer: Value) -> Array:
        storage, span = buffers[buffer]
        weight = producer(storage.root, low.Weight)
        root = weight.value if weight else whole[storage.root]
        shape, start = shape_of(buffer), span.start // root.itemsize
        return root.reshape(-1)[start : start + prod(shape)].reshape(shape)

    for _, instruction in buffers.instructions:
        fields = instruction.by_field([array_of(buffer) for buffer in instruction.operands])
        count = instruction.output_count
        try:
            value = instruction.as_node().evaluate(*fields[:-count])
        except Exception as exception:
            culprit = f"evaluating '{instruction.name}'"
            raise blame(exception, culprit, instruction) from exception.__cause__
        computed = [np.asarray(x) for x in (value if count > 1 else [value])]
        checked = _checked(instruction, instruction.output_buffers(), computed)
        for destination, array in zip(fields[-count:], checked, strict=True):
            destination[...] = array
        observe(instruction, fields[-count:])
    return {port.name: results[value] for value, port in outputs.items()}
