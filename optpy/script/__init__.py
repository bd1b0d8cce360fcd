"""Script: IR in Python's syntax, for people to read. It parses back, and is never executed."""

from optpy.generic.tree import Signature
from optpy.script.short_forms import Call, Parts, ShortForm

__all__ = ["Call", "Parts", "ShortForm", "Signature"]
