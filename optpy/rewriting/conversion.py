"""Dialect conversion: rules, a change of types, and a statement of what may remain."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache, wraps
from typing import Any, ClassVar

from optpy.bindings import ir
from optpy.context import Context
from optpy.define.dialect import Dialect
from optpy.define.schema import types_of
from optpy.errors import Diagnostic, Error, blame
from optpy.rewriting.drivers import RewritePass, apply_greedily
from optpy.rewriting.editing import walk
from optpy.rewriting.rules import Rule, check_known

MOST_REPORTED = 10

Kinds = Collection[Dialect | type | str]
"""Dialects, op classes, and names of dialects or ops."""


class ConversionPass(RewritePass, required=True):
    """A lowering: its rules must remove every op in `illegal`, or every op not in `legal`."""

    illegal: ClassVar[Kinds] = ()
    legal: ClassVar[Kinds | None] = None

    def convert_type(self, type_: ir.Type) -> ir.Type | None:
        """Override to give the new type for `type_`, or `None` to keep it."""
        return None

    def is_legal(self, op: ir.OpView) -> bool | None:
        """Override to decide for single ops. `None` leaves it to `illegal` and `legal`."""
        return None

    def run(self, op: ir.OpView) -> bool | None:
        retypes = type(self).convert_type is not ConversionPass.convert_type
        return convert(
            op,
            self.rules(),
            illegal=self.illegal,
            legal=self.legal,
            is_legal=self.is_legal,
            convert_type=self.convert_type if retypes else None,
            hits=self.statistics,
        )


def convert(
    root: Any,
    rules: Iterable[Rule],
    *,
    illegal: Kinds = (),
    legal: Kinds | None = None,
    is_legal: Callable[[ir.OpView], bool | None] = lambda op: None,
    convert_type: Callable[[ir.Type], ir.Type | None] | None = None,
    hits: Counter[str] | None = None,
) -> bool:
    """Applies `rules` to the illegal ops within `root`. One that remains is a located error.

    `convert_type` is applied first to block arguments, function signatures and the results of
    legal ops. A rule then sees its op with converted operands, and returns converted values.
    """
    context = Context.of(root.context)
    illegal, legal = _listed(illegal, context), None if legal is None else _listed(legal, context)

    def allowed(op: ir.OpView) -> bool:
        if (verdict := is_legal(op)) is not None:
            return verdict
        return not _among(op, illegal) and (legal is None or _among(op, legal))

    @cache
    def converted(type_: ir.Type) -> ir.Type:
        if isinstance(type_, ir.FunctionType):
            sides = (type_.inputs, type_.results)
            return ir.FunctionType.get(*([converted(t) for t in side] for side in sides))
        return (convert_type and convert_type(type_)) or type_

    def is_ready(op: ir.OpView) -> bool:
        return not convert_type or all(converted(type_) == type_ for type_ in types_of(op.operands))

    def guarded(rule: Rule) -> Rule:
        @wraps(rule.function)
        def apply(op: ir.OpView) -> Any:
            return rule.function(op) if not allowed(op) and is_ready(op) else None

        return replace(rule, function=apply)

    with root.context, root.operation.location:
        if convert_type:
            for op in walk(root):
                try:
                    _retype(op, converted, allowed(op))
                except Exception as exception:
                    raise blame(exception, "the type conversion", op)  # noqa: B904
        changed = apply_greedily(root, map(guarded, rules), hits)
        left = [op for op in walk(root)[1:] if not allowed(op)]
        # An op that still waits for its operands is only a consequence.
        left = [op for op in left if is_ready(op)] or left
    if left:
        raise Error.of(
            Diagnostic.at(op, f"failed to convert '{op.operation.name}': no rule applies to it")
            for op in left[:MOST_REPORTED]
        )
    return changed or convert_type is not None


def _listed(kinds: Kinds, context: Context) -> Kinds:
    listed = [kinds] if isinstance(kinds, Dialect | type | str) else kinds
    context.prepare_for_building()
    for name in (kind for kind in listed if isinstance(kind, str)):
        check_known(name, context)
    return listed


def _among(op: ir.OpView, kinds: Kinds) -> bool:
    names = (op.operation.name, op.operation.name.partition(".")[0])
    return any(
        isinstance(op, kind) if isinstance(kind, type) else getattr(kind, "name", kind) in names
        for kind in kinds
    )


def _retype(op: ir.OpView, converted: Callable[[ir.Type], ir.Type], is_legal: bool) -> None:
    blocks = (block for region in op.regions for block in region.blocks)
    values = [argument for block in blocks for argument in block.arguments]
    for value in [*values, *op.results] if is_legal else values:
        value.set_type(converted(value.type))
    if isinstance(signature := op.attributes.get("function_type"), ir.TypeAttr):
        op.attributes["function_type"] = ir.TypeAttr.get(converted(signature.value))
