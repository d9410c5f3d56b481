"""The logistic function.

1 + e^-x is kept in two words. One division estimates its reciprocal, and one Newton step, whose
residual is exact, corrects it.
"""

from __future__ import annotations

from ..simd import FLOAT32, FLOAT64, Vector, clamp, fma, greater, lesser, select, shortcut
from .declaration import kernel
from .exp import HEADROOM, SATURATION, Exponential, exponential

_ROUNDS_TO_ONE = 45.0
_ONE_STILL_COUNTS = {FLOAT32: -16.0, FLOAT64: -36.0}


def reciprocal_of_sum(
    addend: Vector, power: Exponential, any_size: bool = True
) -> tuple[Vector, Vector]:
    """(q, e) with 1/(addend + power) = q·(1 + e), for an addend that is a power of two.

    Without `any_size`, the addend must be no less than the sum's last place.
    """
    scale = power.scale
    first, second = (greater(scale, addend), lesser(scale, addend)) if any_size else (addend, scale)
    high = fma(scale, power.excess, scale + addend)
    low = fma(scale, power.excess, (first - high) + second)
    estimate = 1 / high
    return estimate, fma(-estimate, low, fma(-estimate, high, 1))


@kernel(max_ulp=1.0, bounds=(0.0, 1.0), increasing=True)
def sigmoid(x: Vector) -> Vector:
    """The logistic function, 1/(1 + e^-x)."""
    power = exponential(lesser(_ROUNDS_TO_ONE, x), rate=-1)
    estimate, error = reciprocal_of_sum(x.like(1), power, any_size=False)
    quick = fma(estimate, error, estimate)

    # Where e^-x could overflow, the numerator and the denominator shrink together.
    one = select(x < 0, x.like(1 / HEADROOM), 1)
    held = clamp(x, -SATURATION[x.dtype], _ROUNDS_TO_ONE)
    estimate, error = reciprocal_of_sum(one, exponential(held, rate=-1).times(one))
    anywhere = fma(estimate, error, estimate) * one
    return shortcut(x > _ONE_STILL_COUNTS[x.dtype], quick, anywhere)
