from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.gelu import TAIL, TAIL_VANISHES
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import Function, piece_row, round_point
from ..recipe import recipe
from .exp import exact_unit


def tail_rows(
    level: Function, intervals: Sequence[tuple[float, float]], terms: int, dtype: np.dtype
) -> list[list[mpf]]:
    """The table for `gaussian_tail`, given an L that is 0 at 0."""
    rows = []
    for low, high in intervals:
        centre, value = mpf(0), mpf(0)
        if low:
            centre, value = round_point(level, (low + high) / 2, 2 * exact_unit(dtype), dtype, True)
        rows.append(piece_row(level, centre, value, (low, high), terms, dtype))
    return rows


@recipe(FLOAT32, FLOAT64)
def gelu_tail(dtype: np.dtype) -> list[list[mpf]]:
    return tail_rows(
        lambda a: -2 * mp.log(2 * mp.ncdf(-a)) - a * a,
        TAIL[dtype].intervals(TAIL_VANISHES[dtype]),
        5 if dtype == FLOAT32 else 13,
        dtype,
    )
