"""Plain Python values as MLIR attributes, chosen by a field's annotation."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, get_origin

import numpy as np

from optpy.bindings import ir
from optpy.declaring import choices_of, element_of
from optpy.errors import Error


class Codec(NamedTuple):
    """Converts between a value and an attribute that is one of `classes`."""

    description: str
    classes: tuple[type, ...]
    encode: Callable[[Any], ir.Attribute]
    read: Callable[[ir.Attribute], Any]

    def decode(self, attribute: ir.Attribute) -> Any:
        if not isinstance(attribute, self.classes):
            raise Error(f"must be {self.description}, but is {attribute}")
        return self.read(attribute)


_value = operator.attrgetter("value")


def _not_text(value: Any) -> Any:
    if isinstance(value, str):  # which would pass for true, or for a sequence of letters
        raise TypeError(value)
    return value


_PLAIN = {
    bool: Codec(
        "true or false", (ir.BoolAttr,), lambda v: ir.BoolAttr.get(bool(_not_text(v))), _value
    ),
    int: Codec(
        "an integer",
        (ir.IntegerAttr,),
        lambda v: ir.IntegerAttr.get(ir.IntegerType.get_signless(64), operator.index(v)),
        _value,
    ),
    float: Codec("a float", (ir.FloatAttr,), lambda v: ir.FloatAttr.get_f64(float(v)), _value),
    str: Codec("a string", (ir.StringAttr,), ir.StringAttr.get, _value),
}
_DENSE_ARRAYS = {
    int: (ir.DenseI64ArrayAttr, operator.index),
    float: (ir.DenseF64ArrayAttr, float),
}


def codec_for(annotation: Any) -> Codec | None:
    """The codec of a field with this annotation, or `None` if it cannot be an attribute."""
    if annotation in _PLAIN:
        return _PLAIN[annotation]
    if choices := choices_of(annotation):
        return _choice(choices)
    if element := element_of(annotation):
        inner = codec_for(element)
        return inner and _sequence(element, inner)
    kind = get_origin(annotation) or annotation
    kind = get_origin(getattr(kind, "__value__", None)) or kind  # NumPy's alias, NDArray
    if kind is np.ndarray:
        from optpy.constants import Stored, to_array, to_attribute

        return Codec("dense elements", (ir.DenseElementsAttr, Stored), to_attribute, to_array)
    if not isinstance(kind, type):
        return None
    if issubclass(kind, ir.Type):
        return _type(kind)
    if issubclass(kind, ir.Attribute):
        return Codec(f"a {kind.__name__}", (kind,), lambda v: v, lambda attribute: attribute)
    if hasattr(kind, "to_attribute") and hasattr(kind, "from_attribute"):
        return Codec(f"a {kind.__name__}", (ir.Attribute,), kind.to_attribute, kind.from_attribute)
    return None


def _type(kind: type) -> Codec:
    description = "a type" if kind is ir.Type else f"a type of the class {kind.__name__}"

    def read(attribute: ir.Attribute) -> ir.Type:
        if not isinstance(type_ := attribute.value, kind):
            raise Error(f"must be {description}, but is {attribute}")
        return type_

    return Codec(description, (ir.TypeAttr,), ir.TypeAttr.get, read)


def _choice(choices: dict[str, Any]) -> Codec:
    description = "one of " + ", ".join(f'"{text}"' for text in choices)
    spellings = {text: text for text in choices} | {value: text for text, value in choices.items()}

    def encode(value: Any) -> ir.Attribute:
        if value not in spellings:
            raise ValueError(value)
        return ir.StringAttr.get(spellings[value])

    def read(attribute: ir.Attribute) -> Any:
        if attribute.value not in choices:
            raise Error(f"must be {description}, but is {attribute}")
        return choices[attribute.value]

    return Codec(description, (ir.StringAttr,), encode, read)


def _sequence(element: Any, inner: Codec) -> Codec:
    dense, convert = _DENSE_ARRAYS.get(element, (None, inner.encode))

    def encode(values: Any) -> ir.Attribute:
        return (dense or ir.ArrayAttr).get([convert(value) for value in _not_text(values)])

    def read(attribute: ir.Attribute) -> tuple[Any, ...]:
        # Indexing is faster than iterating, which ends in a C++ exception.
        items = [attribute[index] for index in range(len(attribute))]
        return tuple(items if type(attribute) is dense else map(inner.decode, items))

    classes = (dense, ir.ArrayAttr) if dense else (ir.ArrayAttr,)
    return Codec(f"an array, each element {inner.description}", classes, encode, read)
