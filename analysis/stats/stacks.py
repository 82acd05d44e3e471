"""Inverts positive definite matrices: a stack of small ones at once, or a large one from its Cholesky root."""

import numpy as np
from scipy.linalg import lapack

from analysis.stats.base import Floats

MOST_SWEPT = 8  # rows of one matrix


def inverted(stack: Floats) -> tuple[Floats, Floats]:
    """The inverses and the log determinants. NumPy calls LAPACK for each, which costs more than their arithmetic."""
    count, size = stack.shape[:2]
    if count < 20 or size > 60:
        return np.linalg.inv(stack), np.linalg.slogdet(stack)[1]
    return _swept(stack) if size <= MOST_SWEPT else _by_roots(stack)


def invert_from_root(root: Floats, inverse: Floats, in_single_precision: bool) -> None:
    """Writes the lower triangle of `inverse`. Both are in Fortran's order."""
    if in_single_precision:
        # The addition keeps far entries from becoming subnormal, which is slow on some processors.
        inverse[:] = lapack.spotri(np.add(root, 1e-12, dtype=np.float32), lower=1, overwrite_c=1)[0]
    else:
        inverse[:] = root
        lapack.dpotri(inverse, lower=1, overwrite_c=1)


def _swept(stack: Floats) -> tuple[Floats, Floats]:
    """Gauss-Jordan elimination of all at once."""
    entries = stack.transpose(1, 2, 0).copy()
    pivots = np.empty(entries.shape[1:])
    for index, pivot in enumerate(pivots):
        pivot[:] = entries[index, index]
        if not (pivot > 0).all():
            raise np.linalg.LinAlgError("A block is not positive definite.")
        row = entries[index] / pivot
        entries -= entries[:, index, None] * row
        entries[index] = entries[:, index] = row
        entries[index, index] = -1 / pivot
    return np.negative(entries.transpose(2, 0, 1), order="C"), np.log(pivots).sum(axis=0)


def _by_roots(stack: Floats) -> tuple[Floats, Floats]:
    """Inverts the Cholesky roots a row at a time."""
    roots = np.linalg.cholesky(stack)
    diagonals = np.einsum("bii->bi", roots).copy()
    roots /= -diagonals[:, :, None]
    np.einsum("bii->bi", roots)[:] = 1 / diagonals
    for row in range(1, stack.shape[1]):
        roots[:, row, None, :row] = roots[:, row, None, :row] @ roots[:, :row, :row]
    return roots.transpose(0, 2, 1).copy() @ roots, 2 * np.log(diagonals).sum(axis=1)
