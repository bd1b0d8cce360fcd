"""Turns IR into boxes, clusters and edges."""

from itertools import count, pairwise

from optpy.access import Access
from optpy.generic import hints, text
from optpy.generic.tree import Block, Node, Steps, Value, run
from optpy.picture.graph import Box, Cluster, Edge, Graph
from optpy.picture.labels import Labels, fill_colour, table
from optpy.script.declared import accesses

_SOURCE_STYLE = 'fillcolor="#f6f8fa", color="#c4ccd4", fontsize=9'
_ARGUMENT_STYLE = 'fillcolor="#ffffff", penwidth=1.6'
_CONTROL_STYLE = 'style=dashed, color="#8250df", fontcolor="#8250df"'
_WRITE_STYLE = 'color="#cf222e", fontcolor="#cf222e"'


def draw(root: Node, labels: Labels, control_flow: bool) -> Graph:
    drawing = _Drawing(root, labels, control_flow)
    return Graph(sorted(drawing.boxes, key=lambda box: box.position), drawing.edges)


class _Drawing:
    def __init__(self, root: Node, labels: Labels, control_flow: bool) -> None:
        self.root = Cluster("", "", None)
        self.boxes: list[Box] = []
        self.edges: list[Edge] = []
        self._labels = labels
        self._control_flow = control_flow
        self._ids = count()
        self._box_of: dict[Node, Box] = {}
        self._in_use: set[Box] = set()  # boxes whose value has been read or written
        self._source_of: dict[Value, tuple[Box, str]] = {}

        # An anonymous outermost module would only be a frame around the whole picture.
        nodes = [root]
        if root.signature.name == "builtin.module" and not root.signature.properties:
            nodes = [node for region in root.regions for block in region for node in block.nodes]
        run(self._nodes(nodes, self.root))
        # Edges come last, because a use may stand above its definition.
        for node, box in self._box_of.items():
            self._connect(node, box)

    def _box(self, parent: Cluster, label: str, style: str, layers: list[str]) -> Box:
        box = Box(f"n{next(self._ids)}", label, style, layers, parent, len(self.boxes))
        self.boxes.append(box)
        return box

    def _cluster(self, parent: Cluster, label: str) -> Cluster:
        return Cluster(f"cluster{next(self._ids)}", label, parent)

    def _nodes(self, nodes: list[Node], parent: Cluster, is_body: bool = False) -> Steps:
        for node in nodes:
            op = node.signature
            symbol = op.properties.get("sym_name") or op.attributes.get("sym_name") or ""
            is_container = bool(symbol) or op.name == "builtin.module"
            if is_container and any(node.regions) and not (node.operands or node.results):
                yield self._regions(node, self._cluster(parent, self._heading(node, symbol)))
                continue
            cluster = self._cluster(parent, '""') if any(node.regions) else parent
            self._op(node, cluster)
            if node.regions:
                yield self._regions(node, cluster)
        if self._control_flow and is_body:
            boxes = [self._box_of[node] for node in nodes if node in self._box_of]
            self.edges += [Edge(*pair, style=_CONTROL_STYLE) for pair in pairwise(boxes)]

    def _heading(self, node: Node, symbol: str) -> str:
        name = f" @{text.unquote(symbol)}" if text.is_string(symbol) else ""
        shown = ("sym_name", "function_type", "arg_attrs", "res_attrs")
        return table(node.signature.name + name, [], self._labels.attributes(node, shown), [])

    def _op(self, node: Node, parent: Cluster) -> None:
        name = node.signature.name
        is_source = node.results and not (node.operands or node.regions)
        style = _SOURCE_STYLE if is_source else f'fillcolor="{fill_colour(name)}"'
        layers = hints.location_names(node.location)
        box = self._box_of[node] = self._box(parent, self._labels.op(node), style, layers)
        for number, result in enumerate(node.results):
            self._source_of[result] = box, f"result {number}" if node.results[1:] else ""

    def _regions(self, owner: Node, parent: Cluster) -> Steps:
        for number, blocks in enumerate(owner.regions):
            region = parent
            if blocks and len(owner.regions) > 1:
                region = self._cluster(parent, table(f"region {number}", [], [], []))
            for block in blocks:
                cluster = (
                    self._cluster(region, table(block.label, [], [], [])) if blocks[1:] else region
                )
                self._arguments(owner, block, cluster, block is blocks[0])
                yield self._nodes(block.nodes, cluster, owner.signature.name != "builtin.module")
            self._branches(owner, blocks)

    def _arguments(self, owner: Node, block: Block, parent: Cluster, is_entry: bool) -> None:
        listed = hints.argument_attributes(owner.signature) if is_entry else []
        for number, argument in enumerate(block.arguments):
            attributes = listed[number] if number < len(listed) else {}
            given = hints.attribute_name(attributes)
            own = argument.location if argument.location != owner.location else ""
            layers = [given] if given else hints.location_names(own)
            label = table(f"argument {number}", layers, [], [self._labels.type(argument.type)])
            box = self._box(parent, label, _ARGUMENT_STYLE, layers)
            self._source_of[argument] = box, ""
            if is_entry and owner in self._box_of:
                self.edges.append(Edge(self._box_of[owner], box, style="style=dotted"))

    def _branches(self, owner: Node, blocks: list[Block]) -> None:
        starts = {
            block.label: self._box_of[block.nodes[0]]
            for block in blocks
            if block.nodes and block.nodes[0] in self._box_of
        }
        if self._control_flow and blocks and owner in self._box_of and blocks[0].label in starts:
            self.edges.append(
                Edge(self._box_of[owner], starts[blocks[0].label], "", _CONTROL_STYLE)
            )
        for branch in (node for block in blocks for node in block.nodes[-1:]):
            for number, label in enumerate(branch.successors):
                if label in starts:
                    note = f"successor {number}" if branch.successors[1:] else ""
                    self.edges.append(
                        Edge(self._box_of[branch], starts[label], note, _CONTROL_STYLE)
                    )

    def _connect(self, node: Node, box: Box) -> None:
        writes = []
        for position, access in enumerate(accesses(node.signature)):
            source, result = self._source(node, position)
            label = " → ".join(filter(None, [result, str(position) if node.operands[1:] else ""]))
            if access is not Access.OUT:
                self.edges.append(Edge(source, box, label))
                self._in_use.add(source)
            if access is not Access.IN:
                writes.append((node.operands[position], label))
        for buffer, label in writes:
            self.edges.append(Edge(box, self._written(buffer, box), label, _WRITE_STYLE))

    def _source(self, node: Node, position: int) -> tuple[Box, str]:
        operand = node.operands[position]
        if operand not in self._source_of:  # it is defined outside the op that is drawn
            label = table("outer value", [], [], [node.signature.operand_types[position]])
            self._source_of[operand] = self._box(self.root, label, _ARGUMENT_STYLE, []), ""
        return self._source_of[operand]

    def _written(self, buffer: Value, writer: Box) -> Box:
        """A buffer that is written again gets another box, so that data always flows down."""
        box, _ = self._source_of[buffer]
        if box in self._in_use:
            names = self._labels.names(buffer.location)[:1]
            label = table("same buffer", names, [], [self._labels.type(buffer.type)])
            box = self._box(writer.cluster, label, _SOURCE_STYLE, [])
            box.position = writer.position
            self._source_of[buffer] = box, ""
        self._in_use.add(box)
        return box
