"""A power of two that keeps tiny values normal while they are worked on.

It comes and goes by additions, since a multiplication that meets a subnormal number or underflows
takes from five to a hundred times as long.
"""

from __future__ import annotations

import numpy as np

from ..simd import Vector, select

HEADROOM = 2.0**64


def _smallest_normal(x: Vector) -> float:
    return float(np.finfo(x.dtype).smallest_normal)


def is_subnormal(x: Vector) -> Vector:
    """Also for zero and for negative numbers."""
    return x < _smallest_normal(x)


def enlarged(subnormal: Vector) -> Vector:
    """A positive subnormal number times HEADROOM."""
    lift = subnormal.like(HEADROOM * _smallest_normal(subnormal))
    return (subnormal.bits | lift.bits).view(subnormal.dtype) - lift


def shrunk(x: Vector, where: Vector, negative: bool = False) -> Vector:
    """x/HEADROOM, rounded once, in the lanes `where`, in which x is finite and of that sign."""
    lift = HEADROOM * _smallest_normal(x)
    is_tiny = where & (x > -lift if negative else x < lift)
    # Beside the lift, the last place is that of a subnormal result.
    lifted = select(is_tiny, x - lift if negative else x + lift, x).bits
    doublings = x.like(HEADROOM).detail - x.like(1).detail
    exponent = select(is_tiny, x.like(lift).bits, select(where, lifted.like(doublings), 0))
    return (lifted - exponent).view(x.dtype)
