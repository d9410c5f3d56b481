from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.log import PIECES_PER_DOUBLING
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import minimax, rounded, words
from ..recipe import recipe
from .exp import exact_unit
from .log import REMAINDERS, reciprocals

_TERMS_IN_TWO_WORDS = {FLOAT32: 2, FLOAT64: 3}


def _slope(r: mpf) -> mpf:
    return mp.log1p(r) / (r * mp.ln2)


def _taylor(dtype: np.dtype) -> list[mpf]:
    return [(-1) ** k / ((k + 1) * mp.ln2) for k in range(_TERMS_IN_TWO_WORDS[dtype])]


@recipe(FLOAT32, FLOAT64)
def pow_levels(dtype: np.dtype) -> list[list[mpf]]:
    """-log2 s - j/16, in two words. The first is so short that any exponent adds to it exactly."""
    unit, rows = 2 * exact_unit(dtype), []
    for j, s in enumerate(reciprocals()):
        level = -mp.log(s, 2) - mpf(j) / PIECES_PER_DOUBLING
        high = mp.nint(level / unit) * unit
        rows.append([high, rounded(level - high, dtype)])
    return rows


@recipe(FLOAT32, FLOAT64)
def pow_slope(dtype: np.dtype) -> list[mpf]:
    """c and p, in log2(1 + r) = c·r + r·p(r), for the least absolute error."""
    first, degree = rounded(1 / mp.ln2, dtype), 4 if dtype == FLOAT32 else 9
    return [first, *minimax(lambda r: _slope(r) - first, *REMAINDERS, degree, dtype, abs)]


@recipe(FLOAT32, FLOAT64)
def pow_precise_head(dtype: np.dtype) -> list[list[mpf]]:
    """The first terms of the series of log2(1 + r)/r, in two words each."""
    return [words(term, dtype) for term in _taylor(dtype)]


@recipe(FLOAT32, FLOAT64)
def pow_precise_tail(dtype: np.dtype) -> list[mpf]:
    """The terms that follow them."""
    head = _taylor(dtype)

    def tail(r: mpf) -> mpf:
        start = mp.fsum(term * r**power for power, term in enumerate(head))
        return (_slope(r) - start) / r ** len(head)

    degree = 4 if dtype == FLOAT32 else 9
    return minimax(tail, *REMAINDERS, degree, dtype, lambda r: abs(r) ** len(head))
