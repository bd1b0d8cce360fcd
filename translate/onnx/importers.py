"""The `@importer` decorator, which ties an ONNX operator to a function that builds graph ops."""

import inspect
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar, Unpack

import numpy as np

from optpy import Error, Value, require
from optpy.arrays import Array, dtype_of, shape_of
from optpy.errors import blame
from optpy.translate.onnx.protos import GraphProto


@dataclass(frozen=True)
class TensorSequence:
    """An ONNX sequence of tensors."""

    items: tuple[Value, ...]


# What an ONNX name stands for. An array becomes a `graph.constant` only when an op uses it.
Operand = Value | Array | TensorSequence


def layout_of(tensor: Value | Array) -> tuple[np.dtype[Any], tuple[int, ...]]:
    if isinstance(tensor, np.ndarray):
        return tensor.dtype, tensor.shape
    return dtype_of(tensor), shape_of(tensor)


class OnnxNode(Protocol):
    """The node that is being imported."""

    operator: str
    opset: int
    outputs: Sequence[str]  # an optional output that is not wanted has the name ""

    def value(self, operand: Operand) -> Value:
        """The operand as a value of the graph."""

    def known(self, operand: Operand) -> Array:
        """The operand's elements. It is an error if they cannot be known at compile time."""

    def run(self, body: GraphProto, arguments: Sequence[Operand]) -> list[Operand]:
        """Imports a graph attribute in place, and returns its outputs."""


Converter = Callable[[OnnxNode, Any], Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def _plain(node: OnnxNode, given: Any) -> Any:
    """An attribute as it is, or the elements of an input as Python numbers."""
    if isinstance(given, Value | np.ndarray | TensorSequence):
        return node.known(given).ravel().tolist()
    return given


def _array(node: OnnxNode, given: Any) -> Array:
    if isinstance(given, int | float | list):
        array = np.asarray(given)
        return array.astype(np.float32) if array.dtype.kind == "f" else array
    return node.known(given)


def _scalar(kind: type) -> Converter:
    def convert(node: OnnxNode, given: Any) -> Any:
        plain = _plain(node, given)
        plain = plain[0] if isinstance(plain, list) and len(plain) == 1 else plain
        accepted = str if kind is str else int | float if kind is float else int
        if not isinstance(plain, accepted):
            raise TypeError(f"must be one {kind.__name__}")
        return kind(plain)

    return convert


def _checked(kind: type) -> Converter:
    def convert(node: OnnxNode, given: Any) -> Any:
        if not isinstance(given, kind):
            raise TypeError(f"must be a {kind.__name__}")
        return given

    return convert


def _converter(annotation: Any) -> Converter:
    """How to give an input or attribute to a parameter with this annotation."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        choices = [choice for choice in arguments if choice is not type(None)]
        return _converter(choices[0] if len(choices) == 1 else Any)
    if annotation is Value:
        return lambda node, given: node.value(
            _array(node, given) if isinstance(given, float) else given
        )
    if annotation in (Array, np.ndarray):
        return _array
    if annotation in (bool, int, float, str):
        return _scalar(annotation)
    if origin is list:
        element = _converter(arguments[0])
        return lambda node, given: [element(node, item) for item in _plain(node, given)]
    if origin is Literal:

        def choose(node: OnnxNode, given: Any) -> Any:
            if given not in arguments:
                raise TypeError(f"is {given!r}, but must be {' or '.join(map(repr, arguments))}")
            return given

        return choose
    if annotation in (TensorSequence, GraphProto):
        return _checked(annotation)
    return lambda node, given: given


class Importer:
    """A function that imports an operator, and how to call it on a node."""

    def __init__(self, function: Callable[..., Any], constant_only: bool) -> None:
        self.function, self.constant_only = function, constant_only
        hints = typing.get_type_hints(function)
        parameters = list(inspect.signature(function).parameters.values())
        self._takes_node = bool(parameters) and hints.get(parameters[0].name) is OnnxNode
        parameters = parameters[self._takes_node :]
        self.annotations = {p.name: hints.get(p.name, Any) for p in parameters}
        self._open = False
        for p in parameters:
            if p.kind is p.VAR_KEYWORD:
                shared = self.annotations.pop(p.name)
                self._open = typing.get_origin(shared) is not Unpack
                if not self._open:
                    self.annotations |= typing.get_type_hints(*typing.get_args(shared))
        self._converters = {name: _converter(hint) for name, hint in self.annotations.items()}
        self._inputs = [p for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
        self._rest = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), None)
        self._required = [
            p.name
            for p in parameters
            if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        ]

    def __call__(
        self, node: OnnxNode, inputs: Sequence[Operand | None], attributes: Mapping[str, Any]
    ) -> Sequence[Operand]:
        pairs = zip(self._inputs, inputs, strict=False)
        given = {p.name: operand for p, operand in pairs if operand is not None}
        for name in attributes:
            known = (name in self._converters or self._open) and name not in (*given, self._rest)
            require(known, f"has the unsupported attribute '{name}'")
        given |= attributes
        for name in self._required:
            require(name in given, f"lacks its input or attribute '{name}'")
        named = {name: self._convert(node, name, entry) for name, entry in given.items()}
        arguments = [named.pop(p.name, p.default) for p in self._inputs]
        if extra := [operand for operand in inputs[len(self._inputs) :] if operand is not None]:
            if self._rest is None:
                raise Error(f"has {len(inputs)} inputs, but takes at most {len(self._inputs)}")
            arguments += [self._convert(node, self._rest, operand) for operand in extra]
        try:
            results = self.function(*[node] * self._takes_node, *arguments, **named)
        except Exception as exception:
            if self.function.__module__.startswith("optpy."):
                raise
            raise blame(exception, f"importer '{self.function.__name__}'") from exception.__cause__
        return results if isinstance(results, tuple | list) else [results]

    def _convert(self, node: OnnxNode, name: str, given: Any) -> Any:
        if name not in self._converters:
            return given
        try:
            return self._converters[name](node, given)
        except TypeError as error:
            raise Error(f"has a bad '{name}': it {error}") from None


IMPORTERS: dict[tuple[str, str], Importer] = {}


def importer(
    *operators: str, domain: str = "", constant_only: bool = False
) -> Callable[[Function], Function]:
    """Registers a function that imports the named operators of `domain`.

    Inputs go to its positional parameters, and attributes to the parameters of the same name, so
    one parameter serves for `axes` whether the opset makes it an input or an attribute. A
    parameter's annotation says what it gets: a `Value`, or else contents that must be known at
    compile time (`np.ndarray`, `int`, `list[int]`, a `Literal`, and so on). A first parameter of
    type `OnnxNode` gets the node. An attribute that has no parameter is an error.
    `**rest: Unpack[SomeTypedDict]` stands for one parameter for each key.

    The function returns a value or an array, or a tuple with one for each output.
    With `constant_only`, the operator counts as unsupported where it depends on an input's data.
    """

    def register(function: Function) -> Function:
        entry = Importer(function, constant_only)
        IMPORTERS.update({(domain, name): entry for name in operators})
        return function

    return register
