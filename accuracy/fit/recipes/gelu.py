from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.exp import HEADROOM
from vecmath.kernels.gelu import CDF, LOG_CDF
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import grid_rows, interpolate, minimax, rounded, words
from ..recipe import recipe
from .exp import exp_curvature


@recipe(FLOAT32)
def gelu_log_cdf(dtype: np.dtype) -> list[list[mpf]]:
    """Φ(c), enlarged and rounded, and a quadratic for the logarithm of Φ(c + r) over that."""
    rows = []
    for centre in LOG_CDF.centres():
        constant, *rest = interpolate(lambda x: mp.log(mp.ncdf(x)), centre, LOG_CDF.step / 2, 2)
        cdf = rounded(mp.exp(constant), dtype)
        rows.append([cdf * HEADROOM, constant - mp.log(cdf), *rest])
    return rows


@recipe(FLOAT32)
def gelu_growth(dtype: np.dtype) -> list[mpf]:
    """p, in e^z = 1 + z + z²·p(z)."""
    reach = -LOG_CDF.low * LOG_CDF.step / 2 * 1.01
    return minimax(exp_curvature, -reach, reach, 2, dtype, weight=lambda z: z**2)


@recipe(FLOAT64)
def gelu_cdf(dtype: np.dtype) -> list[list[mpf]]:
    return grid_rows(mp.ncdf, CDF.centres(), 8, dtype)


@recipe(FLOAT64)
def log_sqrt_2pi(dtype: np.dtype) -> list[mpf]:
    return words(mp.log(2 * mp.pi) / 2, dtype)


@recipe(FLOAT64)
def gelu_tail(dtype: np.dtype) -> list[mpf]:
    """p, in x·Φ(-x) = φ(x)·(1 + v·p(v)), where v = 1/x²."""

    def correction(v: mpf) -> mpf:
        x = 1 / mp.sqrt(v)
        return (x * mp.ncdf(-x) / mp.npdf(x) - 1) / v

    return minimax(correction, mpf(1) / 39**2, 1 / mpf(CDF.high) ** 2, 11, dtype, lambda v: v)
