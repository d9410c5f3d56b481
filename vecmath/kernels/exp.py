"""The exponential, and the parts of it that other kernels build on.

x = (n + j/N)·ln 2 + r, so e^x = 2^n · 2^(j/N) · e^r. A table gives 2^(j/N) and its rounding error,
and a polynomial gives e^r - 1. N is 16, so that the table fits in registers.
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
from .headroom import HEADROOM, shrunk

NORMAL_LIMIT = {FLOAT32: 86.0, FLOAT64: 706.0}
"""Up to this |x|, e^x is well inside the normal range."""

SATURATION = {FLOAT32: 105.0, FLOAT64: 746.0}
"""From this |x| on, e^x rounds to zero or to infinity."""

STEPS_PER_DOUBLING = 16


class Exponential(NamedTuple):
    """e^x = scale·(1 + excess), to a small fraction of an ULP. |excess| < 0.1."""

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

    def only(self, wanted: Vector) -> Exponential:
        """With a scale of 1 in the other lanes, where a tiny one would underflow and be slow."""
        return self._replace(scale_bits=select(wanted, self.scale_bits, self.excess.like(1).bits))

    def rounded(self) -> Vector:
        scale = self.scale
        return fma(scale, self.excess, scale)

    def rounded_anywhere(self, is_small: Vector) -> Vector:
        """Part of the power of two comes last, to overflow or round into the subnormals."""
        like = self.excess.like
        nearer = self.times(select(is_small, like(HEADROOM), 1 / HEADROOM)).rounded()
        return select(is_small, shrunk(nearer, is_small), nearer * HEADROOM)


@functools.cache
def power_table(dtype: np.dtype, count: int) -> Table:
    """The fitted rows, less the j that lands in the significand when n joins the exponent."""
    rows = fitted("exp_powers", dtype)[:: STEPS_PER_DOUBLING // count].copy()
    bits = rows.view(f"i{dtype.itemsize}")
    bits[:, 0] -= np.arange(len(rows)) * ((1 << np.finfo(dtype).nmant) // len(rows))
    return Table(rows)


class Steps(NamedTuple):
    """The whole number of steps, of ln 2/(N·rate) each, that is nearest to some x."""

    number: Vector
    bits: Vector
    """The number, in the low bits."""
    rate: float
    per_doubling: int

    @classmethod
    def nearest(
        cls, x: Vector, rate: float = 1, doublings: Vector | int = 0, wide: bool = False
    ) -> Steps:
        """For 2^doublings·e^(rate·x), where |rate| is a power of two.

        `wide` halves N. That costs one more FMA, and on AVX2 saves four operations in float32.
        """
        per_doubling = STEPS_PER_DOUBLING // (2 if wide else 1)
        shift = rounding_shift(x) + doublings * per_doubling
        shifted = fma(x, rate * per_doubling / math.log(2), shift)
        return cls(shifted - shift, shifted.bits, rate, per_doubling)

    @property
    def size(self) -> np.ndarray:
        """One step, in two words. The first is so short that any number of it is exact."""
        return fitted("ln2", self.number.dtype) / (self.per_doubling * self.rate)

    def exponential(self, r: Vector) -> Exponential:
        """The parts of e^(rate·x), given the r that is left of x after these steps."""
        powers, is_wide = (
            power_table(r.dtype, self.per_doubling),
            self.per_doubling < STEPS_PER_DOUBLING,
        )
        curve = fitted("exp_wide_slope" if is_wide else "exp_slope", r.dtype)
        power, power_error = powers.row(self.bits)
        exponent = self.bits << mantissa_bits(r) - (len(powers).bit_length() - 1)
        slope = polynomial(r, curve * self.rate ** np.arange(1, len(curve) + 1))
        return Exponential(power.bits + exponent, fma(r, slope, power_error))

    def exponential_of(self, x: Vector, x_low: Vector | None = None) -> Exponential:
        """The same, given the x to which these steps are nearest."""
        step_high, step_low = self.size
        r = fma(self.number, -step_high, x)  # exact
        if x_low is None:
            return self.exponential(fma(self.number, -step_low, r))
        return self.exponential(r + fma(self.number, -step_low, x_low))


def exponential(x: Vector, x_low: Vector | None = None, rate: float = 1.0) -> Exponential:
    """The parts of e^(rate·(x + x_low)), for exponents up to a few thousand."""
    return Steps.nearest(x, rate).exponential_of(x, x_low)


@kernel(max_ulp=1.0, bounds=(0.0, math.inf), increasing=True)
def exp(x: Vector) -> Vector:
    """The exponential, e^x."""
    limit = SATURATION[x.dtype]
    anywhere = exponential(clamp(x, -limit, limit)).rounded_anywhere(x < 0)
    return shortcut(abs(x) < NORMAL_LIMIT[x.dtype], exponential(x).rounded(), anywhere)
