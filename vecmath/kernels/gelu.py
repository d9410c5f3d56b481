"""The Gaussian error linear unit, x·Φ(x) = max(x, 0) - |x|·Φ(-|x|).

Φ comes from its tail, never from 1 + erf, which cancels on the left. With a = |x|, the tail is
Φ(-a) = e^(-(a² + L(a))/2)/2, where L grows slowly and is a polynomial on each of 16 pieces. a² is
never rounded on its own: the FMA that squares a also takes the exponential's whole steps away.
"""

from __future__ import annotations

import functools
import math
import operator

from ..simd import FLOAT32, FLOAT64, Vector, fma, greater, lesser, polynomial, select, shortcut
from .coefficients import Pieces
from .declaration import kernel
from .exp import Exponential, Steps
from .headroom import HEADROOM, shrunk

TAIL = {
    FLOAT32: Pieces("gelu_tail", offset=1.0, per_binade=4),
    FLOAT64: Pieces("gelu_tail", offset=3.0, per_binade=4),
}
TAIL_VANISHES = {FLOAT32: 14.5, FLOAT64: 38.625}
_FAR_FROM_UNDERFLOW = {FLOAT32: 11.5, FLOAT64: 36.0}


def gaussian_tail(pieces: Pieces, a: Vector, rate: float, doublings: int = 0) -> Exponential:
    """The parts of 2^doublings·e^(rate·(a² + L(a))). A row holds L(centre), and the mean slope."""
    d, (level, *rest) = pieces.containing(a)
    # Rounding the slope as a whole leaves no margin, which only a sweep can show to be safe.
    slopes = [polynomial(d, rest)] if a.dtype == FLOAT32 else [rest[0], d * polynomial(d, rest[1:])]
    rough = fma(d, functools.reduce(operator.add, slopes), fma(a, a, level))
    steps = Steps.nearest(rough, rate, doublings, wide=a.dtype == FLOAT32)
    step_high, step_low = steps.size
    r = fma(a, a, fma(steps.number, -step_high, level))  # the inner one is exact
    for slope in slopes:
        r = fma(d, slope, r)
    return steps.exponential(fma(steps.number, -step_low, r))


def less_product(whole: Vector, a: Vector, fraction: Exponential) -> Vector:
    """whole - a·fraction, where whole is 0 or at least twice the product."""
    high = fma(-a, fraction.scale, whole)
    taken = whole - high
    return high - fma(taken, fraction.excess, fma(a, fraction.scale, -taken))


@kernel(max_ulp=1.0, bounds=(-0.1701, math.inf))
def gelu(x: Vector) -> Vector:
    """The Gaussian error linear unit, x/2·(1 + erf(x/√2))."""

    def tail(a: Vector) -> Exponential:
        return gaussian_tail(TAIL[x.dtype], a, rate=-0.5, doublings=-1)

    quick = less_product(greater(0, x), abs(x), tail(abs(x)))

    limit = _FAR_FROM_UNDERFLOW[x.dtype]
    a, is_far = lesser(TAIL_VANISHES[x.dtype], abs(x)), abs(x) > limit
    enlarged = tail(a).times(select(is_far, x.like(HEADROOM), 1))
    anywhere = shrunk(less_product(greater(0, x), a, enlarged), is_far, negative=True)
    return shortcut(abs(x) < limit, quick, select(x > limit, x, anywhere))
