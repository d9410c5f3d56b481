from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.exp import STEPS_PER_DOUBLING
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import minimax, words
from ..recipe import recipe


def curvature(r: mpf) -> mpf:
    """p, in e^r - 1 = r + r²·p(r)."""
    return (mp.expm1(r) - r) / r**2


@recipe(FLOAT32, FLOAT64)
def expm1_ln2(dtype: np.dtype) -> list[mpf]:
    """The first word is a full one, since the second is applied to first order only."""
    return words(mp.ln2, dtype)


@recipe(FLOAT32, FLOAT64)
def expm1_curve(dtype: np.dtype) -> list[mpf]:
    reach = mp.ln2 / STEPS_PER_DOUBLING * 1.002
    if dtype == FLOAT32:
        return minimax(curvature, -reach, reach, 2, dtype, abs)
    return minimax(curvature, -reach / 2, reach / 2, 5, dtype, abs)
