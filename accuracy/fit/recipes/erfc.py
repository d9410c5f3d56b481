from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.erfc import LAST_LOOKUP, TAIL, VANISHES
from vecmath.simd import FLOAT32, FLOAT64

from ..recipe import recipe
from .gelu import tail_rows


@recipe(FLOAT32, FLOAT64)
def erfc_tail(dtype: np.dtype) -> list[list[mpf]]:
    *intervals, (last, _) = TAIL[dtype].intervals(LAST_LOOKUP[dtype])
    return tail_rows(
        lambda a: -mp.log(mp.erfc(a)) - a * a,
        [*intervals, (last, VANISHES[dtype])],
        5 if dtype == FLOAT32 else 13,
        dtype,
    )
