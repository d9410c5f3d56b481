from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.rsqrt import SEED_RANGE
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import minimax
from ..recipe import recipe


@recipe(FLOAT32, FLOAT64)
def rsqrt_correction(dtype: np.dtype) -> list[mpf]:
    """1/√w, for the least relative error over the values that x·seed² takes."""
    return minimax(lambda w: 1 / mp.sqrt(w), *SEED_RANGE, 2, dtype, mp.sqrt)
