"""Makes a program at any level callable in one way, so that its versions can be compared."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from optpy import Error, Module, Op, Terminator, Value, walk
from optpy.arrays import Array
from optpy.bindings import ir
from optpy.define.bodies import bodies_of
from optpy.define.ops import has_trait
from optpy.dialects import low
from optpy.passes.codegen.entry import ports_of
from optpy.passes.codegen.interface import (
    MODEL_INTERFACE,
    PLAIN_INTERFACE,
    ModelInterface,
    PlainInterface,
    Port,
)
from optpy.passes.entry import find_entry, is_function
from optpy.runtime.check.adapter import adapted
from optpy.runtime.check.bridge import Bridge
from optpy.runtime.check.callbacks import Callbacks
from optpy.runtime.check.guards import Guarding
from optpy.runtime.check.harness import Harness
from optpy.runtime.check.programs import Program
from optpy.runtime.check.samples import Sample, index_limits
from optpy.runtime.interpreter import Interpreter, Observer
from optpy.runtime.program import compile

_INTERPRETED = {"func.return", "func.call", "arith.constant"}


class Unrunnable(Exception):
    """The program cannot be run here, which is no fault of its own."""


class Outputs(NamedTuple):
    """What a run gave, and what it left behind."""

    results: dict[str, Array]
    arguments: dict[int, Array]  # the memrefs, by position
    variables: dict[str, Array]  # the globals
    printed: str | None  # unless Python ops ran, whose lowerings may print in another form

    def arrays(self) -> list[Array]:
        return [*self.results.values(), *self.arguments.values(), *self.variables.values()]

    def paired_with(
        self, new: "Outputs", sample: Sample
    ) -> Iterator[tuple[str, str, Array, Array]]:
        """For each of `arrays`: its description and name, itself, and its counterpart in `new`."""
        if len(self.results) != len(new.results):
            raise Unrunnable("its results are no longer those of the original")
        by_name = self.results.keys() == new.results.keys()
        for name, other in zip(self.results, self.results if by_name else new.results, strict=True):
            yield f"output '{name}'", name, self.results[name], new.results[other]
        names = list(sample)
        for number, array in self.arguments.items():
            name = names[number]
            yield f"argument '{name}'", name, array, new.arguments.get(number, sample[name])
        for name, array in self.variables.items():
            after = new.variables.get(name, array)
            # A pass may do away with a global, or store it in another form.
            is_alike = (after.shape, after.dtype) == (array.shape, array.dtype)
            yield f"global '{name}'", name, array, after if is_alike else array


class Executable:
    """A program, opened in a context of its own. `prepare` and `run` may crash the process."""

    def __init__(self, program: Program) -> None:
        try:
            self.module = program.parcel.open()
            self.function = find_entry(self.module, program.entry)
            self.is_low = low.is_low(self.function)
            self.is_interpreted = self.is_low or _is_interpretable(self.module)
        except Error as error:
            raise Unrunnable(error.message) from None
        self.callbacks = Callbacks()
        self._bridge = Bridge(self.callbacks)
        self.is_generated = MODEL_INTERFACE in self.function.attributes
        self._name = program.entry
        self._memrefs: list[int] = []
        self._arguments: list[Value] = []  # the inputs, if the interpreter is to run it
        with self.module.building():
            if self.is_low:  # an error here says that it leaves an output unwritten
                inputs, _ = ports_of(self.function)
                self._arguments, self.inputs = list(inputs), list(inputs.values())
            elif self.is_generated:
                self.inputs = ModelInterface.of(self.function).inputs
            else:
                self.inputs = self._plain_inputs(program.signature)

    @property
    def is_plain(self) -> bool:
        """Whether it is code of upstream dialects, which may do what is undefined."""
        return not (self.is_interpreted or self.is_generated)

    def index_limits(self) -> dict[int, int]:
        return index_limits(self.function, self._arguments)

    def prepare(self, guarding: Guarding = Guarding.ASSERTIONS) -> None:
        self._evaluates = not self.is_generated and bool(walk(self.module.operation, Op))
        if self._evaluates:
            threadpool_limits(1)  # on a busy machine, the threads of NumPy's BLAS spin for seconds
        if self.is_interpreted:
            self._interpreter = Interpreter(self.module, self._name)
            return
        try:
            module = self.module
            if self._evaluates:
                module = self._bridge.without_python_ops(module)
            if self.is_generated:
                self._compiled = compile(module, threads=1, entry=self._name)
            else:
                self._harness = Harness(module, self._name, guarding)
        except Error as error:
            raise Unrunnable(error.message) from None

    def run(self, sample: Sample, observe: Observer | None = None) -> Outputs:
        inputs, printed = self._fitted(sample), None
        variables: dict[str, Array] = {}
        try:
            if self.is_interpreted:
                outputs = self._interpreter.run(inputs, observe)
            elif self.is_generated:
                outputs = self._compiled.run(inputs)
            else:
                outputs, variables, printed = self._harness.run(inputs)
        finally:
            self._bridge.forget_values()
            self.callbacks.raise_error()
        names = list(inputs)
        arguments = {n: outputs.pop(names[n], inputs[names[n]]) for n in self._memrefs}
        # Memrefs beyond the original arguments are where a lowering has put the results.
        for number in range(len(sample), len(names)):
            outputs[f"result{len(outputs)}"] = arguments.pop(number)
        return Outputs(outputs, arguments, variables, None if self._evaluates else printed)

    def _plain_inputs(self, signature: str) -> list[Port]:
        function = self.function
        try:
            if signature and function.operation.name == "llvm.func":
                with self.module.context.reporting():
                    function.attributes[PLAIN_INTERFACE] = ir.Attribute.parse(signature)
            interface = PlainInterface.of(function)
            ordinary = adapted(interface)
            inputs = ordinary.inputs()
        except Error as error:
            raise Unrunnable(error.message) from None
        # All of them, since a faulty pass may drop the only store to one, or add the first.
        kinds = enumerate(interface.type.inputs)
        self._memrefs = [number for number, kind in kinds if isinstance(kind, ir.MemRefType)]
        function.attributes[PLAIN_INTERFACE] = replace(
            interface, written=self._memrefs
        ).to_attribute()
        self.is_interpreted &= ordinary == interface
        if self.is_interpreted:
            self._arguments = list(function.regions[0].blocks[0].arguments)
        return inputs

    def _fitted(self, sample: Sample) -> Sample:
        """Copies of the arrays for today's arguments, which a pass may have renamed or retyped."""
        ports = self.inputs
        by_name = sample.keys() == {port.name for port in ports}
        arrays = [sample[port.name] for port in ports] if by_name else list(sample.values())
        added = range(len(arrays), len(ports))
        outputs = [ports[n] for n in added if n in self._memrefs and ports[n].is_static]
        arrays += [np.zeros(port.shape, port.dtype) for port in outputs]
        if len(arrays) != len(ports) or not all(map(_fits, arrays, ports)):
            raise Unrunnable("its arguments are no longer those of the original")
        return {port.name: x.astype(port.dtype) for port, x in zip(ports, arrays, strict=True)}


def _fits(array: Array, port: Port) -> bool:
    sizes = zip(array.shape, port.shape, strict=False)
    same_kind = (array.dtype.kind == "f") == (port.dtype.kind == "f")
    same_shape = array.ndim == len(port.shape) and all(n < 0 or size == n for size, n in sizes)
    return same_kind and same_shape


def _is_interpretable(module: Module) -> bool:
    """Whether it is straight-line code of ops that have `evaluate`, and some such op."""
    if not all(is_function(op) and len(op.regions[0].blocks) == 1 for op in module.body):
        return False
    evaluates, pending = False, [op for top in module.body for op in top.regions[0].blocks[0]]
    for op in pending:
        if isinstance(op, Op) and hasattr(op, "evaluate"):
            evaluates = True
            for block in bodies_of(op).values():
                pending += [inner for inner in block if not has_trait(inner, Terminator)]
        elif op.operation.name not in _INTERPRETED:
            return False
    return evaluates
