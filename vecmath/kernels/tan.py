"""The tangent.

x = n·π/4 + r and t = tan r, so tan x = (a + b·t)/(b - a·t), where a and b are 0, 1 or -1. A first
quotient is corrected by its residual, which such a and b make nearly exact.
"""

from __future__ import annotations

import numpy as np

from ..simd import Table, Vector, fma, polynomial
from .angles import Angle, of_angle, step_words
from .coefficients import fitted
from .declaration import kernel

STEPS_PER_TURN = 8
_DIRECTIONS = [(-0.0, 1), (1, 1), (1, 0), (-1, 1)]


@kernel(max_ulp=1.0, odd=True)
def tan(x: Vector) -> Vector:
    """The tangent of an angle in radians, however large."""
    return of_angle(_tangent, x, STEPS_PER_TURN, ahead=0)


def _tangent(angle: Angle) -> Vector:
    steps, head, number = angle
    dtype = head.dtype
    _, second, third = step_words(STEPS_PER_TURN, dtype)
    a, b = Table(np.array(_DIRECTIONS, dtype)).row(steps)
    r = fma(number, -second, head)
    # Corrections are subtracted, which keeps -0.
    r_excess = fma(number, third, fma(number, second, r - head))
    square = r * r
    excess = fma(-r * square, polynomial(square, fitted("trig_tangent", dtype)), r_excess)
    t = r - excess
    reciprocal = 1 / fma(-a, t, b)
    # With its last bits cleared, the estimate makes u and v exact.
    estimate = ((fma(b, t, a) * reciprocal).bits & ~3).view(dtype)
    u, v = fma(estimate, b, -a), fma(estimate, a, b)
    return fma(-fma(excess, v, fma(-r, v, u)), reciprocal, estimate)
