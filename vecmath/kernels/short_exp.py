"""An exponential whose scale has five bits, so that sums and products of the scale are exact.

The whole steps of x, shifted into place, spell 2^n·(1 + j/16). A table holds what the logarithm of
that is off by, which leaves an r between -0.09 and 0.03.

The steps are counted in parts, chosen so that one part is almost exactly a float. Then one FMA
takes them away from x.
"""

from __future__ import annotations

import numpy as np

from ..simd import Vector, fma, mantissa_bits, polynomial
from .coefficients import fitted, fitted_table
from .exp import STEPS_PER_DOUBLING, Exponential


def biased_shift(dtype: np.dtype) -> int:
    """The rounding shift that also adds the exponent's bias."""
    limits = np.finfo(dtype)
    return (3 << limits.nmant - 1) + STEPS_PER_DOUBLING * (limits.maxexp - 1)


def short_exponential(x: Vector) -> Exponential:
    """The parts of e^x, to a quarter of an ULP. At zero they are exactly 1 and 0."""
    shift = biased_shift(x.dtype)
    parts_per_step, part = fitted("short_exp_part", x.dtype).tolist()
    shifted = fma(x, 1 / (parts_per_step * part), shift)
    parts = fma(shifted, parts_per_step, -shift * parts_per_step)  # the table undoes its offset
    (logarithm,) = fitted_table("short_exp_logarithms", x.dtype).row(shifted.bits)
    r = fma(parts, -part, x) - logarithm
    scale_bits = shifted.bits << mantissa_bits(x) - (STEPS_PER_DOUBLING.bit_length() - 1)
    return Exponential(scale_bits, r * polynomial(r, fitted("short_exp_slope", x.dtype)))
