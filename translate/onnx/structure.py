"""The nesting and order of ONNX nodes."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from google.protobuf.message import Message

from optpy import require
from optpy.translate.onnx.protos import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    NodeProto,
    OperatorSetIdProto,
)


def domain_of(entry: NodeProto | FunctionProto | OperatorSetIdProto) -> str:
    return "" if entry.domain == "ai.onnx" else entry.domain


def opsets_of(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    return {domain_of(entry): entry.version for entry in imports}


def node_name(node: NodeProto) -> str:
    """A node's name or, as many exporters give none, that of its first output."""
    return node.name or next(filter(None, node.output), node.op_type)


def subgraphs(node: NodeProto) -> list[GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.type == AttributeProto.GRAPH]


def initializer_names(body: GraphProto) -> list[str]:
    sparse = (tensor.values for tensor in body.sparse_initializer)
    return [tensor.name for tensor in (*body.initializer, *sparse)]


def names_read(node: NodeProto) -> list[str]:
    """A node's inputs, and the names that its subgraphs take from around it."""
    names = [name for name in node.input if name]
    for body in subgraphs(node):
        local = {*initializer_names(body), *(input.name for input in body.input)}
        local.update(name for inner in body.node for name in inner.output)
        read = [name for inner in body.node for name in names_read(inner)]
        names += [name for name in (*read, *(o.name for o in body.output)) if name not in local]
    return names


def in_order(nodes: Iterable[NodeProto], defined: Container[str]) -> Iterator[NodeProto]:
    """The nodes, each held back until what it reads is `defined`, which grows as they are taken.

    The standard asks for this order, but model converters do not all keep to it. Nodes that
    never become ready come last.
    """
    waiting: dict[str, list[tuple[NodeProto, Iterator[str]]]] = defaultdict(list)
    written: set[str] = set()
    for next_node in nodes:
        for name in filter(None, next_node.output):
            require(name not in written, f"more than one node gives the tensor '{name}'")
            written.add(name)
        candidates = [(next_node, iter(names_read(next_node)))]
        while candidates:
            node, unchecked = candidates.pop()
            missing = next((name for name in unchecked if name not in defined), None)
            if missing is not None:
                waiting[missing].append((node, unchecked))
                continue
            yield node
            candidates += [entry for name in node.output for entry in waiting.pop(name, ())]
    yield from (node for entries in waiting.values() for node, _ in entries)


def has_bad_text(message: Message) -> bool:
    """Whether any string within `message` is not UTF-8. Protobuf gives such a one as bytes."""
    for field, value in message.ListFields():
        items = value if field.is_repeated else [value]
        if field.type == field.TYPE_STRING and any(isinstance(item, bytes) for item in items):
            return True
        if field.type == field.TYPE_MESSAGE and any(map(has_bad_text, items)):
            return True
    return False
