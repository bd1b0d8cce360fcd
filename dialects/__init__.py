"""The graph and low dialects."""

from optpy.registry import DIALECTS

DIALECTS.defer("optpy.dialects.graph", "graph")
DIALECTS.defer("optpy.dialects.low", "low")
