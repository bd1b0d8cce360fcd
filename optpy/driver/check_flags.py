"""The flags that ask for results to be checked between passes."""

import math
from contextlib import suppress
from typing import Any

import optpy
from optpy.driver.flags import Flags, choice, dashed, integer, value, word
from optpy.driver.groups import PluginFlags
from optpy.errors import Error
from optpy.pipeline import Instrument

_LONGEST_WAIT = 1e6  # seconds; a far longer one overflows the system's timers


def amount(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise ValueError("a number from 0 up")


def seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < _LONGEST_WAIT:
            return float(text)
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
        names = [flag.attribute for flag in self.given(CheckOptionFlags)]
        return {name.removeprefix("check_"): getattr(self, name) for name in names}


class CheckFlags(CheckOptionFlags, PluginFlags):
    """Checking results"""

    check_each = choice(
        "bisect", "Run the program after each change, and name the pass that breaks it.", bare="all"
    )
    check_reproducer = value("FILE", "Write a failure here, not to STEM-reproducer.mlir.", word)

    def checkers(self, reproducer: str | None = None) -> list[Instrument]:
        """`reproducer` is where one goes if no flag says."""
        given = self.given(CheckOptionFlags)
        if not self.check_each:
            for flag in [*given, *self.given(CheckFlags)]:
                if self.known[flag.names[0]] is flag:  # and not a namesake with a use of its own
                    raise Error(f"{dashed(flag.names[0])} needs --check-each")
            return []
        again = self.reading_flags()
        for flag in given:
            if flag.attribute.startswith("check_"):  # a reproducer has its own inputs and entry
                again.append(f"{dashed(flag.names[0])}={getattr(self, flag.attribute)}")
        bisect, path = self.check_each == "bisect", self.check_reproducer or reproducer or "."
        return [optpy.CheckEach(bisect, reproducer=path, flags=again, **self.check_options())]
