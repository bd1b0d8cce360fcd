"""A model's constants as one C struct, whose bytes are also those of the weights file."""

from collections.abc import Iterator

from optpy.arrays import Array
from optpy.bindings import ir
from optpy.constants import to_array
from optpy.passes.codegen.interface import SLACK_BYTES, Port
from optpy.translate.c.header import Weights
from optpy.translate.c.text import INDENT, Names, listed, literals, stored_type


class Constants:
    """Each distinct constant is one member, named after the first layer that uses it."""

    def __init__(self) -> None:
        self._names = Names()
        self._members: dict[ir.Attribute, tuple[str, Array]] = {}

    def add(self, attribute: ir.Attribute, name: str) -> None:
        self._members[attribute] = self._names.for_user("w", name), to_array(attribute)

    def __contains__(self, attribute: ir.Attribute) -> bool:
        return attribute in self._members

    def __getitem__(self, attribute: ir.Attribute) -> str:
        """The name of its member."""
        return self._members[attribute][0]

    def _in_order(self) -> list[tuple[ir.Attribute, tuple[str, Array]]]:
        """The widest types come first, so that no compiler puts padding between members."""
        return sorted(self._members.items(), key=lambda member: -member[1][1].itemsize)

    def weights(self) -> Weights:
        placed, size = [], 0
        for attribute, (_, array) in self._in_order():
            placed.append((size, attribute))
            size += max(array.size, 1) * array.itemsize
        return Weights(placed, size + SLACK_BYTES)

    def declaration(self, weights: Weights) -> Iterator[str]:
        yield "struct constants {"
        for _, (name, array) in self._in_order():
            member = f"{stored_type(array.dtype)} {name}[{max(array.size, 1)}];"
            yield f"{INDENT}{member} /* {Port(name, array.shape, array.dtype)} */"
        slack = weights.stamp_offset - weights.used_bytes + SLACK_BYTES
        yield f"{INDENT}unsigned char slack[{slack}];"
        yield f"{INDENT}uint64_t stamp;"
        yield "};"

    def definition(self, weights: Weights, prefix: str) -> Iterator[str]:
        yield "static const struct constants constants = {"
        for _, (name, array) in self._in_order():
            yield from listed(f".{name} = {{", literals(array) or ["0"], "},", INDENT)
        yield f"{INDENT}.stamp = {weights.stamp:#018x}u,"
        yield "};"
        yield ""
        yield f"const void *const {prefix}_weights = &constants;"
