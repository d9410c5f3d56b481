from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.simd import FLOAT32

from ..polynomials import minimax
from ..recipe import recipe
from .expm1 import curvature


@recipe(FLOAT32)
def elu_curve(dtype: np.dtype) -> list[mpf]:
    def weight(r: mpf) -> mpf:
        """Against the smallest result that this r can lead to."""
        return r**2 / (-mp.expm1(r) if r < 0 else 2 - mp.exp(r))

    reach = mp.ln2 / 2 * 1.0001
    return minimax(curvature, -reach, reach, 4, dtype, weight)
