"""The error function.

float32 has four pieces, whose table fits in registers. The first is x + x·p(x²). The others are
erf c + r·p(r), with r = |x| - c and c chosen so that erf c is almost exactly a float.

float64 multiplies x by erf(x)/x, a polynomial on a fine grid whose constant term has two words.
"""

from __future__ import annotations

from ..simd import FLOAT32, INT32, Vector, fma, lesser, polynomial, times_sign
from .coefficients import Grid, fitted_table
from .declaration import kernel

RATIO = Grid("erf_ratio", 0.0, 6.0, step=1 / 64)
ROUNDS_TO_ONE = 3.9375


@kernel(max_ulp=1.0, bounds=(-1.0, 1.0), odd=True, increasing=True)
def erf(x: Vector) -> Vector:
    """The error function, 2/√π times the integral of e^(-t²) from 0 to x."""
    method = _by_pieces if x.dtype == FLOAT32 else _by_ratio
    return times_sign(method(abs(x)), x)


def _by_pieces(x: Vector) -> Vector:
    held = lesser(x, ROUNDS_TO_ONE)  # never NaN, so that it converts
    centre, value, *slope = fitted_table("erf_pieces", x.dtype).row(held.astype(INT32))
    r = held - centre
    # The first piece has centre 0 and value 1, so that these two give it x² and x.
    variable, base = r * lesser(1, x), lesser(value, x)
    return fma(r, polynomial(variable, slope), base)


def _by_ratio(x: Vector) -> Vector:
    held = lesser(RATIO.high, x)
    r, (ratio, *rest) = RATIO.nearest(held)
    return fma(held, ratio, held * polynomial(r, rest))
