"""Writes a tree in MLIR's generic form, remembering what each line came from."""

from collections.abc import Sequence

from optpy.generic import text
from optpy.generic.tree import RESOURCES, WHOLE, Block, Node, Steps, Tree, run


class GenericText:
    """Without locations, MLIR's diagnostics point into this text, whose lines are the same."""

    def __init__(self, tree: Tree, locations: bool) -> None:
        self._locations = locations
        self._pieces: list[str] = []
        self._origins: list[Node | str] = []
        for name, definition in tree.aliases.items():
            self._add(f"{name} = {definition}\n", name)
        run(self._nodes(tree.nodes))
        if tree.resources:
            self._add(f"{{-#\n{tree.resources}\n#-}}\n", RESOURCES)

    def encode(self) -> bytes:
        return "".join(self._pieces).encode(errors="replace")

    def origin(self, line: int) -> Node | str | None:
        """The op, or the entry of `meta`, that this line belongs to."""
        for piece, origin in zip(self._pieces, self._origins, strict=True):
            line -= piece.count("\n")
            if line <= 0:
                return origin
        return self._origins[-1] if self._origins else None

    def _add(self, piece: str, origin: Node | str) -> None:
        self._pieces.append(piece)
        self._origins.append(origin)

    def _location(self, location: str) -> str:
        return f" loc({location})" if self._locations else ""

    def _nodes(self, nodes: Sequence[Node]) -> Steps:
        for node in nodes:
            op = node.signature
            head = f"{text.quote(op.name)}({', '.join([each.name for each in node.operands])})"
            if node.results:
                head = f"{', '.join([each.name for each in node.results])} = {head}"
            if node.successors:
                head += f"[{', '.join(node.successors)}]"
            if op.properties:
                head += f" <{op.properties.get(WHOLE) or text.join_dictionary(op.properties)}>"
            for region in node.regions:
                self._add(f"{head} ({{\n" if head else "}, {\n", node)
                head = ""
                for block in region:
                    self._add(self._label(block), node)
                    yield self._nodes(block.nodes)
            attributes = f" {text.join_dictionary(op.attributes)}" if op.attributes else ""
            inputs = ", ".join([each.type for each in node.operands])
            types = f"({inputs}) -> ({', '.join(op.result_types)})"
            self._add(
                f"{head or '})'}{attributes} : {types}{self._location(node.location)}\n", node
            )

    def _label(self, block: Block) -> str:
        arguments = (f"{a.name}: {a.type}{self._location(a.location)}" for a in block.arguments)
        return f"{block.label}({', '.join(arguments)}):\n"
