"""One loop definition for each primitive, for every element type.

Their innermost loops run along memory. Where `Kernel.lanes` allows, they are built in vectors, and
LLVM can vectorise the rest.
"""

from optpy.passes.codegen.generic import contractions, indexing, maps, movement, reductions

__all__ = ["contractions", "indexing", "maps", "movement", "reductions"]
