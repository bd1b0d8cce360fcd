"""How to call a compiled function. It is recorded in the IR, so a saved module runs by itself.

A model's entry function takes bare pointers, and allocates nothing:

    void main(inputs..., outputs..., const void *weights, void *arena,
              int64_t status[2], int64_t thread[16]);

`weights` and `arena` are aligned to 64 bytes. `status` and `thread` start as zeros, which for
`thread` means that the caller runs alone; team.mlir has the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from optpy.arrays import Array, dtype_of, shape_of, tensor_type
from optpy.bindings import ir
from optpy.constants import Stored, to_array
from optpy.errors import Error
from optpy.module import Module
from optpy.passes.loops.emit import integer_attribute
from optpy.ports import Input

MODEL_INTERFACE = "optpy.interface"
PLAIN_INTERFACE = "optpy.signature"
TARGET = "optpy.target"
SKIP_OPTIMIZER = "optpy.skip_llvm_optimizer"
KERNEL = "optpy.kernel"
NAME = "graph.name"

# Kernels may read this far past the end of a weight or an activation.
SLACK_BYTES = 256
_COUNTS = ("weights_bytes", "arena_bytes", "thread_bytes", "work")


class Port(NamedTuple):
    """An input or output. A negative size stands for any size."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @staticmethod
    def of(name: str, type: ir.Type) -> "Port":
        ranked = isinstance(type, ir.RankedTensorType | ir.MemRefType)
        if isinstance(type, ir.ShapedType) and not ranked:
            raise Error(f"cannot pass '{name}', of type {type}, as an array")
        return Port(name, tuple(type.shape) if ranked else (), dtype_of(type))

    @property
    def is_static(self) -> bool:
        return all(size >= 0 for size in self.shape)

    def __str__(self) -> str:
        return Input(*self).describe({})


def names_of(function: ir.OpView, kind: str, defaults: Sequence[str]) -> list[str]:
    """The `graph.name` of each entry of `arg_attrs` or `res_attrs`, or else its default."""
    marks = function.attributes.get(kind) or [{}] * len(defaults)
    pairs = zip(marks, defaults, strict=True)
    return [mark[NAME].value if NAME in mark else default for mark, default in pairs]


def recorded_cpu(module: ir.OpView) -> str:
    """The CPU that a module is being compiled for."""
    recorded = module.attributes.get(TARGET)
    return str(recorded.value) if isinstance(recorded, ir.StringAttr) else "host"


def numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{number}" for number in range(count)]


@dataclass(frozen=True)
class ModelInterface:
    """What a caller must know of a function that came from low instructions."""

    inputs: list[Port]
    outputs: list[Port]
    weights: list[tuple[int, ir.Attribute]]  # each constant with its offset
    weights_bytes: int
    arena_bytes: int  # for one thread
    thread_bytes: int  # how much more arena each further thread needs
    work: int  # a rough count of operations
    # If status[0] is n > 0, the run failed with checks[n - 1]: a layer, and a message in which
    # status[1] replaces "{}".
    checks: list[tuple[str, str]]

    def move_weights(self, module: Module, memory: Array) -> None:
        """Writes the constants into `weights_bytes` bytes, and leaves `module` without their data.

        Each is freed as soon as it is written, so that the weights are never all held twice.
        """
        store = module.context.constants
        needed = store.keys_beside(module)
        last_places = {value.key: at for at, value in self.weights if isinstance(value, Stored)}
        for offset, value in self.weights:
            array = to_array(value)
            place = memory[offset : offset + array.nbytes].view(array.dtype)
            place.reshape(array.shape)[...] = array
            spent = isinstance(value, Stored) and last_places[value.key] == offset
            if spent and value.key not in needed:
                del store.arrays[value.key]

    def to_attribute(self) -> ir.Attribute:
        def pairs(rows: Sequence[Sequence[ir.Attribute]]) -> ir.Attribute:
            return ir.ArrayAttr.get([ir.ArrayAttr.get(list(row)) for row in rows])

        def ports(ports: list[Port]) -> ir.Attribute:
            return pairs([(text(n), ir.TypeAttr.get(tensor_type(s, d))) for n, s, d in ports])

        text = ir.StringAttr.get
        return ir.DictAttr.get(
            {
                "inputs": ports(self.inputs),
                "outputs": ports(self.outputs),
                "weights": pairs([(integer_attribute(at), value) for at, value in self.weights]),
                "checks": pairs([(text(layer), text(message)) for layer, message in self.checks]),
            }
            | {name: integer_attribute(getattr(self, name)) for name in _COUNTS}
        )

    @staticmethod
    def of(function: ir.OpView) -> "ModelInterface":
        fields = function.attributes[MODEL_INTERFACE]
        try:
            inputs, outputs = (
                [Port(n.value, shape_of(t.value), dtype_of(t.value)) for n, t in fields[side]]
                for side in ("inputs", "outputs")
            )
            return ModelInterface(
                inputs,
                outputs,
                [(offset.value, value) for offset, value in fields["weights"]],
                checks=[(layer.value, message.value) for layer, message in fields["checks"]],
                **{name: fields[name].value for name in _COUNTS},
            )
        except (KeyError, TypeError, ValueError, AttributeError):
            raise Error(f"the attribute '{MODEL_INTERFACE}' is damaged", at=function) from None


# Ops that are known to leave a memref operand as it is.
_READERS = {
    "affine.load",
    "affine.vector_load",
    "memref.dim",
    "memref.load",
    "vector.load",
    "vector.maskedload",
    "vector.transfer_read",
}


@dataclass(frozen=True)
class PlainInterface:
    """The signature that any other function had before it was lowered to LLVM.

    Its outputs are its results, and then the memref arguments that it may write to.
    """

    type: ir.FunctionType
    input_names: list[str]
    result_names: list[str]
    written: list[int]

    @staticmethod
    def of(function: ir.OpView) -> "PlainInterface":
        if (fields := function.attributes.get(PLAIN_INTERFACE)) is not None:
            inputs, results = ([name.value for name in fields[k]] for k in ("inputs", "results"))
            return PlainInterface(fields["type"].value, inputs, results, list(fields["written"]))
        arguments = list(function.regions[0].blocks[0].arguments)
        kind = function.attributes["function_type"].value
        if function.operation.name == "llvm.func":
            results = [] if str(kind.return_type) == "!llvm.void" else [kind.return_type]
            kind = ir.FunctionType.get([x.type for x in arguments], results, function.context)
        return PlainInterface(
            kind,
            names_of(function, "arg_attrs", numbered("arg", len(kind.inputs))),
            names_of(function, "res_attrs", numbered("result", len(kind.results))),
            [
                number
                for number, argument in enumerate(arguments)
                if isinstance(argument.type, ir.MemRefType)
                and any(use.owner.name not in _READERS for use in argument.uses)
            ],
        )

    def inputs(self) -> list[Port]:
        return list(map(Port.of, self.input_names, self.type.inputs))

    def results(self) -> list[Port]:
        return list(map(Port.of, self.result_names, self.type.results))

    def to_attribute(self) -> ir.Attribute:
        return ir.DictAttr.get(
            {
                "type": ir.TypeAttr.get(self.type),
                "inputs": ir.ArrayAttr.get(list(map(ir.StringAttr.get, self.input_names))),
                "results": ir.ArrayAttr.get(list(map(ir.StringAttr.get, self.result_names))),
                "written": ir.DenseI64ArrayAttr.get(self.written),
            }
        )
