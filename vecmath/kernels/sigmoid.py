"""The logistic function.

1 + e^-x is kept in two words. One division estimates its reciprocal, and one Newton step, whose
residual is nearly exact, corrects it.
"""

from __future__ import annotations

from ..simd import Vector, clamp, fma, greater, lesser, ordered_sum, select, shortcut
from .declaration import kernel
from .exp import HEADROOM, NORMAL_LIMIT, SATURATION, Exponential, exponential

_ROUNDS_TO_ONE = 45.0


def reciprocal_of_sum(addend: Vector, power: Exponential) -> tuple[Vector, Vector]:
    """(q, e) with 1/(addend + power) = q·(1 + e)."""
    scale = power.scale
    high, low = ordered_sum(greater(scale, addend), lesser(scale, addend))
    rest = fma(scale, power.excess, low)
    estimate = 1 / (high + rest)
    return estimate, fma(-estimate, rest, fma(-estimate, high, 1))


@kernel(max_ulp=1.0, bounds=(0.0, 1.0), increasing=True)
def sigmoid(x: Vector) -> Vector:
    """The logistic function, 1/(1 + e^-x)."""
    estimate, error = reciprocal_of_sum(x.like(1), exponential(-x))
    quick = fma(estimate, error, estimate)

    # Where e^-x could overflow, the numerator and the denominator shrink together.
    one = select(x < 0, x.like(1 / HEADROOM), 1)
    held = clamp(x, -SATURATION[x.dtype], _ROUNDS_TO_ONE)
    estimate, error = reciprocal_of_sum(one, exponential(-held).times(one))
    anywhere = fma(estimate, error, estimate) * one
    return shortcut(abs(x) < NORMAL_LIMIT[x.dtype], quick, anywhere)
