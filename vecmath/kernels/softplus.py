"""Softplus, log(1 + e^x), with e^x handed to the logarithm in two words."""

from __future__ import annotations

import math

from ..simd import FLOAT32, FLOAT64, Vector, clamp, fma, select, shortcut
from .declaration import kernel
from .exp import SATURATION, Exponential, exponential
from .headroom import HEADROOM, shrunk
from .log1p import log1p_words

_FAR = {FLOAT32: 40.0, FLOAT64: 340.0}
"""Beyond this the result is e^x or x. Up to it, the logarithm's square does not underflow."""


def _log1p(power: Exponential) -> Vector:
    rounded = power.rounded()
    high, low = log1p_words(rounded, fma(power.scale, power.excess, power.scale - rounded))
    return high + low


@kernel(max_ulp=1.0, bounds=(0.0, math.inf))
def softplus(x: Vector) -> Vector:
    """The smooth rectifier, log(1 + e^x)."""
    limit = _FAR[x.dtype]
    is_far, power = x < -limit, exponential(clamp(x, -SATURATION[x.dtype], limit))
    left = shrunk(power.times(x.like(HEADROOM)).only(is_far).rounded(), is_far)
    anywhere = select(is_far, left, select(x < limit, _log1p(power.only(~is_far)), x))
    return shortcut(abs(x) < limit, _log1p(exponential(x)), anywhere)
