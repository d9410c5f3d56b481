"""The hyperbolic tangent.

float32 is a polynomial on each of 16 pieces.

float64 needs no table. With |x| = n·ln 2/2 + r and K = r·coth r, the addition formula gives
tanh |x| = (a·K + b·r)/(b·K + a·r), where a = 2^n - 1 and b = 2^n + 1. The same with K = 1 is an
estimate, whose residual is nearly exact and corrects it.
"""

from __future__ import annotations

import math

from ..simd import (
    FLOAT32,
    FLOAT64,
    Vector,
    fma,
    lesser,
    mantissa_bits,
    polynomial,
    rounding_shift,
    times_sign,
)
from .coefficients import Pieces, fitted
from .declaration import kernel

PIECES = Pieces("tanh_pieces", offset=0.625, per_binade=4)
ROUNDS_TO_ONE = {FLOAT32: 9.25, FLOAT64: 19.25}
_EXPONENT_BIAS = 1023


@kernel(max_ulp=1.0, bounds=(-1.0, 1.0), odd=True, increasing=True)
def tanh(x: Vector) -> Vector:
    """The hyperbolic tangent."""
    method = PIECES.odd_function if x.dtype == FLOAT32 else _by_addition
    return times_sign(method(lesser(ROUNDS_TO_ONE[x.dtype], abs(x))), x)


def _by_addition(x: Vector) -> Vector:
    shift = rounding_shift(x) + _EXPONENT_BIAS
    shifted = fma(x, 2 / math.log(2), shift)
    n = shifted - shift
    step_high, step_low = fitted("tanh_step", x.dtype)
    r = fma(n, -step_high, x)  # exact
    b = (shifted.bits << mantissa_bits(x)).view(x.dtype) + 1
    a = b - 2  # not 2^n - 1: where b rounds, the difference is what counts
    k = r * r * polynomial(r * r, fitted("tanh_coth", x.dtype))  # K - 1
    denominator = fma(a, r, b)
    # With its last bits cleared, the estimate makes u and v exact.
    estimate = ((fma(b, r, a) / denominator).bits & ~0xFF).view(x.dtype)
    u, v = fma(-estimate, b, a), fma(-estimate, a, b)
    # What r lacks would be multiplied by v, which is near 3 wherever that matters.
    residual = fma(k, u, fma(n, -3 * step_low, fma(r, v, u)))
    return estimate + residual / fma(b, k, denominator)
