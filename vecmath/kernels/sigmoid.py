"""The logistic function, and the quotients by 1 + e^-x that its kin are made of.

The denominator is kept in two words. One division estimates the quotient, and the residual of that
estimate corrects it.
"""

from __future__ import annotations

from collections.abc import Callable

from ..simd import (
    FLOAT32,
    FLOAT64,
    Vector,
    clamp,
    fma,
    greater,
    lesser,
    ordered_sum,
    select,
    shortcut,
)
from .declaration import kernel
from .exp import Exponential
from .headroom import HEADROOM, shrunk
from .short_exp import short_exponential

VANISHES = {FLOAT32: 109.0, FLOAT64: 752.0}
"""From this x on, x·e^-x rounds to zero."""

_SUM_IS_EXACT = {FLOAT32: 13.0, FLOAT64: 33.0}


def _quotient(x: Vector, high: Vector, rest: Vector) -> Vector:
    """x/(high + rest), where rest is under a tenth of high."""
    reciprocal = 1 / (high + rest)
    estimate = x * reciprocal
    surplus = fma(estimate, rest, fma(estimate, high, -x))
    return fma(-surplus, reciprocal, estimate)


def over_sum(x: Vector, one: Vector, power: Exponential) -> Vector:
    """x/(one + power)."""
    high, low = ordered_sum(greater(power.scale, one), lesser(power.scale, one))
    return _quotient(x, high, fma(power.scale, power.excess, low))


def gated(
    x: Vector,
    decay: Callable[[Vector], Exponential],
    far: float,
    vanishes: float,
    times_x: bool = True,
) -> Vector:
    """x/(1 + decay(x)), or else 1/(1 + decay(x)), for any x.

    It must round to 0 at -`vanishes`, and to the numerator from half that.
    """
    # Where the decay could overflow, the denominator shrinks first and the quotient last.
    is_far = x < -far
    one = select(is_far, x.like(1 / HEADROOM), 1)
    held = clamp(x, -vanishes, vanishes / 2)
    quotient = over_sum(held if times_x else x.like(1), one, decay(held).times(one))
    quotient = shrunk(quotient, is_far, negative=times_x)
    return select(x > vanishes / 2, x, quotient) if times_x else quotient


def logistic(x: Vector, times_x: bool) -> Vector:
    limit, power = _SUM_IS_EXACT[x.dtype], short_exponential(-x)
    quick = _quotient(x if times_x else x.like(1), power.scale + 1, power.scale * power.excess)
    anywhere = gated(x, lambda x: short_exponential(-x), limit, VANISHES[x.dtype], times_x)
    return shortcut(abs(x) < limit, quick, anywhere)


@kernel(max_ulp=1.0, bounds=(0.0, 1.0), increasing=True)
def sigmoid(x: Vector) -> Vector:
    """The logistic function, 1/(1 + e^-x)."""
    return logistic(x, times_x=False)
