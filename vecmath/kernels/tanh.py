"""The hyperbolic tangent.

float32 uses no table. With m = min(|x|, 1), tanh |x| = m - m·m²/D, where D is a cubic in m² below 1
and (e^2|x| + 1)/2 above. The two curves cross at 1, so that D is simply the greater.

float64 would need long polynomials for that. It reads T = tanh c from a grid, and applies the
addition formula: tanh(c + r) = T + r - r·(d + T²)/(1 + d), where d = r·coth r - 1 + r·T.
"""

from __future__ import annotations

import math

from ..simd import (
    FLOAT32,
    Vector,
    fma,
    greater,
    lesser,
    mantissa_bits,
    polynomial,
    rounding_shift,
    times_sign,
)
from .coefficients import Grid, fitted
from .declaration import kernel

VALUES = Grid("tanh_values", 0.0, 19.25, step=1 / 32)
_ROUNDS_TO_ONE = 9.25


@kernel(max_ulp=1.0, bounds=(-1.0, 1.0), odd=True, increasing=True)
def tanh(x: Vector) -> Vector:
    """The hyperbolic tangent."""
    method = _by_quotient if x.dtype == FLOAT32 else _by_addition
    return times_sign(method(abs(x)), x)


def _by_quotient(x: Vector) -> Vector:
    near = lesser(1, x)
    square = near * near
    below_one = polynomial(square, fitted("tanh_denominator", x.dtype))
    above_one = _half_of_exp_2x_plus_one(lesser(_ROUNDS_TO_ONE, x))
    return fma(-near, square / greater(below_one, above_one), near)


def _half_of_exp_2x_plus_one(x: Vector) -> Vector:
    # 2x = n·ln 2 + 2r. The shift carries the exponent's bias, less one for the halving.
    shift = rounding_shift(x) + 126
    shifted = fma(x, 2 / math.log(2), shift)
    r = fma(shifted - shift, -math.log(2) / 2, x)
    half_power = (shifted.bits << mantissa_bits(x)).view(x.dtype)
    slope = polynomial(r, fitted("tanh_exp_slope", x.dtype))
    return fma(half_power * r, slope, half_power + 0.5)


def _by_addition(x: Vector) -> Vector:
    # From the centre below x, not the nearest: near zero, r must not cancel half of T.
    r, (value, value_error) = VALUES.below(lesser(VALUES.high, x))
    d = r * fma(r, polynomial(r * r, fitted("tanh_coth", x.dtype)), value)
    loss = fma(value, value, d) / (d + 1)
    return value + (r + fma(-r, loss, value_error))
