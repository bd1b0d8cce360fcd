"""Applies rules with MLIR's greedy and single-walk drivers."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from optpy.bindings import ir, rewrite
from optpy.context import Context
from optpy.errors import Error, blame
from optpy.pass_types import Pass
from optpy.rewriting.editing import active, erase, replacement_values
from optpy.rewriting.provenance import inherit_locations
from optpy.rewriting.rules import ERASE, MODIFIED, Rule

MOST_ROUNDS = 1000
FREE_REWRITES = 5000
REWRITES_PER_OP = 20


class RewritePass(Pass):
    """A pass made of rules. They run until none matches or, with `once = True`, in one walk."""

    once: ClassVar[bool] = False

    def rules(self) -> Iterable[Rule]:
        raise NotImplementedError("a RewritePass needs a method 'rules(self)'")

    def run(self, op: ir.OpView) -> bool | None:
        return (apply_once if self.once else apply_greedily)(op, self.rules(), self.statistics)


def apply_greedily(root: Any, rules: Iterable[Rule], hits: Counter[str] | None = None) -> bool:
    """Rewrites within `root` until no rule matches, erasing unused pure ops on the way.

    Earlier rules are tried first. Returns whether anything changed, and counts each rule in `hits`.
    """
    config = rewrite.GreedyRewriteConfig()
    config.enable_folding = config.enable_constant_cse = False
    config.region_simplification_level = rewrite.GreedySimplifyRegionLevel.DISABLED
    config.use_top_down_traversal = True
    # The driver does not hear of ops that Python builds, so it finds them in the next round.
    config.max_iterations = 1
    changed = False

    def sweep(op: ir.Operation, patterns: Any) -> None:
        nonlocal changed
        try:
            rewrite.apply_patterns_and_fold_greedily(op, patterns, config)
        except RuntimeError:  # how the bindings say that this round changed something
            changed = True

    run = _Run(root.operation, rules, hits)
    for _ in range(MOST_ROUNDS):
        if not run.round(sweep):
            return changed
    raise run.unsettled()


def apply_once(root: Any, rules: Iterable[Rule], hits: Counter[str] | None = None) -> bool:
    """Tries the rules once on each op within `root`. A rule may erase only its own op."""
    return _Run(root.operation, rules, hits).round(rewrite.walk_and_apply_patterns)


def never_settles(culprits: Iterable[Rule], at: Any) -> Error:
    rules = list(culprits)
    names = ", ".join(f"'{rule.name}'" for rule in rules)
    error = Error(f"rewriting does not settle: these rules keep applying: {names}", at=at)
    for rule in rules:
        error.note(f"rule '{rule.name}'", rule.position)
    return error


class _Run:
    """One application of a set of rules."""

    def __init__(self, root: ir.Operation, rules: Iterable[Rule], hits: Counter[str] | None):
        self.root = root
        self.context = Context.of(root.context)
        self.context.prepare_for_building()
        self.hits = Counter[str]() if hits is None else hits
        self.count = 0
        self.budget = FREE_REWRITES
        self.last_applied: dict[Rule, int] = {}
        self.failure: BaseException | None = None
        self.by_name: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            if not isinstance(rule, Rule):
                raise Error(f"{getattr(rule, '__name__', rule)!r} is not a rule: add @rule to it")
            for name in sorted(rule.op_names()):
                self.by_name[name].append(rule)

    def round(self, driver: Callable[[ir.Operation, Any], None]) -> bool:
        """Runs a driver once, and says whether any rule applied."""
        count, outer = self.count, active.rewriter
        try:
            with self.context:
                patterns = rewrite.RewritePatternSet()
                for name, rules in self.by_name.items():
                    if self.context.allow_unregistered_dialects or _is_known(name, self.context):
                        patterns.add(name, self._pattern(rules))
                driver(self.root, patterns.freeze())
        finally:
            active.rewriter = outer
        if self.failure:
            raise self.failure
        return self.count > count

    def unsettled(self) -> Error:
        recent = [rule for rule, count in self.last_applied.items() if count > self.count - 100]
        return never_settles(recent, self.root)

    def _pattern(self, rules: list[Rule]) -> Callable[[ir.OpView, Any], bool]:
        def no_match(op: ir.OpView, rewriter: Any) -> bool:
            if self.failure:
                return True
            active.rewriter, location = rewriter, op.location
            # No exception may unwind through MLIR's frames, so it waits for the driver to end.
            try:
                with ir.InsertionPoint(op), location:
                    for rule in rules:
                        outcome = rule.function(op)
                        if outcome is not None:
                            self._commit(rule, op, outcome, rewriter)
                            return False
            except Exception as exception:
                self.failure = blame(exception, f"rule '{rule.name}'", location)
                return False  # the op may be gone, so the driver must not look at it again
            except BaseException as interrupt:
                self.failure = interrupt
                return False
            return True

        return no_match

    def _commit(self, rule: Rule, op: ir.OpView, outcome: Any, rewriter: Any) -> None:
        self.count += 1
        self.hits[rule.name] += 1
        self.last_applied[rule] = self.count
        if self.count > self.budget:
            if self.budget > FREE_REWRITES:
                raise self.unsettled()
            self.budget += REWRITES_PER_OP * _size(self.root)
        if outcome is not MODIFIED and outcome is not ERASE:
            outcome = replacement_values(op, outcome)
            if rule.fuse_locations:
                inherit_locations(op, outcome)
        if self.context.on_rewrite:
            self.context.on_rewrite(rule, op, outcome)
        if outcome is ERASE:
            erase(op)
        elif outcome is not MODIFIED:
            rewriter.replace_op(op, outcome)
            op.operation._set_invalid()


def _size(root: ir.Operation) -> int:
    count = itertools.count()
    root.walk(lambda _, advance=ir.WalkResult.ADVANCE: (advance, next(count))[0])
    return next(count)


def _is_known(name: str, context: Context) -> bool:
    # A pattern would enter its root's name as unregistered, which a later load does not undo.
    return bool(context.is_registered_operation(name))
