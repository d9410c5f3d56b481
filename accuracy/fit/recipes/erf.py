from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.erf import PIECES, RATIO, ROUNDS_TO_ONE
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import grid_rows, odd_function_rows
from ..recipe import recipe


@recipe(FLOAT32)
def erf_pieces(dtype: np.dtype) -> list[list[mpf]]:
    return odd_function_rows(mp.erf, PIECES.intervals(ROUNDS_TO_ONE[dtype]), 5, dtype)


@recipe(FLOAT64)
def erf_ratio(dtype: np.dtype) -> list[list[mpf]]:
    def ratio(x: mpf) -> mpf:
        return mp.erf(x) / x if x else 2 / mp.sqrt(mp.pi)

    return grid_rows(ratio, RATIO.centres(), 12, dtype)
