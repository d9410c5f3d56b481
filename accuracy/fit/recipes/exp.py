from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.exp import STEPS_PER_DOUBLING
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import minimax, rounded
from ..recipe import recipe


def exact_unit(dtype: np.dtype) -> mpf:
    """Multiples of this are floats, up to beyond the logarithm of the smallest subnormal."""
    limits = np.finfo(dtype)
    return mp.ldexp(limits.maxexp, -(limits.nmant + 1))


@recipe(FLOAT32, FLOAT64)
def ln2(dtype: np.dtype) -> list[mpf]:
    """In two words. An Nth of the first is a multiple of `exact_unit`."""
    unit = exact_unit(dtype) * STEPS_PER_DOUBLING
    high = mp.nint(mp.ln2 / unit) * unit
    return [high, rounded(mp.ln2 - high, dtype)]


@recipe(FLOAT32, FLOAT64)
def exp_powers(dtype: np.dtype) -> list[list[mpf]]:
    """2^(j/N), and its relative rounding error."""
    powers = [mp.power(2, mpf(j) / STEPS_PER_DOUBLING) for j in range(STEPS_PER_DOUBLING)]
    return [[rounded(power, dtype), power / rounded(power, dtype) - 1] for power in powers]


def _slope(steps: int, degree: int, dtype: np.dtype) -> list[mpf]:
    """p, in e^r = 1 + r·p(r)."""
    reach = mp.ln2 / (2 * steps) * 1.002
    curve = minimax(
        lambda r: (mp.expm1(r) - r) / r**2, -reach, reach, degree - 2, dtype, lambda r: r**2
    )
    return [1, *curve]


@recipe(FLOAT32, FLOAT64)
def exp_slope(dtype: np.dtype) -> list[mpf]:
    return _slope(STEPS_PER_DOUBLING, 3 if dtype == FLOAT32 else 6, dtype)


@recipe(FLOAT32)
def exp_wide_slope(dtype: np.dtype) -> list[mpf]:
    return _slope(STEPS_PER_DOUBLING // 2, 4, dtype)
