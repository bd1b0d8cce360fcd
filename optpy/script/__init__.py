"""Script: IR in Python's syntax, for people to read. It parses back, and is never executed."""

from optpy.script.short_forms import Call, Parts, ShortForm
from optpy.script.tree import Signature

__all__ = ["Call", "Parts", "ShortForm", "Signature"]
