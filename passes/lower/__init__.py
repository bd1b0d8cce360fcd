"""Lowers high-level graph nodes to primitives."""

from collections.abc import Sequence

from optpy import Error, NamedPipeline, RewritePass, Rule, walk
from optpy.bindings import ir
from optpy.dialects import graph
from optpy.errors import suggestion
from optpy.passes.lower import convolutions, layers  # noqa: F401  (they register their rules)
from optpy.passes.lower.table import LOWERINGS, lowering

__all__ = ["LOWERINGS", "GraphLower", "LowerNodes", "lowering"]


class LowerNodes(RewritePass, name="graph-lower-nodes", anchor="func.func", required=True):
    """Rewrites every high-level node into primitives, except those that `keep` names."""

    keep: Sequence[str] = ()

    def kept(self) -> set[str]:
        """The full names of the ops to keep. Those of the graph dialect need no prefix."""
        names = {name if "." in name else f"graph.{name}": name for name in self.keep}
        for name, given in names.items():
            if name not in LOWERINGS:
                hint = suggestion(given, [known.removeprefix("graph.") for known in LOWERINGS])
                raise Error(f"cannot keep '{given}', which is not a high-level node{hint}")
        return set(names)

    def rules(self) -> list[Rule]:
        kept = self.kept()
        return [rule for name, rule in LOWERINGS.items() if name not in kept]

    def run(self, op: ir.OpView) -> bool | None:
        changed, kept = super().run(op), self.kept()
        for node in walk(op, graph.HighLevel):
            if node.name not in kept:
                raise Error(f"'{node.name}' has no lowering: give it one with @lowering", at=node)
        return changed


class GraphLower(NamedPipeline, name="graph-lower"):
    """Leaves a graph of primitives, and of the high-level nodes that `keep` names."""

    keep: Sequence[str] = ()

    def passes(self) -> Sequence[str]:
        options = f"{{keep={','.join(self.keep)}}}" if self.keep else ""
        return [f"func.func(graph-lower-nodes{options})"]
