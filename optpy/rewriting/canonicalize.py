"""The part of `canonicalize` and `cse` that MLIR cannot do for ops defined in Python."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from optpy.bindings import ir
from optpy.context import Context
from optpy.define.dialect import Dialect
from optpy.define.effects import remembering_effects
from optpy.define.ops import Op, has_trait
from optpy.define.traits import Commutative, ConstantLike, Pure
from optpy.errors import Error
from optpy.registry import DIALECTS
from optpy.rewriting.drivers import MOST_ALTERNATIONS, apply_greedily, never_settles
from optpy.rewriting.editing import walk
from optpy.rewriting.rules import MODIFIED, Rule, rule

# By qualified name, so that running a notebook's cell again replaces its rules.
_DECLARED: dict[object, Rule] = {}


def canonicalization(function: Rule | Callable[[Any], Any]) -> Rule:
    """Makes a function, or a rule, one of those that `canonicalize` applies."""
    import optpy.rewriting.native  # noqa: F401

    made = function if isinstance(function, Rule) else rule(function)
    name = getattr(made.function, "__qualname__", "<")
    # Lambdas, and the functions that another one makes, share their names.
    apart = (made.position, frozenset(made.op_names())) if "<" in name else None
    _DECLARED[made.function.__module__, name, made.name, apart] = made
    return made


def canonicalize(root: ir.OpView, run_native: Callable[[], None], hits: Counter[str]) -> None:
    """Alternates MLIR's rules and the Python ones until the Python ones find nothing."""
    rules = _rules(Context.of(root.context))
    for _ in range(MOST_ALTERNATIONS):
        remembering_effects(root, run_native)
        recent = Counter[str]()
        if rules:
            apply_greedily(root, rules, recent)
        if not recent:
            return
        hits.update(recent)
    raise never_settles((rule for rule in rules if rule.name in recent), root)


def cse(root: ir.OpView, run_native: Callable[[], None], hits: Counter[str]) -> None:
    """Runs MLIR's `cse`, and again whenever commuted twins could be put in one order."""
    kinds = tuple(k for k in _kinds(Context.of(root.context)) if Commutative in k.schema.traits)
    remembering_effects(root, run_native)
    while kinds and _align_twins(walk(root, kinds)):
        remembering_effects(root, run_native)


def _align_twins(ops: list[Op]) -> bool:
    orders: dict[tuple[str, frozenset[Any]], list[ir.Value]] = {}
    changed = False
    for op in ops:
        operands = list(op.operands)
        first = orders.setdefault(
            (op.operation.name, frozenset(Counter(operands).items())), operands
        )
        changed |= _reorder(op, first)
    return changed


def _reorder(op: Op, operands: list[ir.Value]) -> bool:
    if operands == list(op.operands):
        return False
    for index, operand in enumerate(operands):
        op.operands[index] = operand
    return True


def _dialects(context: Context) -> list[Dialect]:
    """As they are defined now, which in a notebook may be later than when they were loaded."""
    return [DIALECTS.defined.get(name, old) for name, old in context.python_dialects.items()]


def _kinds(context: Context) -> list[type[Op]]:
    return [kind for dialect in _dialects(context) for kind in dialect.ops.values()]


def _rules(context: Context) -> list[Rule]:
    rules = []
    for dialect in _dialects(context):
        constant = next((k for k in dialect.ops.values() if hasattr(k, "materialize")), None)
        for kind in dialect.ops.values():
            name, traits = kind.OPERATION_NAME, kind.schema.traits
            if constant and Pure in traits and kind.schema.operands and hasattr(kind, "evaluate"):
                rules.append(Rule(_folding_with(constant), (name,), "fold_constants"))
            if Commutative in traits:
                rules.append(Rule(_constants_last, (name,), "constants_last"))
            if kind.fold is not Op.fold:
                rules.append(Rule(kind.fold, (name,), f"{kind.__name__}.fold"))
    return [*rules, *_DECLARED.values()]


def _is_constant(value: ir.Value) -> bool:
    owner = value.owner
    if isinstance(owner, Op | ir.Block):
        return has_trait(owner, ConstantLike)
    return bool(owner.operation.name.endswith(".constant"))


def _constants_last(op: Op) -> Any:
    return MODIFIED if _reorder(op, sorted(op.operands, key=_is_constant)) else None


def _folding_with(constant: Any) -> Callable[[Op], Any]:
    def fold_constants(op: Op) -> Any:
        sources = [operand.owner for operand in op.operands]
        if op.schema.regions or not all(has_trait(source, ConstantLike) for source in sources):
            return None
        try:
            arrays = op.compute([source.compute([])[0] for source in sources])
        except Error as error:
            if error.__cause__:
                raise
            return None  # the op refuses these values, which is for the run to report
        values = [
            constant.materialize(*pair) for pair in zip(arrays, op.results.types, strict=True)
        ]
        return None if any(value is None for value in values) else values

    return fold_constants
