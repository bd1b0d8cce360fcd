"""The importers of ONNX's operators. Importing this package registers them.

An operator that the standard defines as a function needs no importer. The common ones have one all
the same: a body costs the slow import of `onnx`, and some compute in f64 or depart from the text.
"""

from optpy.translate.onnx.operators import (  # noqa: F401
    activations,
    arithmetic,
    control,
    einsum,
    fourier,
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
