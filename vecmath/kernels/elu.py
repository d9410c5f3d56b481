"""The exponential linear unit: x, or e^x - 1 below zero.

float32 needs no table. With x = n·ln 2 + r, e^x - 1 = 2^n·(e^r - 1) + (2^n - 1). Since n ≤ 0, the
power of two shrinks the errors of the first term, and one word of ln 2 is enough.
"""

from __future__ import annotations

import math

from ..simd import FLOAT32, Vector, fma, greater, mantissa_bits, polynomial, rounding_shift, select
from .coefficients import fitted
from .declaration import kernel
from .expm1 import ROUNDS_TO_MINUS_ONE, exponential_less_one

_EXPONENT_BIAS = 127


@kernel(max_ulp=1.0, bounds=(-1.0, math.inf), increasing=True)
def elu(x: Vector) -> Vector:
    """The exponential linear unit with alpha 1: x where x > 0, and e^x - 1 elsewhere."""
    method = _by_doublings if x.dtype == FLOAT32 else exponential_less_one
    return select(x < 0, method(greater(ROUNDS_TO_MINUS_ONE[x.dtype], x)), x)


def _by_doublings(x: Vector) -> Vector:
    shift = rounding_shift(x) + _EXPONENT_BIAS
    shifted = fma(x, 1 / math.log(2), shift)
    r = fma(shifted - shift, -math.log(2), x)  # exact
    scale = (shifted.bits << mantissa_bits(x)).view(x.dtype)
    return fma(scale, fma(r * r, polynomial(r, fitted("elu_curve", x.dtype)), r), scale - 1)
