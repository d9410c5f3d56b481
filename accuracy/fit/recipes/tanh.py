from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.tanh import VALUES
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import minimax, words
from ..recipe import recipe


@recipe(FLOAT32)
def tanh_denominator(dtype: np.dtype) -> list[mpf]:
    """D, in tanh x = x - x³/D(x²)."""

    def denominator(square: mpf) -> mpf:
        x = mp.sqrt(square)
        return x**3 / (x - mp.tanh(x))

    return minimax(denominator, 0, 1, 3, dtype, weight=lambda z: z / denominator(z) ** 2)


@recipe(FLOAT32)
def tanh_exp_slope(dtype: np.dtype) -> list[mpf]:
    """p, in e^2r = 1 + r·p(r)."""
    reach = mp.ln2 / 4 * 1.001
    return minimax(lambda r: mp.expm1(2 * r) / r, -reach, reach, 5, dtype, weight=abs)


@recipe(FLOAT64)
def tanh_values(dtype: np.dtype) -> list[list[mpf]]:
    return [words(mp.tanh(centre), dtype) for centre in VALUES.centres()]


@recipe(FLOAT64)
def tanh_coth(dtype: np.dtype) -> list[mpf]:
    """p, in r·coth r = 1 + r²·p(r²)."""

    def curvature(square: mpf) -> mpf:
        return (mp.sqrt(square) * mp.coth(mp.sqrt(square)) - 1) / square

    return minimax(curvature, 0, VALUES.step**2, 2, dtype, weight=lambda square: square)
