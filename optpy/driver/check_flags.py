"""The flags that ask for results to be checked between passes."""

import math
from typing import Any

import optpy
from optpy.driver.flags import choice, dashed, integer, value, word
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


class CheckFlags(PluginFlags):
    """Checking results"""

    check_each = choice(
        "bisect", "Run the program after each change, and name the pass that breaks it.", bare="all"
    )
    check_rtol = value("X", "The error allowed, relative to the size of an output.", amount)
    check_atol = value("X", "The error allowed on top of that.", amount)
    check_seed = value("N", "The seed of the inputs that are made up.", integer(0))
    check_timeout = value("SECONDS", "The processor time that one run may take.", seconds)
    check_reproducer = value("FILE", "The default is STEM-reproducer.mlir, here.", word)
    inputs = value("FILE", "Check with the arrays of this .npz file.", word)
    entry = value("FUNCTION", "Check this function alone.", word)

    def check_options(self) -> dict[str, Any]:
        """The keywords of `CheckEach` that were given."""
        options = self._tuning() | {"inputs": self.inputs, "entry": self.entry}
        return {name: given for name, given in options.items() if given is not None}

    def checkers(self, reproducer: str | None = None) -> list[Instrument]:
        if not self.check_each:
            if given := [name for name in vars(self) if name in vars(CheckFlags)]:
                raise Error(f"{dashed(given[0].replace('_', '-'))} needs --check-each")
            return []
        again = [f"--load={plugin}" for plugin in self.load]
        again += [f"--check-{name}={x}" for name, x in self._tuning().items() if x is not None]
        path = self.check_reproducer or reproducer or "."
        options = self.check_options()
        return [
            optpy.CheckEach(self.check_each == "bisect", reproducer=path, flags=again, **options)
        ]

    def _tuning(self) -> dict[str, Any]:
        return {
            name: getattr(self, f"check_{name}") for name in ("rtol", "atol", "seed", "timeout")
        }
