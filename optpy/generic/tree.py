"""IR as plain Python objects, with types, attributes and locations kept as MLIR's text.

The bindings do not show every property of an op, but its generic text does. So scripts and
pictures are made from this tree, and a script is read into one.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeAlias

SEGMENTS = "operandSegmentSizes"
RESOURCES = "resources"  # stands for `Tree.resources` among the names of aliases
WHOLE = ""  # the key of an unregistered op's properties when they are not a dictionary


@dataclass(eq=False, slots=True)
class Signature:
    """What an op is, apart from what it is connected to. Ops that are alike share one."""

    name: str
    properties: dict[str, str]
    attributes: dict[str, str]
    operand_types: Sequence[str] = ()
    result_types: Sequence[str] = ()


@dataclass(eq=False, slots=True)
class Value:
    name: str
    type: str = ""
    location: str = "unknown"
    uses: int = 0


@dataclass(eq=False, slots=True)
class Block:
    label: str
    arguments: list[Value] = field(default_factory=list)
    nodes: list["Node"] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Node:
    """An op. Its location is the text inside `loc(...)`."""

    signature: Signature
    operands: Sequence[Value]
    results: Sequence[Value]
    location: str
    regions: Sequence[list[Block]] = ()
    successors: Sequence[str] = ()


@dataclass(slots=True)
class Tree:
    nodes: list[Node] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)  # each after those that it mentions
    resources: str = ""  # the text inside `{-# ... #-}`


Steps: TypeAlias = Iterator["Steps"]


def run(steps: Steps) -> None:
    """Runs a generator that yields its recursive calls, so that nesting needs no Python stack."""
    stack = [steps]
    while stack:
        call = next(stack[-1], None)
        if call is None:
            stack.pop()
        else:
            stack.append(call)


@contextmanager
def collection_paused() -> Iterator[None]:
    """While a large tree grows, Python's cycle collector is slow and has nothing to free."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
