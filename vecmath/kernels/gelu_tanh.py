"""The tanh approximation of gelu, as x/(1 + e^-u), which does not cancel on the left.

u = RATE·x·(x² + c). The sum is kept in two words, and its product with x is never rounded on its
own: the same FMA takes the exponential's whole steps away.
"""

from __future__ import annotations

import math

from ..simd import FLOAT32, FLOAT64, Vector, fma, rounding_shift, shortcut
from .coefficients import fitted
from .declaration import kernel
from .exp import Exponential, Steps
from .sigmoid import gated, over_sum

_RATE = 0.044715 * math.sqrt(8 / math.pi)
_FAR_FROM_OVERFLOW = {FLOAT32: 9.625, FLOAT64: 21.0}
VANISHES = {FLOAT32: 11.0, FLOAT64: 21.5625}


def _decay(x: Vector) -> Exponential:
    c_high, c_low, step, step_error = fitted("gelu_tanh_constants", x.dtype)
    high = fma(x, x, c_high)
    low = fma(x, x, c_high - high) + c_low
    steps = Steps.nearest(x * high, -_RATE)
    taken = fma(steps.bits.view(x.dtype), step, -rounding_shift(x) * step)  # exact
    return steps.exponential(fma(x, low, fma(taken, step_error, fma(x, high, taken))))


@kernel(max_ulp=1.0, bounds=(-0.1701, math.inf))
def gelu_tanh(x: Vector) -> Vector:
    """The tanh approximation of gelu, x/2·(1 + tanh(√(2/π)·(x + 0.044715·x³)))."""
    limit = _FAR_FROM_OVERFLOW[x.dtype]
    quick = over_sum(x, x.like(1), _decay(x))
    return shortcut(abs(x) < limit, quick, gated(x, _decay, limit, VANISHES[x.dtype]))
