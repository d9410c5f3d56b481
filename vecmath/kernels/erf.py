"""The error function.

float32 is a polynomial on each of 16 pieces. float64 multiplies x by erf(x)/x, a polynomial on
each of 16 even steps, whose constant term has two words.
"""

from __future__ import annotations

from ..simd import FLOAT32, FLOAT64, Vector, fma, lesser, polynomial, times_sign
from .coefficients import Grid, Pieces
from .declaration import kernel

PIECES = Pieces("erf_pieces", offset=1.375, per_binade=8)
RATIO = Grid("erf_ratio", step=25 / 64, count=16)
ROUNDS_TO_ONE = {FLOAT32: 3.9375, FLOAT64: 6.0}


@kernel(max_ulp=1.0, bounds=(-1.0, 1.0), odd=True, increasing=True)
def erf(x: Vector) -> Vector:
    """The error function, 2/√π times the integral of e^(-t²) from 0 to x."""
    method = PIECES.odd_function if x.dtype == FLOAT32 else _by_ratio
    return times_sign(method(lesser(ROUNDS_TO_ONE[x.dtype], abs(x))), x)


def _by_ratio(x: Vector) -> Vector:
    r, (ratio, *rest) = RATIO.nearest(x)
    return fma(x, ratio, x * polynomial(r, rest))
