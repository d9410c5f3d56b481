"""log(1 + x).

1 + x is rounded only to pick the logarithm's piece. The remainder r = x·s + (s - 1) comes from x
itself: near zero it is x, and elsewhere its rounding costs at most a quarter of an ULP.
"""

from __future__ import annotations

import math

from ..simd import DoubleWord, Vector, fma, shortcut
from .declaration import kernel
from .log import Piece, in_words, with_limits


def _reduce(x: Vector) -> tuple[Piece, Vector, Vector]:
    """The piece of 1 + x, its s, and r. Where log(1 + x) is not finite, r is NaN or below -1."""
    total = x + 1
    piece = Piece.of(total)
    # Inverting the exponent's bits gives the power of two that brings the total between 2 and 4.
    s = piece.reciprocal * (~total.bits & x.like(math.inf).bits).view(x.dtype)
    return piece, s, fma(x, s, -(1 - s))  # not s - 1, which would lose the sign of a zero


def log1p_words(x: Vector, x_low: Vector | None = None) -> DoubleWord:
    """log(1 + x + x_low) to 0.4 ULP, for a finite x > -1. The high word is not the rounded sum.

    `x_low` must be within the last place of both x and 1 + x.
    """
    piece, s, r = _reduce(x)
    high, low = in_words(piece, r)
    return DoubleWord(high, low if x_low is None else fma(x_low, s, low))


@kernel(max_ulp=1.0, increasing=True)
def log1p(x: Vector) -> Vector:
    """log(1 + x), accurate also where x is tiny."""
    piece, _, r = _reduce(x)
    high, low = in_words(piece, r)
    quick = high + low
    return shortcut(r > -0.5, quick, with_limits(x + 1, quick))
