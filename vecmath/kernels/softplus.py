"""Softplus, log(1 + e^x), with e^x handed to the logarithm in two words."""

from __future__ import annotations

import math

from ..simd import FLOAT32, FLOAT64, Vector, fma, greater, select, shortcut
from .declaration import kernel
from .exp import HEADROOM, SATURATION, Exponential, exponential
from .log1p import log1p_words

_FAR_FROM_UNDERFLOW = {FLOAT32: 80.0, FLOAT64: 700.0}


def _log1p(power: Exponential) -> Vector:
    rounded = power.rounded()
    high, low = log1p_words(rounded, fma(power.scale, power.excess, power.scale - rounded))
    return high + low


@kernel(max_ulp=1.0, bounds=(0.0, math.inf))
def softplus(x: Vector) -> Vector:
    """The smooth rectifier, log(1 + e^x)."""
    limit = _FAR_FROM_UNDERFLOW[x.dtype]
    # Far to the left the result is e^x, and stays so if both are enlarged.
    is_far = x < -limit
    power = exponential(greater(-SATURATION[x.dtype], x))
    enlarged = _log1p(power.times(select(is_far, x.like(HEADROOM), 1)))
    anywhere = select(x < limit, enlarged * select(is_far, x.like(1 / HEADROOM), 1), x)
    return shortcut(abs(x) < limit, _log1p(exponential(x)), anywhere)
