"""The kernel functions of a module: one for each distinct op, named after its first layer."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

from optpy import Error, Value
from optpy.arrays import dtype_of, shape_of
from optpy.bindings import ir
from optpy.dialects import graph, low
from optpy.errors import blame
from optpy.locations import first_layer
from optpy.passes.codegen.interface import KERNEL
from optpy.passes.codegen.kernel import Extra, Kernel, Scratch, ThreadedKernel, definitions
from optpy.passes.loops import scope
from optpy.passes.target import Target

_LONGEST_LAYER_NAME = 80


@dataclass(frozen=True)
class KernelFunction:
    """A `func.func` that takes an op's distinct buffers, as flat memrefs, and then `extras`."""

    function: ir.OpView
    name: str
    extras: list[Extra]
    work: int

    @cached_property
    def text(self) -> bytes:
        return bytes(self.function.get_asm(binary=True, use_local_scope=True, assume_verified=True))


def buffers_of(op: graph.Node | low.Instruction) -> list[Value]:
    """What a kernel takes, in order: the results' buffers, then the operands', each once."""
    return list(dict.fromkeys([*op.results, *op.operands]))


def private_function(name: str, point: ir.InsertionPoint) -> tuple[ir.OpView, ir.Block]:
    """A function of bare pointers that is never inlined. `finish_function` gives it its type."""
    attributes = {
        "sym_name": ir.StringAttr.get(name),
        "sym_visibility": ir.StringAttr.get("private"),
        "llvm.linkage": ir.Attribute.parse("#llvm.linkage<internal>"),
    } | dict.fromkeys(("llvm.bareptr", "llvm.no_inline", "no_inline"), ir.UnitAttr.get())
    function = ir.Operation.create("func.func", attributes=attributes, regions=1, ip=point)
    return function.opview, function.regions[0].blocks.append()


def finish_function(function: ir.OpView) -> None:
    body = function.regions[0].blocks[0]
    ir.Operation.create("func.return", ip=ir.InsertionPoint(body), loc=function.location)
    kind = ir.FunctionType.get([argument.type for argument in body.arguments], [])
    function.attributes["function_type"] = ir.TypeAttr.get(kind)


class KernelLibrary:
    """Builds kernels at the end of a module's `body`, for graph nodes or low instructions.

    Without `threads` their loops are plain, and they need no thread state.
    """

    def __init__(self, body: ir.Block, target: Target, threads: bool = True) -> None:
        for module in ("optpy.passes.codegen.generic", "optpy.passes.tune.kernels"):
            import_module(module)
        self._body, self._target = body, target
        self._kernel_class = ThreadedKernel if threads else Kernel
        self._known: dict[Hashable, KernelFunction] = {}
        self._names = {
            op.attributes["sym_name"].value for op in body if "sym_name" in op.attributes
        }
        self._suffixes: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._known)

    def kernel_for(self, op: graph.Node | low.Instruction) -> KernelFunction:
        numbers = {buffer: number for number, buffer in enumerate(buffers_of(op))}
        buffers = [(numbers[x], x.type) for x in (*op.results, *op.operands)]
        key = (op.name, *op.attributes.items(), *buffers)
        if key not in self._known:
            with op.location:
                self._known[key] = self._build(op)
        return self._known[key]

    def unique_name(self, stem: str) -> str:
        name = stem
        while name in self._names:
            self._suffixes[stem] = self._suffixes.get(stem, 0) + 1
            name = f"{stem}_{self._suffixes[stem]}"
        self._names.add(name)
        return name

    def _build(self, op: graph.Node | low.Instruction) -> KernelFunction:
        # No name of this form is one of libm's, which LLVM may call unasked.
        layer = _identifier(first_layer(op.location)[-_LONGEST_LAYER_NAME:])
        name = self.unique_name(f"{_identifier(op.name.partition('.')[2])}__{layer or 'kernel'}")
        function, body = private_function(name, ir.InsertionPoint(self._body))
        k = self._kernel_class(body, self._target)
        try:
            with ir.InsertionPoint(body), scope():
                buffers = {x: k.buffer(shape_of(x), dtype_of(x)) for x in buffers_of(op)}
                operands = [buffers[x] for x in op.operands]
                if isinstance(op, low.Instruction):
                    _define(op.as_node(), k, op.by_field(operands))
                else:
                    fields = op.schema.operand_group.split(op, operands)
                    _define(op, k, fields + [buffers[x] for x in op.results])
        except Exception as exception:
            function.erase()
            raise blame(exception, f"the kernel of '{op.name}'", op) from exception.__cause__
        finish_function(function)
        alone = ir.DictAttr.get({"llvm.noalias": ir.UnitAttr.get()})
        marks = [alone] * len(buffers)
        marks += [alone if isinstance(x, Scratch) else ir.DictAttr.get({}) for x in k.extras]
        function.attributes["arg_attrs"] = ir.ArrayAttr.get(marks)
        function.attributes[KERNEL] = ir.UnitAttr.get()
        return KernelFunction(function, name, k.extras, k.work)


def _identifier(text: str) -> str:
    return re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")


def _define(node: graph.Node, k: Kernel, buffers: Sequence[Any]) -> None:
    for definition in definitions(type(node)):
        if definition(node, k, *buffers) is not NotImplemented:
            return
    advice = "lower it to primitives with @lowering, or give it one with @kernel"
    raise Error(f"'{node.OPERATION_NAME}' has no kernel for these operands: {advice}")
