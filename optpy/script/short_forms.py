"""How an op's parts are laid out as a call, and the hook by which a dialect chooses that."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

from optpy.access import Access
from optpy.generic import text
from optpy.generic.tree import SEGMENTS, Signature

Argument: TypeAlias = int | list[int] | None


@dataclass
class Call:
    """`targets = dialect.op(arguments, keywords, attrs=attributes)`.

    A number stands for the operand at that position. Targets are the buffers that the op writes:
    `A[...]` if OUT, `A[inout]` if INOUT. Keywords and attributes hold MLIR's text.
    """

    arguments: list[Argument] = field(default_factory=list)
    keywords: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    targets: dict[int, Access] = field(default_factory=dict)


@dataclass
class Parts:
    """The op that a call stands for: the call's numbers in operand order, and MLIR's text."""

    operands: list[int] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)


class ShortForm:
    """A way to write some ops: `class Ids(ShortForm, ops=["gpu.thread_id"])`.

    The printer uses a short form only where `expand` gives the same op back, so it need not handle
    every case, and cannot lose anything.
    """

    registered: ClassVar[dict[str, "ShortForm"]] = {}

    def __init_subclass__(cls, ops: Sequence[str] = ()) -> None:
        for name in ops:
            ShortForm.registered[name] = cls()

    def shorten(self, op: Signature) -> Call | None:
        """The call for this op, or None to leave it in the general form."""
        raise NotImplementedError

    def expand(self, call: Call) -> Parts:
        """The inverse of `shorten`. Raises ValueError, with the reason, for a wrong call."""
        raise NotImplementedError

    def faithful_call(self, op: Signature) -> Call | None:
        """The call, unless it would lose something, or the op is invalid and trips `shorten`."""
        parts = Parts(list(range(len(op.operand_types))), op.properties, op.attributes)
        try:
            call = self.shorten(op)
            return call if call and self.expand(call) == parts else None
        except (LookupError, ValueError):
            return None


def positions(argument: Argument) -> list[int]:
    return [argument] if isinstance(argument, int) else argument or []


def segments(sizes: str | None, count: int) -> list[list[int]] | None:
    """The positions in each group of operands, if `sizes` accounts for all `count` of them."""
    numbers = text.split_array(sizes, "i32")
    if not numbers or not all(map(str.isdecimal, numbers)) or sum(map(int, numbers)) != count:
        return None
    position = iter(range(count))
    return [[next(position) for _ in range(int(size))] for size in numbers]


def segment_sizes(groups: Sequence[Sequence[object]]) -> str:
    return text.join_array([str(len(group)) for group in groups], "i32")


class General(ShortForm):
    """The form that fits every op. Keywords are properties, and lists are groups of operands."""

    def shorten(self, op: Signature) -> Call:
        count = len(op.operand_types)
        groups = segments(op.properties.get(SEGMENTS), count)
        if groups is None:
            return Call(list(range(count)), op.properties, op.attributes)
        # One list has to remain, to show that there are groups.
        grouped = any(len(group) != 1 for group in groups)
        arguments: list[Argument] = [
            group[0] if grouped and len(group) == 1 else group for group in groups
        ]
        keywords = {name: value for name, value in op.properties.items() if name != SEGMENTS}
        return Call(arguments, keywords, op.attributes)

    def expand(self, call: Call) -> Parts:
        if call.targets or None in call.arguments:
            raise ValueError("takes only values and lists of values")
        groups = list(map(positions, call.arguments))
        properties = dict(call.keywords)
        if any(isinstance(argument, list) for argument in call.arguments):
            properties[SEGMENTS] = segment_sizes(groups)
        return Parts([each for group in groups for each in group], properties, call.attributes)


GENERAL = General()
