"""The sigmoid linear unit, as one quotient: x times a rounded sigmoid would round twice."""

from __future__ import annotations

import math

from ..simd import Vector
from .declaration import kernel
from .sigmoid import logistic


@kernel(max_ulp=1.0, bounds=(-0.2785, math.inf))
def silu(x: Vector) -> Vector:
    """The sigmoid linear unit, or swish: x/(1 + e^-x)."""
    return logistic(x, times_x=True)
