"""Registers the kernels of the tuned ops."""

from optpy.passes.tune import (
    conv_kernel,
    depthwise_kernel,
    row_kernels,
    strided_kernels,
    transposes,
    winograd_kernel,
)

__all__ = [
    "conv_kernel",
    "depthwise_kernel",
    "row_kernels",
    "strided_kernels",
    "transposes",
    "winograd_kernel",
]
