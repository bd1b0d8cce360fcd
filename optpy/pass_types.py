"""The classes that a pass or a named pipeline derives from."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar, TypeAlias

from optpy.bindings import ir
from optpy.declaring import claim, declaration_error
from optpy.options import Configurable
from optpy.registry import PASSES
from optpy.terminal import print_diagnostic

AroundNative: TypeAlias = Callable[[ir.OpView, Callable[[], None], Counter[str]], None]


class Pass(Configurable):
    """A transformation of one op. Its fields are its options; `name=` registers it.

    `anchor` is the kind of op that it runs on, or "any". Bisection never skips a `required` pass.
    """

    name: ClassVar[str] = ""
    anchor: ClassVar[str] = "builtin.module"
    required: ClassVar[bool] = False

    def __init_subclass__(
        cls,
        name: str | None = None,
        anchor: str | type | None = None,
        required: bool | None = None,
    ) -> None:
        super().__init_subclass__()
        if anchor is not None:
            cls.anchor = str(getattr(anchor, "OPERATION_NAME", anchor))
        cls.required = cls.required if required is None else required
        if name is not None:
            if cls.run is Pass.run:
                raise declaration_error(f"pass '{name}' needs a method 'run(self, op)'")
            _register(cls, name)

    @cached_property
    def statistics(self) -> Counter[str]:
        """Counters that `--mlir-pass-statistics` shows."""
        return Counter()

    def run(self, op: ir.OpView) -> bool | None:
        """Changes `op` in place. Returning `False` promises no change, and saves verifying."""
        raise NotImplementedError


class NamedPipeline(Configurable):
    """A name for a list of passes on `builtin.module`. Its fields are its options."""

    name: ClassVar[str] = ""

    def __init_subclass__(cls, name: str | None = None) -> None:
        super().__init_subclass__()
        if name is not None:
            if cls.passes is NamedPipeline.passes:
                raise declaration_error(f"pipeline '{name}' needs a method 'passes(self)'")
            _register(cls, name)

    def passes(self) -> Sequence[str]:
        """The steps, each as pipeline text."""
        raise NotImplementedError


def _register(cls: type[Pass] | type[NamedPipeline], name: str) -> None:
    from optpy.pipeline.tree import is_native  # which imports this module

    if not re.fullmatch(r"[A-Za-z_][\w.-]*", name):
        raise declaration_error(f"'{name}' cannot name a pass: use letters, digits, '-' and '_'")
    claim("pass", name, cls, earlier := PASSES.defined.get(name))
    if earlier.__module__ != cls.__module__ if earlier else is_native(name):
        owner = earlier.__module__ if earlier else "MLIR"
        message = f"this replaces the pass '{name}' of {owner}, also within named pipelines"
        print_diagnostic(declaration_error(message).diagnostics[0]._replace(severity="warning"))
    cls.name = name
    PASSES.add(name, cls)


# Python dialects have no hooks into some native passes. Once a Python op is loaded, this holds
# what the runner calls in their place.
AROUND_NATIVE: dict[str, AroundNative] = {}
