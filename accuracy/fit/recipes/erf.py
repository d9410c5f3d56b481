from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.erf import RATIO, ROUNDS_TO_ONE
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import grid_rows, minimax, rounded
from ..recipe import recipe

_DEGREE = 7
# Right of the middle, where erf is flat: there rounding noise must be least for it never to fall.
_PIECES = ((1, 1.6, 2), (2, 2.8, 3), (3, 3.83, ROUNDS_TO_ONE))


def _exact_centre(near: float, dtype: np.dtype) -> mpf:
    """A float whose erf is a float too, to a hundredth of an ULP."""
    unit = mpf(float(np.finfo(dtype).epsneg))
    value = rounded(mp.erf(near), dtype)
    while abs(mp.erf(centre := rounded(mp.erfinv(value), dtype)) - value) > unit / 100:
        value -= unit
    return centre


def _piece(low: float, near: float, high: float, dtype: np.dtype) -> list[mpf]:
    centre = _exact_centre(near, dtype)
    value = mp.erf(centre)
    slope = minimax(
        lambda r: (mp.erf(centre + r) - value) / r, low - centre, high - centre, _DEGREE, dtype, abs
    )
    return [centre, value, *slope]


@recipe(FLOAT32)
def erf_pieces(dtype: np.dtype) -> list[list[mpf]]:
    first = minimax(lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, 0, 1, _DEGREE, dtype)
    return [[0, 1, *first], *(_piece(*piece, dtype) for piece in _PIECES)]


@recipe(FLOAT64)
def erf_ratio(dtype: np.dtype) -> list[list[mpf]]:
    def ratio(x: mpf) -> mpf:
        return mp.erf(x) / x if x else 2 / mp.sqrt(mp.pi)

    return grid_rows(ratio, RATIO.centres(), 6, dtype)
