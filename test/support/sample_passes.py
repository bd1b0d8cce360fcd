"""Passes for the tests of the pass manager: some harmless, and one for each way to go wrong."""

import ctypes
import os
import sys
from typing import Literal

import numpy as np

import optpy
from optpy import ir
from optpy.constants import to_attribute


class Mark(optpy.Pass, name="mark", anchor="func.func"):
    """Marks each function."""

    text: str = "seen"

    def run(self, op):
        op.attributes["mark"] = ir.StringAttr.get(self.text)
        self.statistics["marked"] += 1


class Tally(optpy.Pass, name="tally", anchor="any"):
    """Writes on each op how many this use of the pass has seen."""

    key: str = "tally"

    def run(self, op):
        self.seen = getattr(self, "seen", 0) + 1
        op.attributes[f"test.{self.key}"] = ir.StringAttr.get(str(self.seen))


class Needed(optpy.Pass, name="needed", required=True):
    def run(self, op):
        op.attributes["test.needed"] = ir.UnitAttr.get()


class Weigh(optpy.Pass, name="weigh"):
    """Gives the module a large constant."""

    start: int = 0

    def run(self, op):
        op.attributes["test.weights"] = to_attribute(np.arange(self.start, self.start + 5000.0))


class Misbehave(optpy.Pass, name="misbehave", anchor="func.func"):
    how: Literal["raise", "invalid", "dangle", "segfault", "abort", "exit", "hang"] = "raise"
    only: str = ""

    def run(self, op):
        if self.only and op.name.value != self.only:
            return
        if self.how == "raise":
            secret = 41  # noqa: F841
            raise ValueError("a slip")
        if self.how == "invalid":
            optpy.erase(optpy.walk(op, "func.return")[0])
        if self.how == "dangle":
            for call in optpy.walk(op, "func.call"):
                call.attributes["callee"] = ir.FlatSymbolRefAttr.get("missing")
        if self.how == "segfault":
            ctypes.string_at(0)
        if self.how == "abort":
            os.abort()
        if self.how == "exit":
            os._exit(0)
        if self.how == "hang":
            print(os.getpid(), file=sys.stderr, flush=True)
            sum(range(1 << 60))  # native code that never looks for signals


@optpy.rule("arith.subi")
def drop_subtraction(op):
    return op.operands[0]


class DropSubtractions(optpy.RewritePass, name="drop-subtractions"):
    def rules(self):
        return [drop_subtraction]


class Polish(optpy.NamedPipeline, name="polish"):
    """Tidies and marks."""

    label: str = "polished"

    def passes(self):
        return ["func.func(cse)", f"mark{{text={self.label}}}", "symbol-dce"]
