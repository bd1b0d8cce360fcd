"""Lets the JIT run the ops of Python dialects, by calls of their `evaluate`."""

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count

import numpy as np

from optpy import Error, Module, Op, Terminator, Type, Value, at_end, before, erase, replace, walk
from optpy.arrays import Array, shape_of
from optpy.bindings import ir
from optpy.define.bodies import bodies_of, terminator_of
from optpy.define.ops import has_trait
from optpy.define.schema import types_of
from optpy.rewriting.conversion import retype, type_converter
from optpy.runtime.check.callbacks import Callbacks
from optpy.upstream import bufferization, builtin, func, llvm, memref

_Function = Callable[[list[Array]], list[Array]]


class Bridge:
    """Must outlive the code.

    A value of a Python type stays in Python, and compiled code passes its number around. A region
    becomes a function without parameters, which calls back for its arguments and with its results.
    """

    def __init__(self, callbacks: Callbacks) -> None:
        self._callbacks = callbacks
        self._held: list[Array] = []
        self._in_transit: list[list[Array]] = []
        self._numbers = count()

    def without_python_ops(self, module: Module) -> Module:
        """A copy in which a call of its `evaluate` stands for each op of a Python dialect."""
        self._copy = copy = module.clone()
        for cast in walk(module.operation, "builtin.unrealized_conversion_cast"):
            for kind in types_of([*cast.operands, *cast.results]):
                if isinstance(kind, Type):
                    raise Error(f"a cast to or from {kind} cannot be run", at=cast)
        numbered = type_converter(lambda kind: _word() if isinstance(kind, Type) else None)
        with copy.context:
            for op in walk(copy.operation):
                retype(op, numbered, with_results=True)
        self._bridge_block(module.body, copy.body)
        return copy

    def forget_values(self) -> None:
        """Frees what a run has left."""
        self._held, self._in_transit = [], []

    def _bridge_block(self, original: ir.Block, copy: ir.Block) -> None:
        for old, new in list(zip(original, copy, strict=True)):
            if isinstance(old, Op):
                if not (has_trait(old, Terminator) and isinstance(original.owner, Op)):
                    self._bridge_op(old, new)
                continue
            for regions in zip(old.regions, new.regions, strict=True):
                for blocks in zip(*regions, strict=True):
                    self._bridge_block(*blocks)

    def _bridge_op(self, original: Op, op: Op) -> None:
        if not hasattr(op, "evaluate"):
            raise Error(f"'{op.name}' has no 'evaluate' method", at=op)
        blocks, passed = bodies_of(original), list(op.operands)
        places: dict[str, slice] = {}  # of a region's address, and the outer values that it uses
        for name, block in bodies_of(op).items():
            self._bridge_block(blocks[name], block)
            function, outer = self._outline(block)
            places[name] = slice(len(passed), len(passed) + 1 + len(outer))
            with before(op):
                passed += [_address_of(function), *outer]

        def evaluate(arrays: list[Array]) -> list[Array]:
            def run(name: str, arguments: list[Array]) -> list[Array]:
                block, (address, *outer) = blocks[name], arrays[places[name]]
                results = self._run(address, self._sent(block.arguments, arguments) + outer)
                return self._received(_yielded(block), results)

            operands = self._received(original.operands, arrays[: len(original.operands)])
            return self._sent(original.results, original.compute(operands, run))

        with before(op):
            results = self._exchange(evaluate, passed, types_of(op.results))
        replace(op, results)

    def _outline(self, block: ir.Block) -> tuple[ir.OpView, list[Value]]:
        """Moves the ops into a function. Gives it, and the outer values that it also takes."""
        ops = [inner for op in block for inner in walk(op)]
        blocks = [block, *(inner for op in ops for region in op.regions for inner in region)]
        own = {x for op in ops for x in op.results} | {x for b in blocks for x in b.arguments}
        outer = list(dict.fromkeys(x for op in ops for x in op.operands if x not in own))
        taken, end = [*block.arguments, *outer], terminator_of(block)
        with at_end(self._copy.body, block.owner.location):
            name = f"optpy.region.{next(self._numbers)}"
            function = func.FuncOp(name, ([], []), visibility="private")
        with at_end(body := function.add_entry_block()):
            arrived = self._exchange(lambda _: self._in_transit.pop(), [], types_of(taken))
            stand_ins = dict(zip(taken, arrived, strict=True))
            for op in ops:
                for index, operand in enumerate(op.operands):
                    op.operands[index] = stand_ins.get(operand, operand)
            results = _yielded(block)
            if end is not None:
                erase(end)
            for op in list(block):
                body.append(op)
            self._exchange(self._deliver, results, [])
            func.return_([])
        return function, outer

    def _run(self, address: Array, arguments: list[Array]) -> list[Array]:
        self._in_transit.append(arguments)
        ctypes.CFUNCTYPE(None)(int(address))()
        self._callbacks.raise_error()
        if not self._in_transit:  # as a guard returns early
            raise Error("a bounds check or an assertion does not hold in a region")
        return self._in_transit.pop()

    def _deliver(self, arrays: list[Array]) -> list[Array]:
        self._in_transit.append([array.copy() for array in arrays])
        return []

    def _sent(self, values: Sequence[Value], arrays: list[Array]) -> list[Array]:
        sent = []
        for value, array in zip(values, arrays, strict=True):
            is_held = isinstance(value.type, Type)
            sent.append(np.array(len(self._held)) if is_held else array)
            self._held += [array.copy()] if is_held else []
        return sent

    def _received(self, values: Sequence[Value], arrays: list[Array]) -> list[Array]:
        pairs = zip(values, arrays, strict=True)
        return [self._held[int(x)] if isinstance(value.type, Type) else x for value, x in pairs]

    def _exchange(
        self, function: _Function, values: Sequence[Value], types: Sequence[ir.Type]
    ) -> list[Value]:
        """Builds a call of `function` on `values`, with results of these types."""
        inputs, outputs = (list(map(_new_buffer, side)) for side in (types_of(values), types))
        for value, buffer in zip(values, inputs, strict=True):
            _store(value, buffer)
        self._callbacks.call(partial(_through_buffers, function, len(inputs)), inputs + outputs)
        return list(map(_load, outputs, types))


def _word() -> ir.Type:
    return ir.IntegerType.get_signless(64)


def _yielded(block: ir.Block) -> list[Value]:
    end = terminator_of(block)
    return [] if end is None else list(end.operands)


def _address_of(function: ir.OpView) -> Value:
    reference = func.constant(function.type, function.name.value)
    pointer = builtin.unrealized_conversion_cast([llvm.PointerType.get()], [reference])
    return llvm.ptrtoint(_word(), pointer)


def _through_buffers(function: _Function, inputs: int, arrays: list[Array]) -> None:
    for output, result in zip(arrays[inputs:], function(arrays[:inputs]), strict=True):
        output[...] = result


def _new_buffer(kind: ir.Type) -> Value:
    is_tensor = isinstance(kind, ir.RankedTensorType)
    if not (is_tensor or isinstance(kind, ir.IntegerType | ir.FloatType | ir.IndexType)):
        raise Error(f"a value of type {kind} cannot pass between NumPy and compiled code")
    element = kind.element_type if is_tensor else kind
    return memref.alloc(ir.MemRefType.get(shape_of(kind), element), [], [])


def _store(value: Value, buffer: Value) -> None:
    if isinstance(value.type, ir.RankedTensorType):
        bufferization.materialize_in_destination(None, value, buffer, writable=True)
    else:
        memref.store(value, buffer, [])


def _load(buffer: Value, kind: ir.Type) -> Value:
    if isinstance(kind, ir.RankedTensorType):
        return bufferization.to_tensor(kind, buffer, restrict=True, writable=True)
    return memref.load(buffer, [])
