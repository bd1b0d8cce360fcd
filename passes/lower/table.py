"""The rule that lowers each high-level node."""

from collections.abc import Callable
from typing import Any

from optpy import Rule, rule

LOWERINGS: dict[str, Rule] = {}


def lowering(function: Callable[[Any], Any]) -> Rule:
    """Makes a function the rule by which `graph-lower` lowers the op that its annotation names.

    It may build other high-level nodes, which are lowered in turn.
    """
    made = rule(function)
    LOWERINGS.update(dict.fromkeys(made.op_names(), made))
    return made
