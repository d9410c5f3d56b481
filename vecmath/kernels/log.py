"""The natural logarithm, and the parts of it that other kernels build on.

The top bits of x count n sixteenths of a doubling, and pick a short number s near 1/x, so that
r = x·s - 1 is exact. Then log x = -log s + log(1 + r). A table gives what -log s has beyond
n·ln 2/16, and a polynomial gives the rest. On both sides of 1, s is 1 and nothing cancels.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..simd import DoubleWord, Vector, fma, is_within, mantissa_bits, polynomial, select, shortcut
from .coefficients import fitted, fitted_table
from .declaration import kernel
from .headroom import HEADROOM, enlarged, is_subnormal

PIECES_PER_DOUBLING = 16


class Piece(NamedTuple):
    """The sixteenth of a doubling in which a positive number lies."""

    top_bits: Vector
    below_one: Vector
    """-n, as a float."""

    @classmethod
    def of(cls, x: Vector, unit: Vector | float = 1.0) -> Piece:
        """For x/unit, where x is normal and `unit` is a power of two."""
        dropped = mantissa_bits(x) - (PIECES_PER_DOUBLING.bit_length() - 1)
        top_bits = x.bits >> dropped
        return cls(top_bits, ((x.like(unit).bits >> dropped) - top_bits).astype(x.dtype))

    def row(self, table: str) -> list[Vector]:
        return fitted_table(table, self.below_one.dtype).row(self.top_bits)

    @property
    def reciprocal(self) -> Vector:
        """s, for the numbers of this piece that lie between 2 and 4."""
        return self.row("log_reciprocals")[0]

    def remainder(self, x: Vector) -> Vector:
        """The exact r, which is between -1/32 and 1/16."""
        significand = (x.bits & (1 << mantissa_bits(x)) - 1) | x.like(2).bits
        return fma(significand.view(x.dtype), self.reciprocal, -1)

    def logarithm(self, r: Vector) -> tuple[Vector, Vector]:
        """(whole, small) with log x = whole + r + small. `whole` is exact, and 0 or above |r|."""
        step_high, step_low = fitted("ln2", r.dtype) / PIECES_PER_DOUBLING
        high, low = self.row("log_levels")
        curve = polynomial(r, fitted("log_curve", r.dtype))
        small = fma(r * r, curve, fma(self.below_one, -step_low, low))
        return fma(self.below_one, -step_high, high), small


def is_positive_normal(x: Vector) -> Vector:
    return is_within(x, float(np.finfo(x.dtype).smallest_normal), math.inf)


def reduce_any_size(x: Vector) -> tuple[Piece, Vector]:
    """The piece and the remainder of a positive x that may be subnormal."""
    is_tiny = is_subnormal(x)
    normal = select(is_tiny, enlarged(x), x)
    piece = Piece.of(normal, select(is_tiny, x.like(HEADROOM), 1))
    return piece, piece.remainder(normal)


def with_limits(x: Vector, logarithm: Vector) -> Vector:
    """A logarithm of x, mended where x is zero, negative, infinite or NaN."""
    outside = select(x.equals(0), x.like(-math.inf), math.nan)
    return select(x > 0, select(x < math.inf, logarithm, x), outside)


def in_words(piece: Piece, r: Vector) -> DoubleWord:
    whole, small = piece.logarithm(r)
    high = whole + r
    # In this order, and with a `whole` of -0 at 1, the sum of the words keeps the sign of a zero r.
    return DoubleWord(high, -(((high - whole) - r) - small))


def _rounded(piece: Piece, r: Vector) -> Vector:
    """The inner sum is in a lower binade than the result, so it costs a quarter of an ULP."""
    whole, small = piece.logarithm(r)
    return whole + (r + small)


@kernel(max_ulp=1.0, increasing=True)
def log(x: Vector) -> Vector:
    """The natural logarithm."""
    piece = Piece.of(x)
    anywhere = with_limits(x, _rounded(*reduce_any_size(x)))
    return shortcut(is_positive_normal(x), _rounded(piece, piece.remainder(x)), anywhere)
