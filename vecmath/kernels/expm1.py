"""e^x - 1.

As in exp, e^x = s·(1 + r + t), where s comes from a table, r is exact and t is tiny. Near zero
s - 1 and s·r cancel, so their sum is kept in two words.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ..simd import (
    FLOAT32,
    FLOAT64,
    Table,
    Vector,
    clamp,
    fma,
    mantissa_bits,
    polynomial,
    select,
    shortcut,
)
from .coefficients import fitted
from .declaration import kernel
from .exp import SATURATION, Exponential, Steps, power_table
from .headroom import HEADROOM

ROUNDS_TO_MINUS_ONE = {FLOAT32: -17.5, FLOAT64: -37.5}
_ONE_STILL_COUNTS = {FLOAT32: 16.0, FLOAT64: 36.0}


@functools.cache
def _powers_and_surplus(dtype: np.dtype, count: int) -> Table:
    powers, errors = power_table(dtype, count).values.T
    return Table(np.stack([powers, 0 - errors], axis=1))


def exponential_less_one(x: Vector, one: Vector | None = None) -> Vector:
    """e^x - 1, while 1 is no less than its last place. Or, for any size, `one` times that.

    Each term that is +0 at zero is subtracted, never added, so that -0 comes through.
    """
    steps = Steps.nearest(x, wide=x.dtype == FLOAT32)
    step_high, step_low = fitted("expm1_ln2", x.dtype) / steps.per_doubling
    power, surplus = _powers_and_surplus(x.dtype, steps.per_doubling).row(steps.bits)
    exponent = steps.bits << mantissa_bits(x) - (steps.per_doubling.bit_length() - 1)
    r = fma(steps.number, -step_high, x)  # exact
    surplus = fma(steps.number, step_low, surplus)
    t = -polynomial(r, [surplus, surplus, *-fitted("expm1_curve", x.dtype)])

    parts = Exponential(power.bits + exponent, t)
    scale, unit = (parts.scale, x.like(1)) if one is None else (parts.times(one).scale, one)
    negated = unit - fma(scale, r, scale)
    restored = unit - negated
    low = fma(scale, t, fma(scale, r, -(restored - scale)))
    if one is not None:
        low -= one - (restored + negated)
    return low - negated


@kernel(max_ulp=1.0, bounds=(-1.0, math.inf), increasing=True)
def expm1(x: Vector) -> Vector:
    """e^x - 1, accurate near zero too."""
    limit = _ONE_STILL_COUNTS[x.dtype]

    # Far out, part of the power of two comes last, so that only the result can overflow.
    held, is_far = clamp(x, ROUNDS_TO_MINUS_ONE[x.dtype], SATURATION[x.dtype]), x > limit
    shrunk = exponential_less_one(held, select(is_far, x.like(1 / HEADROOM), 1))
    anywhere = shrunk * select(is_far, x.like(HEADROOM), 1)
    return shortcut(abs(x) < limit, exponential_less_one(x), anywhere)
