"""The flags that ask for results to be checked between passes."""

import math
from typing import Any

import optpy
from optpy.driver.flags import Flags, choice, dashed, integer, value, word
from optpy.driver.groups import PluginFlags
from optpy.errors import Error
from optpy.pipeline import Instrument


def amount(text: str) -> float:
    try:
        if 0 <= (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise ValueError("a number from 0 up")


def seconds(text: str) -> float:
    try:
        if 0 < (number := float(text)) < 1e6:
            return number
    except ValueError:
        pass
    raise ValueError("a positive number of seconds")


class CheckOptionFlags(Flags):
    """How results are checked"""

    inputs = value("FILE", "Check with the arrays of this .npz file.", word)
    entry = value("FUNCTION", "Check this function alone.", word)
    check_rtol = value("X", "The error allowed, relative to the size of an output.", amount)
    check_atol = value("X", "The error allowed on top of that.", amount)
    check_seed = value("N", "The seed of the inputs that are made up.", integer(0))
    check_timeout = value("SECONDS", "The processor time that one run may take.", seconds)

    def check_options(self) -> dict[str, Any]:
        """The keywords of `CheckEach` that were given."""
        given = {name: x for name, x in vars(self).items() if name in vars(CheckOptionFlags)}
        return {name.removeprefix("check_"): x for name, x in given.items()}


class CheckFlags(CheckOptionFlags, PluginFlags):
    """Checking results"""

    check_each = choice(
        "bisect", "Run the program after each change, and name the pass that breaks it.", bare="all"
    )
    check_reproducer = value("FILE", "Write a failure here, not to STEM-reproducer.mlir.", word)

    def checkers(self, reproducer: str | None = None) -> list[Instrument]:
        """`reproducer` is where one goes if no flag says."""
        options = self.check_options()
        flags = {name: dashed(name if name in vars(self) else f"check-{name}") for name in options}
        if not self.check_each:
            if needless := [*flags.values(), *["--check-reproducer"] * bool(self.check_reproducer)]:
                raise Error(f"{needless[0]} needs --check-each")
            return []
        again = [f"--load={plugin}" for plugin in self.load]
        again += [f"{flags[name]}={x}" for name, x in options.items() if name not in vars(self)]
        bisect, path = self.check_each == "bisect", self.check_reproducer or reproducer or "."
        return [optpy.CheckEach(bisect, reproducer=path, flags=again, **options)]
