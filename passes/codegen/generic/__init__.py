"""One loop definition for each primitive, for every element type.

They are scalar loops, in the order that lets LLVM vectorise the innermost.
"""

from optpy.passes.codegen.generic import contractions, indexing, maps, movement, reductions

__all__ = ["contractions", "indexing", "maps", "movement", "reductions"]
