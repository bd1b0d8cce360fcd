"""Serialises a model round its weights, which stay where they are.

Protobuf would copy them into the message, and again into its bytes. But a message is just its
fields one after the other, so a field can be appended to one that is already serialised.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from onnx import GraphProto, ModelProto, TensorProto

Pieces: TypeAlias = list[bytes | memoryview]  # to be written in turn


def _varint(number: int) -> bytes:
    *lower, highest = [number >> shift & 127 for shift in range(0, number.bit_length() or 1, 7)]
    return bytes([*(128 | bits for bits in lower), highest])


def _field(number: int, content: Sequence[bytes | memoryview]) -> Pieces:
    return [_varint(number << 3 | 2) + _varint(sum(map(len, content))), *content]


def serialized(
    model: ModelProto, body: GraphProto, weights: Iterable[tuple[TensorProto, memoryview | None]]
) -> Pieces:
    """`model` with `body` as its graph, and that with the tensors, each with its bytes if given."""
    graph: Pieces = [body.SerializeToString()]
    for tensor, data in weights:
        raw = [] if data is None else _field(TensorProto.RAW_DATA_FIELD_NUMBER, [data])
        graph += _field(GraphProto.INITIALIZER_FIELD_NUMBER, [tensor.SerializeToString(), *raw])
    return [model.SerializeToString(), *_field(ModelProto.GRAPH_FIELD_NUMBER, graph)]
