"""mish, x·tanh(ln(1 + e^x)).

With m = e^x·(e^x + 2), the tanh is m/(m + 2). One division gives an estimate q, so coarse that
1 - q is exact. Its residual, m·(1 - q)/2 - q, then corrects it.

On the far left that estimate is too coarse, and the tanh is e^x·(1 - e^x/2).
"""

from __future__ import annotations

import math

from ..simd import FLOAT32, FLOAT64, Vector, clamp, fma, mantissa_bits, select, shortcut
from .declaration import kernel
from .exp import Exponential
from .headroom import HEADROOM, shrunk
from .short_exp import short_exponential
from .sigmoid import VANISHES

_ESTIMATE_HOLDS = {FLOAT32: 9.5, FLOAT64: 29.0}
_FAR = {FLOAT32: 60.0, FLOAT64: 400.0}
_ROUNDS_TO_X = 30.0


def _by_quotient(x: Vector, power: Exponential) -> Vector:
    base, rest = power.scale + 1, power.scale * power.excess
    high = fma(base, base, -1)  # exact wherever that matters
    low = rest * fma(base, 2, rest)
    reciprocal = 2 / (high + 2 + low)
    # A little low, so that the correction at zero is positive and keeps the sign of x.
    estimate = (1 - 2.0 ** -(mantissa_bits(x) + 1)) - reciprocal
    complement = fma(estimate, -0.5, 0.5)
    residual = fma(complement, low, fma(complement, high, -estimate))
    return fma(x, estimate, x * (reciprocal * residual))


@kernel(max_ulp=1.0, bounds=(-0.3089, math.inf))
def mish(x: Vector) -> Vector:
    """The mish activation, x·tanh(softplus(x))."""
    limit = _ESTIMATE_HOLDS[x.dtype]
    held = clamp(x, -VANISHES[x.dtype], _ROUNDS_TO_X)
    power = short_exponential(held)

    # The power of two comes last, to round into the subnormals.
    is_left, is_far = x < -limit, x < -_FAR[x.dtype]
    power = power.times(select(is_far, x.like(HEADROOM), 1))
    excess = fma(select(is_far, 0, power.rounded() * -0.5), 1 + power.excess, power.excess)
    left = shrunk(fma(held, power.scale, held * power.scale * excess), is_far, negative=True)

    anywhere = select(
        is_left, left, select(x > _ROUNDS_TO_X, x, _by_quotient(held, power.only(~is_left)))
    )
    return shortcut(abs(x) < limit, _by_quotient(x, short_exponential(x)), anywhere)
