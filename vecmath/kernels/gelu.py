"""The Gaussian error linear unit, x·Φ(x).

Φ comes from a grid, never from 1 + erf, which cancels on the left.

float32 stores Φ(c) and a quadratic for z = log(Φ(c + r)/Φ(c)), which stays nearly straight however
fast Φ falls. One grid so covers every input.

float64 stores a polynomial for Φ itself. Beyond its grid, |x|·Φ(-|x|) is the normal density times
1 + w(1/x²), with x² carried into the exponential in two words.
"""

from __future__ import annotations

import math

from ..simd import (
    FLOAT32,
    Vector,
    exact_product,
    fma,
    greater,
    lesser,
    ordered_sum,
    polynomial,
    select,
    shortcut,
)
from .coefficients import Grid, fitted
from .declaration import kernel
from .exp import HEADROOM, exponential

LOG_CDF = Grid("gelu_log_cdf", -14.5, 5.5, step=1 / 128)
CDF = Grid("gelu_cdf", -6.75, 6.75, step=1 / 32)
_DENSITY_UNDERFLOWS = 38.75


@kernel(max_ulp=1.0, bounds=(-0.1701, math.inf))
def gelu(x: Vector) -> Vector:
    """The Gaussian error linear unit, x/2·(1 + erf(x/√2))."""
    return _by_logarithm(x) if x.dtype == FLOAT32 else _by_polynomial(x)


def _by_logarithm(x: Vector) -> Vector:
    held = greater(LOG_CDF.low, x)
    r, (enlarged_cdf, *logarithm) = LOG_CDF.nearest(held)
    z = polynomial(r, logarithm)
    growth = fma(z * z, polynomial(z, fitted("gelu_growth", x.dtype)), z)
    enlarged = fma(held, enlarged_cdf, held * enlarged_cdf * growth)
    return select(x < LOG_CDF.high, enlarged * (1 / HEADROOM), x)


def _by_polynomial(x: Vector) -> Vector:
    r, (cdf, *rest) = CDF.nearest(x)
    central = fma(x, cdf, x * polynomial(r, rest))
    on_grid = abs(x) < CDF.high
    outer = select(x < 0, -0.0, x) - _tail(lesser(abs(x), _DENSITY_UNDERFLOWS))
    return shortcut(on_grid, central, select(on_grid, central, outer))


def _tail(x: Vector) -> Vector:
    """x·Φ(-x)."""
    square, square_error = exact_product(x, x)
    constant, constant_error = fitted("log_sqrt_2pi", x.dtype)
    high, low = ordered_sum(square * -0.5, -constant)
    density = exponential(high, fma(square_error, -0.5, low - constant_error))
    inverse_square = 1 / square
    w = inverse_square * polynomial(inverse_square, fitted("gelu_tail", x.dtype))
    product = density._replace(excess=w + fma(w, density.excess, density.excess))
    return product.times(x.like(HEADROOM)).rounded() * (1 / HEADROOM)
