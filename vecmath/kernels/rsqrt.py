"""The reciprocal square root, without a square root or a division.

Halving and negating the bits of x gives a seed y for which x·y² is between 3/4 and 27/32. A
quadratic in x·y² improves it to 15 bits, and the series of (1 - e)^(-1/2) in e = 1 - x·y² does the
rest. Rounding y² costs float32 up to 0.36 ULP. In float64, y is cut so short that y² is exact.
"""

from __future__ import annotations

import math

import numpy as np

from ..simd import (
    FLOAT32,
    FLOAT64,
    Vector,
    fma,
    is_within,
    mantissa_bits,
    polynomial,
    select,
    shortcut,
)
from .coefficients import fitted
from .declaration import kernel
from .headroom import HEADROOM, enlarged, is_subnormal

SEED_RANGE = (3 / 4, 27 / 32)
_SERIES = {FLOAT32: [1 / 2], FLOAT64: [1 / 2, 3 / 8, 5 / 16]}


def _by_refinement(x: Vector) -> Vector:
    """For an x that is normal, as 1/x is."""
    bias = np.finfo(x.dtype).maxexp - 1
    seed = (((6 * bias - 1) << mantissa_bits(x) - 2) - (x.bits >> 1)).view(x.dtype)
    y = seed * polynomial(seed * seed * x, fitted("rsqrt_correction", x.dtype))
    if x.dtype == FLOAT64:
        y = (y.bits & -1 << 27).view(x.dtype)
    e = fma(-x, y * y, 1)
    return fma(y * polynomial(e, _SERIES[x.dtype]), e, y)


@kernel(max_ulp=1.0)
def rsqrt(x: Vector) -> Vector:
    """The reciprocal square root, 1/√x."""
    smallest = float(np.finfo(x.dtype).smallest_normal)
    is_finite = (x > 0) & (x < math.inf)
    # An even power of two changes no digit of the result.
    is_tiny, is_huge = is_subnormal(x), x > HEADROOM
    nearer = select(is_tiny, enlarged(x), x) * select(is_huge, x.like(1 / HEADROOM), 1)
    root = select(is_tiny, HEADROOM**0.5, select(is_huge, x.like(HEADROOM**-0.5), 1))
    finite = _by_refinement(select(is_finite, nearer, 1)) * root
    zero_for_infinity = (x.bits ^ x.like(math.inf).bits).view(x.dtype)
    anywhere = select(is_finite, finite, select(x >= 0, zero_for_infinity, math.nan))
    return shortcut(is_within(x, smallest, 0.25 / smallest), _by_refinement(x), anywhere)
