"""The short-time Fourier transform, as a product with a matrix that is computed at import."""

import numpy as np

from optpy import Value, require
from optpy.arrays import shape_of
from optpy.dialects import graph
from optpy.translate.onnx.folding import require_foldable
from optpy.translate.onnx.importers import importer
from optpy.translate.onnx.operators.common import counting, rounded_once


@rounded_once
def _spectra(frames: Value, onesided: bool) -> Value:
    """The last axis holds a sample's real part, and maybe an imaginary one."""
    batch, count, size, parts = shape_of(frames)
    require(parts == 1 or (parts == 2 and not onesided), f"cannot take samples of {parts} parts")
    require_foldable((size, parts, size), np.complex128)
    # The transform is linear, so its matrix has a row for what it makes of each unit signal.
    units = np.kron(np.eye(size), np.array([[1], [1j]][:parts]))
    rows = np.fft.rfft(units) if onesided else np.fft.fft(units)
    matrix = graph.constant_like(frames, rows.view(np.float64))
    product = graph.matmul(graph.reshape(frames, [batch * count, size * parts]), matrix)
    return graph.reshape(product, [batch, count, rows.shape[1], 2])


@importer("STFT")
def stft(
    signal: Value,
    frame_step: int,
    window: Value | None = None,
    frame_length: int | None = None,
    *,
    onesided: bool = True,
) -> Value:
    _, size, _ = shape_of(signal)
    if frame_length is None:
        frame_length = size if window is None else shape_of(window)[0]
    fits = frame_step > 0 and 0 < frame_length <= size
    require(fits, f"cannot cut frames of {frame_length}, {frame_step} apart, from {size} samples")
    starts = counting((size - frame_length) // frame_step + 1) * frame_step
    require_foldable((len(starts), frame_length), np.int64)
    frames = graph.gather(signal, graph.constant(np.add.outer(starts, counting(frame_length))), 1)
    if window is not None:
        frames = graph.mul(frames, graph.reshape(window, [frame_length, 1]))
    return _spectra(frames, onesided)
