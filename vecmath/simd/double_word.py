"""Sums and products together with their rounding errors."""

from __future__ import annotations

from typing import NamedTuple

from .primitives import fma
from .value import Operand, Vector


class DoubleWord(NamedTuple):
    """The unevaluated sum high + low, with low much the smaller."""

    high: Vector
    low: Vector


def ordered_sum(larger: Vector, smaller: Operand) -> DoubleWord:
    """The exact sum, given that `larger` is zero or has an exponent no lower than `smaller`'s."""
    high = larger + smaller
    return DoubleWord(high, (larger - high) + smaller)


def exact_sum(a: Vector, b: Operand) -> DoubleWord:
    """The exact sum, whichever is the larger."""
    high = a + b
    from_b = high - a
    return DoubleWord(high, (a - (high - from_b)) + (b - from_b))


def exact_product(a: Vector, b: Operand) -> DoubleWord:
    """The exact product, unless it overflows or its low word underflows."""
    high = a * b
    return DoubleWord(high, fma(a, b, -high))
