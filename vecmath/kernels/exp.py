"""The exponential, and the parts of it that other kernels build on.

x = (n + j/N)·ln 2 + r, so e^x = 2^n · 2^(j/N) · e^r. A table gives 2^(j/N) and its rounding error,
and a quartic gives e^r - 1. N is 4 for float32, a table that fits in a register, and 256 for float64.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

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
    rounding_shift,
    select,
    shortcut,
)
from .coefficients import fitted
from .declaration import kernel

NORMAL_LIMIT = {FLOAT32: 86.0, FLOAT64: 706.0}
"""Up to this |x|, e^x is well inside the normal range."""

SATURATION = {FLOAT32: 105.0, FLOAT64: 746.0}
"""From this |x| on, e^x rounds to zero or to infinity."""

HEADROOM = 2.0**64


class Exponential(NamedTuple):
    """e^x = scale·(1 + excess), to a few hundredths of an ULP. |excess| < 0.1."""

    scale_bits: Vector
    excess: Vector

    @property
    def scale(self) -> Vector:
        """Valid while it is a normal number."""
        return self.scale_bits.view(self.excess.dtype)

    def times(self, power_of_two: Vector) -> Exponential:
        """Exact. It brings a scale that was out of range into it."""
        shift = power_of_two.bits - power_of_two.like(1.0).bits
        return Exponential(self.scale_bits + shift, self.excess)

    def rounded(self) -> Vector:
        scale = self.scale
        return fma(scale, self.excess, scale)


@functools.cache
def _powers(dtype: np.dtype) -> Table:
    """The fitted rows, less the j that arrives in the significand when n is added to the exponent."""
    rows = fitted("exp_powers", dtype).copy()
    bits = rows.view(f"i{dtype.itemsize}")
    bits[:, 0] -= np.arange(len(rows)) * ((1 << np.finfo(dtype).nmant) // len(rows))
    return Table(rows)


def exponential(x: Vector, x_low: Vector | None = None) -> Exponential:
    """The parts of e^(x + x_low), for |x| up to a few thousand."""
    powers = _powers(x.dtype)
    step_high, step_low = fitted("ln2", x.dtype) / len(powers)
    shifted = fma(x, len(powers) / math.log(2), rounding_shift(x))
    steps = shifted - rounding_shift(x)
    r = fma(steps, -step_high, x)  # exact
    r = fma(steps, -step_low, r) if x_low is None else r + fma(steps, -step_low, x_low)
    power, power_error = powers.row(shifted.bits)
    exponent = shifted.bits << mantissa_bits(x) - (len(powers).bit_length() - 1)
    curve = fma(r * r, polynomial(r, fitted("exp_curve", x.dtype)), power_error)
    return Exponential(power.bits + exponent, r + curve)


@kernel(max_ulp=1.0, bounds=(0.0, math.inf), increasing=True)
def exp(x: Vector) -> Vector:
    """The exponential, e^x."""
    limit = SATURATION[x.dtype]
    # Far out, part of the power of two comes last, to overflow or round into the subnormals.
    last = select(x < 0, x.like(1 / HEADROOM), HEADROOM)
    first = select(x < 0, x.like(HEADROOM), 1 / HEADROOM)
    anywhere = exponential(clamp(x, -limit, limit)).times(first).rounded() * last
    return shortcut(abs(x) < NORMAL_LIMIT[x.dtype], exponential(x).rounded(), anywhere)
