from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.tanh import PIECES, ROUNDS_TO_ONE
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import minimax, odd_function_rows, words
from ..recipe import recipe


@recipe(FLOAT32)
def tanh_pieces(dtype: np.dtype) -> list[list[mpf]]:
    return odd_function_rows(mp.tanh, PIECES.intervals(ROUNDS_TO_ONE[dtype]), 6, dtype)


@recipe(FLOAT64)
def tanh_step(dtype: np.dtype) -> list[mpf]:
    return words(mp.ln2 / 2, dtype)


@recipe(FLOAT64)
def tanh_coth(dtype: np.dtype) -> list[mpf]:
    """p, in r·coth r = 1 + r²·p(r²)."""

    def curvature(square: mpf) -> mpf:
        return (mp.sqrt(square) * mp.coth(mp.sqrt(square)) - 1) / square

    return minimax(curvature, 0, (mp.ln2 / 4) ** 2 * 1.001, 4, dtype, weight=lambda square: square)
