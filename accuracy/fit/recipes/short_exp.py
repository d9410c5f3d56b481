from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.exp import STEPS_PER_DOUBLING
from vecmath.kernels.short_exp import biased_shift
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import minimax
from ..recipe import recipe

_MOST_PARTS = {FLOAT32: 6_000, FLOAT64: 200_000}  # any count of them must be exact


def _rounding_error(number: int, dtype: np.dtype) -> int:
    return number - int(dtype.type(number))


def _offset(parts: int, dtype: np.dtype) -> mpf:
    """The steps that the kernel counts at zero, because it rounds shift·parts."""
    return mpf(_rounding_error(biased_shift(dtype) * parts, dtype)) / parts


def _parts_per_step(dtype: np.dtype) -> int:
    ln2 = int(mp.ldexp(mp.ln2, 120))
    candidates = sorted(
        range(1, _MOST_PARTS[dtype], 2),
        key=lambda parts: abs(_rounding_error(ln2 // parts, dtype)) * parts,
    )
    return next(parts for parts in candidates if abs(_offset(parts, dtype)) < 0.25)


def _bulges() -> list[mpf]:
    """ln(1 + f) - f·ln 2, at each step."""
    fractions = (mpf(j) / STEPS_PER_DOUBLING for j in range(STEPS_PER_DOUBLING))
    return [mp.log1p(f) - f * mp.ln2 for f in fractions]


@recipe(FLOAT32, FLOAT64)
def short_exp_part(dtype: np.dtype) -> list[mpf]:
    """The parts in one step, and the size of each."""
    parts = _parts_per_step(dtype)
    return [parts, mp.ln2 / (STEPS_PER_DOUBLING * parts)]


@recipe(FLOAT32, FLOAT64)
def short_exp_logarithms(dtype: np.dtype) -> list[list[mpf]]:
    offset = _offset(_parts_per_step(dtype), dtype) * mp.ln2 / STEPS_PER_DOUBLING
    return [[bulge - offset] for bulge in _bulges()]


@recipe(FLOAT32, FLOAT64)
def short_exp_slope(dtype: np.dtype) -> list[mpf]:
    """p, in e^r = 1 + r·p(r)."""
    reach = mp.ln2 / (2 * STEPS_PER_DOUBLING) * 1.002
    degree = 3 if dtype == FLOAT32 else 7
    return minimax(lambda r: mp.expm1(r) / r, -reach - max(_bulges()), reach, degree, dtype, abs)
