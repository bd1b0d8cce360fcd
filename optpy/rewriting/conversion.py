"""Dialect conversion: rules, a change of types, and a statement of what may remain."""

import inspect
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, wraps
from types import SimpleNamespace
from typing import Any, ClassVar

from optpy.bindings import ir
from optpy.context import Context
from optpy.define.dialect import Dialect
from optpy.define.ops import Op
from optpy.define.schema import types_of
from optpy.errors import Diagnostic, Error, blame
from optpy.rewriting.drivers import RewritePass, apply_greedily
from optpy.rewriting.editing import walk
from optpy.rewriting.rules import Rule, check_known, checked_rule

MOST_REPORTED = 10
# On the op itself, since one new value may stand for old ones of several types, and a rule may
# move or clone the ops within its own.
_OLD_TYPES = "optpy.old_operand_types"

_Converter = Callable[[ir.Type], ir.Type]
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
    If it has a second parameter, that gets the types which the operands had before.
    """
    context, rules = Context.of(root.context), list(map(checked_rule, rules))
    illegal, legal = _listed(illegal, context), None if legal is None else _listed(legal, context)

    def allowed(op: ir.OpView) -> bool:
        if (verdict := is_legal(op)) is not None:
            return verdict
        return not _among(op, illegal) and (legal is None or _among(op, legal))

    converted = type_converter(convert_type or (lambda _: None))

    def is_ready(op: ir.OpView) -> bool:
        return not convert_type or all(converted(type_) == type_ for type_ in types_of(op.operands))

    def guarded(rule: Rule) -> Rule:
        function, takes_old_types = rule.function, _takes_old_types(rule)

        @wraps(function)
        def apply(op: ir.OpView) -> Any:
            if allowed(op) or not is_ready(op):
                return None
            try:
                return function(op, _old_types(op)) if takes_old_types else function(op)
            except AttributeError as exception:
                if not (convert_type and isinstance(exception.obj, ir.Type)):
                    raise
                advice = "operands have their new types: a second parameter gets the old ones"
                raise blame(exception, f"rule '{rule.name}'").note(advice) from exception

        return replace(rule, function=apply)

    with root.context, root.operation.location, ExitStack() as cleanup:
        if convert_type:
            if any(map(_takes_old_types, rules)):
                cleanup.enter_context(_remembering_types(root))
            for op in walk(root):
                try:
                    retype(op, converted, allowed(op))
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


def _takes_old_types(rule: Rule) -> bool:
    parameters = list(inspect.signature(rule.function).parameters.values())[1:2]
    return any(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)


@contextmanager
def _remembering_types(root: Any) -> Iterator[None]:
    for op in walk(root):
        if types := types_of(op.operands):
            op.attributes[_OLD_TYPES] = ir.TypeAttr.get(ir.TupleType.get_tuple(types))
    try:
        yield
    finally:
        for op in walk(root):
            if _OLD_TYPES in op.attributes:
                del op.attributes[_OLD_TYPES]


def _old_types(op: ir.OpView) -> Any:
    """By field for a Python op, or else as a list. An op that a rule built has only its own."""
    types, noted = types_of(op.operands), op.attributes.get(_OLD_TYPES)
    if noted is not None and noted.value.num_types == len(types):
        types = [noted.value.get_type(index) for index in range(len(types))]
    if not isinstance(op, Op):
        return types
    fields = zip(op.schema.operands, op.schema.operand_group.split(op, types), strict=True)
    return SimpleNamespace(**{field.name: item for field, item in fields})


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


def type_converter(convert_type: Callable[[ir.Type], ir.Type | None]) -> _Converter:
    """Gives a type for every type, and converts within function types too."""

    @cache
    def converted(type_: ir.Type) -> ir.Type:
        if isinstance(type_, ir.FunctionType):
            sides = (type_.inputs, type_.results)
            return ir.FunctionType.get(*([converted(t) for t in side] for side in sides))
        return convert_type(type_) or type_

    return converted


def retype(op: ir.OpView, converted: _Converter, with_results: bool) -> None:
    """Changes the types of the op's block arguments and signature in place."""
    blocks = (block for region in op.regions for block in region.blocks)
    values = [argument for block in blocks for argument in block.arguments]
    for value in [*values, *op.results] if with_results else values:
        value.set_type(converted(value.type))
    if isinstance(signature := op.attributes.get("function_type"), ir.TypeAttr):
        op.attributes["function_type"] = ir.TypeAttr.get(converted(signature.value))
