"""Registers the kernels of the tuned ops."""

from optpy.passes.tune import conv_kernel, depthwise_kernel, winograd_kernel

__all__ = ["conv_kernel", "depthwise_kernel", "winograd_kernel"]
