from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.log import PIECES_PER_DOUBLING
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import minimax, rounded
from ..recipe import recipe
from .exp import exact_unit, ln2

REMAINDERS = (mpf(-1) / 32, mpf(1) / 16)


def reciprocals() -> list[mpf]:
    """For each piece of [1, 2) after the first, the least multiple of 1/32 that keeps r in range.

    With so few bits, an r below 1/16 is exact.
    """
    starts = (1 + mpf(j) / PIECES_PER_DOUBLING for j in range(1, PIECES_PER_DOUBLING))
    return [mpf(1), *(mp.ceil(32 * (1 + REMAINDERS[0]) / start) / 32 for start in starts)]


@recipe(FLOAT32, FLOAT64)
def log_reciprocals(dtype: np.dtype) -> list[list[mpf]]:
    return [[s / 2] for s in reciprocals()]


@recipe(FLOAT32, FLOAT64)
def log_levels(dtype: np.dtype) -> list[list[mpf]]:
    """-log s, less j steps, in two words. Next to 1 they cancel the steps' words exactly."""
    step_high, step_low = (word / PIECES_PER_DOUBLING for word in ln2(dtype))
    unit, rows = exact_unit(dtype), []
    for j, s in list(enumerate(reciprocals()))[1:-1]:
        # Taken from the nearer side of 1, so that the low word of the sum is least there.
        n, level = (j, -mp.log(s)) if s > 0.7 else (j - PIECES_PER_DOUBLING, -mp.log(2 * s))
        whole = mp.nint(level / unit) * unit
        rows.append([whole - n * step_high, rounded(level - whole - n * step_low, dtype)])
    return [[-0.0, 0.0], *rows, [step_high, step_low]]


@recipe(FLOAT32, FLOAT64)
def log_curve(dtype: np.dtype) -> list[mpf]:
    """p, in log(1 + r) = r + r²·p(r)."""
    degree = 3 if dtype == FLOAT32 else 8
    return minimax(lambda r: (mp.log1p(r) - r) / r**2, *REMAINDERS, degree, dtype, abs)
