"""Multiplies a list of vectors by a small constant matrix, in few instructions."""

from collections.abc import Sequence

import numpy as np

from optpy.dialects.graph.bilinear import Matrix
from optpy.passes.loops import Expr, fma


def combine(matrix: Matrix, vectors: Sequence[Expr]) -> list[Expr]:
    """`matrix @ vectors`. Rows or columns that differ only in signs share their work."""
    matrix, vectors = matrix.copy(), list(vectors)
    # a x + b y = (a + b) / 2 (x + y) + (a - b) / 2 (x - y), and one of those factors is 0.
    for i, j in _mirrored(matrix.T):
        vectors[i], vectors[j] = vectors[i] + vectors[j], vectors[i] - vectors[j]
        matrix[:, i], matrix[:, j] = _halves(matrix[:, i], matrix[:, j])
    results = {}
    for i, j in _mirrored(matrix):
        shared, opposed = _halves(matrix[i], matrix[j])
        scale = opposed[np.flatnonzero(opposed)[-1]]
        even, odd = _dot(shared, vectors), _dot(opposed / scale, vectors)
        results[i], results[j] = _add_multiple(even, scale, odd), _add_multiple(even, -scale, odd)
    return [results[i] if i in results else _dot(row, vectors) for i, row in enumerate(matrix)]


def _mirrored(rows: Matrix) -> list[tuple[int, int]]:
    """Neighbouring rows that agree in magnitude everywhere, and in sign in some places only."""
    return [
        (i, i + 1)
        for i in range(len(rows) - 1)
        if np.array_equal(abs(rows[i]), abs(rows[i + 1]))
        and all(half.any() for half in _halves(rows[i], rows[i + 1]))
    ]


def _halves(a: Matrix, b: Matrix) -> tuple[Matrix, Matrix]:
    return (a + b) / 2, (a - b) / 2


def _dot(factors: Matrix, vectors: Sequence[Expr]) -> Expr:
    terms = [(factor, vector) for factor, vector in zip(factors, vectors, strict=True) if factor]
    (factor, total), *others = sorted(terms, key=lambda term: term[0] != 1)
    if factor != 1:
        total *= factor
    for factor, vector in others:
        total = _add_multiple(total, factor, vector)
    return total


def _add_multiple(total: Expr, factor: float, vector: Expr) -> Expr:
    if abs(factor) == 1:
        return total + vector if factor > 0 else total - vector
    return fma(vector, factor, total)
