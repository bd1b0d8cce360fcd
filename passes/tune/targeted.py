"""Passes whose rules depend on the module's target CPU."""

from typing import Any, ClassVar

from optpy import Pass, Rule, Value, apply_greedily
from optpy.bindings import ir
from optpy.passes.codegen.interface import TARGET
from optpy.passes.target import Target, find_target


class SetTarget(Pass, name="graph-set-target", required=True):
    """Records the CPU that later passes tune and generate code for, in place of the host."""

    cpu: str = "host"

    def run(self, op: ir.OpView) -> None:
        find_target(self.cpu)
        op.attributes[TARGET] = ir.StringAttr.get(self.cpu)


class TargetedPass(Pass, anchor="func.func"):
    """One rewrite, which is tried on each op of the classes `roots`."""

    roots: ClassVar[tuple[type, ...]]

    def rewrite(self, op: Any, target: Target) -> Value | None:
        raise NotImplementedError

    def run(self, op: ir.OpView) -> bool:
        named = op.parent.attributes.get(TARGET)
        target = find_target(named.value if isinstance(named, ir.StringAttr) else "host")
        rule = Rule(lambda found: self.rewrite(found, target), self.roots, self.name)
        return apply_greedily(op, [rule], self.statistics)
