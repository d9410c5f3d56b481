from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import minimax, rounded, words
from ..recipe import recipe

_STEPS = {FLOAT32: 4, FLOAT64: 256}


@recipe(FLOAT32, FLOAT64)
def ln2(dtype: np.dtype) -> list[mpf]:
    return words(mp.ln2, dtype)


@recipe(FLOAT32, FLOAT64)
def exp_powers(dtype: np.dtype) -> list[list[mpf]]:
    """2^(j/N), and its relative rounding error."""
    powers = [mp.power(2, mpf(j) / _STEPS[dtype]) for j in range(_STEPS[dtype])]
    return [[rounded(power, dtype), power / rounded(power, dtype) - 1] for power in powers]


def exp_curvature(r: mpf) -> mpf:
    return (mp.expm1(r) - r) / r**2


@recipe(FLOAT32, FLOAT64)
def exp_curve(dtype: np.dtype) -> list[mpf]:
    """p, in e^r = 1 + r + r²·p(r)."""
    reach = mp.ln2 / (2 * _STEPS[dtype]) * 1.001
    return minimax(exp_curvature, -reach, reach, 2, dtype, weight=lambda r: r**2)
