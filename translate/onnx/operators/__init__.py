"""The importers of ONNX's operators. Importing this package registers them.

An operator that the standard defines as a function has no importer, unless a graph node stands
for it or its meaning has changed between opsets.
"""

from optpy.translate.onnx.operators import (  # noqa: F401
    arithmetic,
    control,
    einsum,
    generators,
    grid_sample,
    indexing,
    layers,
    quantization,
    recurrent,
    reductions,
    resize,
    sequences,
    shapes,
    windows,
)
