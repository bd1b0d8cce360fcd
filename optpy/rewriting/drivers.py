"""Applies rules with MLIR's greedy driver, or in a single walk."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from optpy.bindings import ir, rewrite
from optpy.context import Context
from optpy.declaring import declaration_error
from optpy.define.effects import forget_effects, remembering_effects
from optpy.errors import Error, blame
from optpy.pass_types import Pass
from optpy.rewriting.editing import active, edits, erase, replacement_values, substitute
from optpy.rewriting.graveyard import is_within, placeholder
from optpy.rewriting.provenance import inherit_locations
from optpy.rewriting.rules import ERASE, MODIFIED, Rule, check_known, checked_rule

MOST_ROUNDS = 1000
MOST_ALTERNATIONS = 100  # of a native pass and its Python part
PLAIN_ROUNDS = 8
MOST_REVISITED = 16
FREE_REWRITES = 5000
REWRITES_PER_OP = 20


class RewritePass(Pass):
    """A pass made of rules. They run until none matches or, with `once = True`, in one walk."""

    once: ClassVar[bool] = False

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if not callable(cls.rules):
            raise declaration_error("'rules' must be a method that returns the rules", "rules")

    def rules(self) -> Iterable[Rule]:
        raise NotImplementedError("a RewritePass needs a method 'rules(self)'")

    def run(self, op: ir.OpView) -> bool | None:
        return (apply_once if self.once else apply_greedily)(op, self.rules(), self.statistics)


def apply_greedily(root: Any, rules: Iterable[Rule], hits: Counter[str] | None = None) -> bool:
    """Rewrites within `root` until no rule matches, erasing unused pure ops on the way.

    Earlier rules are tried first. Returns whether anything changed, and counts each rule in `hits`.
    """
    run = _Run(root.operation, rules, hits)
    return run.context.handles.rewriting(run.root, run.until_settled)


def apply_once(root: Any, rules: Iterable[Rule], hits: Counter[str] | None = None) -> bool:
    """Tries the rules once on each op within `root`, inner ops first."""
    run = _Run(root.operation, rules, hits)
    run.walk()
    return run.count > 0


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
        if active.rewritten is not None and is_within(root, active.rewritten):
            raise Error("a rule cannot apply rules to the IR that is being rewritten")
        self.root = root
        self.revisits = False
        self.context = Context.of(root.context)
        self.context.prepare_for_building()
        self.hits = Counter[str]() if hits is None else hits
        self.count = 0
        self.budget = FREE_REWRITES
        self.last_applied: dict[Rule, int] = {}
        self.failure: BaseException | None = None
        self.by_name: dict[str, list[Rule]] = defaultdict(list)
        for rule in map(checked_rule, rules):
            for name in (root for root in rule.roots if isinstance(root, str)):
                check_known(name, self.context, rule.position)
            for name in sorted(rule.op_names()):
                self.by_name[name].append(rule)

    def until_settled(self) -> bool:
        """Runs rounds until no rule applies, and says whether they changed anything."""
        config = rewrite.GreedyRewriteConfig()
        config.enable_folding = config.enable_constant_cse = False
        config.region_simplification_level = rewrite.GreedySimplifyRegionLevel.DISABLED
        config.use_top_down_traversal = True
        config.max_iterations = 1
        changed = False
        for number in range(MOST_ROUNDS):
            # The driver does not hear of ops that Python builds, so it finds them a round later.
            # Telling it costs more than a few rounds, but less than a round for each op of a chain.
            self.revisits, count = number >= PLAIN_ROUNDS, self.count
            changed |= remembering_effects(self.root, lambda: self._sweep(config))
            if self.count == count:
                return changed
        raise self._unsettled()

    def _sweep(self, config: Any) -> bool:
        """Runs one round of MLIR's greedy driver, and says whether it changed anything."""
        context, outer, changed = self.context, (active.rewriter, active.rewritten), False
        with context:
            patterns = rewrite.RewritePatternSet()
            for name, rules in self.by_name.items():
                # A pattern would enter its name as unregistered, which a later load does not undo.
                if context.allow_unregistered_dialects or context.is_registered_operation(name):
                    patterns.add(name, self._pattern(rules))
            active.rewritten = self.root
            try:
                rewrite.apply_patterns_and_fold_greedily(self.root, patterns.freeze(), config)
            except RuntimeError:  # how the bindings say that this round changed something
                changed = True
            finally:
                active.rewriter, active.rewritten = outer
        if self.failure:
            raise self.failure
        return changed

    def walk(self) -> None:
        """Visits the ops that are there now. MLIR's walk crashes if a rule erases the next op."""
        patterns = {name: self._pattern(rules) for name, rules in self.by_name.items()}
        ops: list[ir.Operation] = []

        def collect(op: ir.Operation) -> ir.WalkResult:
            if op.name in patterns and op != self.root:
                ops.append(op)
            return ir.WalkResult.ADVANCE

        self.root.walk(collect)
        with self.context, edits(active.path) as graveyard:
            outer, active.rewritten = active.rewritten, self.root
            for op in ops:
                if not graveyard.holds(op):
                    patterns[op.name](op.opview, None)
            active.rewritten = outer
        if self.failure:
            raise self.failure

    def _unsettled(self) -> Error:
        recent = [rule for rule, count in self.last_applied.items() if count > self.count - 100]
        return never_settles(recent, self.root)

    def _pattern(self, rules: list[Rule]) -> Callable[[ir.OpView, Any], bool]:
        note = self.context.handles.note

        def no_match(op: ir.OpView, rewriter: Any) -> bool:
            if self.failure:
                return True
            active.rewriter, location, op = rewriter, op.location, note(op)
            # No exception may unwind through MLIR's frames, so it waits for the driver to end.
            try:
                with ir.InsertionPoint(op), location:
                    for rule in rules:
                        outcome = rule.function(op)
                        if outcome is not None:
                            self._commit(rule, op, outcome)
                            return False
            except Exception as exception:
                self.failure = blame(exception, f"rule '{rule.name}'", location)
                return False  # the op may be gone, so the driver must not look at it again
            except BaseException as interrupt:
                self.failure = interrupt
                return False
            return True

        return no_match

    def _commit(self, rule: Rule, op: ir.OpView, outcome: Any) -> None:
        forget_effects()
        self.count += 1
        self.hits[rule.name] += 1
        self.last_applied[rule] = self.count
        if self.count > self.budget:
            if self.budget > FREE_REWRITES:
                raise self._unsettled()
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
            if self.revisits:
                _revisit(outcome)
            substitute(op, outcome, self.context.handles)


def _revisit(values: Iterable[ir.Value]) -> None:
    """Puts the ops behind `values` on the driver's worklist, by having it change an operand."""
    pending = list(values)
    for value in itertools.islice(pending, MOST_REVISITED):
        op = value.owner
        if not isinstance(op, ir.Block) and (operands := list(op.operands)):
            stand_in = placeholder(operands[0].type)
            op.operands[0] = stand_in.result
            active.rewriter.replace_op(stand_in, operands[:1])
            stand_in._set_invalid()
            pending += operands


def _size(root: ir.Operation) -> int:
    count = itertools.count()
    root.walk(lambda _, advance=ir.WalkResult.ADVANCE: (advance, next(count))[0])
    return next(count)
