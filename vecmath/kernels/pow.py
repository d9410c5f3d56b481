"""The power, x^y = 2^(y·log2 x).

log2 x has two words, from the same pieces as the natural logarithm. The FMA that multiplies it by y
also takes the exponential's whole steps away. y magnifies the logarithm's error, so a large y gets
a better low word, from a longer polynomial whose last steps are taken in two words.
"""

from __future__ import annotations

import math

import numpy as np

from ..simd import (
    FLOAT32,
    FLOAT64,
    DoubleWord,
    Vector,
    floor,
    fma,
    greater,
    polynomial,
    rounding_shift,
    select,
    shortcut,
    times_sign,
)
from .coefficients import fitted
from .declaration import kernel
from .exp import SATURATION, STEPS_PER_DOUBLING, Exponential, Steps
from .log import PIECES_PER_DOUBLING, Piece, is_positive_normal, reduce_any_size, with_limits

_MODERATE_EXPONENT = 24
_NORMAL_DOUBLINGS = {FLOAT32: 120, FLOAT64: 1008}


def _level(piece: Piece) -> DoubleWord:
    """-log2 s. The high word is exact."""
    high, low = piece.row("pow_levels")
    return DoubleWord(fma(piece.below_one, -1 / PIECES_PER_DOUBLING, high), low)


def _log2(piece: Piece, r: Vector) -> DoubleWord:
    """log2 x, with an absolute error that a moderate exponent can bear."""
    level = _level(piece)
    first, *rest = fitted("pow_slope", r.dtype)
    small = fma(r, polynomial(r, rest), level.low)
    high = level.high + fma(r, first, small)
    return DoubleWord(high, fma(r, first, level.high - high) + small)


def _precise_low_word(piece: Piece, r: Vector, high: Vector) -> Vector:
    """log2 x - high, with an error relative to log2 x that any exponent can bear."""
    level = _level(piece)
    slope = DoubleWord(polynomial(r, fitted("pow_precise_tail", r.dtype)), r.like(0))
    for term, term_low in fitted("pow_precise_head", r.dtype)[::-1]:
        total = fma(r, slope.high, term)
        slope = DoubleWord(total, fma(r, slope.high, term - total) + fma(r, slope.low, term_low))
    return fma(r, slope.high, level.high - high) + fma(r, slope.low, level.low)


def _exp2_of_product(y: Vector, logarithm: DoubleWord) -> Exponential:
    shift = rounding_shift(y, 1 / STEPS_PER_DOUBLING)
    shifted = fma(y, logarithm.high, shift)
    doublings = shifted - shift
    steps = Steps(doublings * STEPS_PER_DOUBLING, shifted.bits, math.log(2), STEPS_PER_DOUBLING)
    return steps.exponential(fma(y, logarithm.low, fma(y, logarithm.high, -doublings)))


def _any_magnitude(a: Vector, y: Vector, is_large: Vector | None) -> Vector:
    """a^y for a ≥ 0. It is NaN where y·log2 a is."""
    piece, r = reduce_any_size(a)
    high, low = _log2(piece, r)
    doublings = y * with_limits(a, high)
    in_range = abs(doublings) < SATURATION[y.dtype] / math.log(2)
    if is_large is not None:
        low = select(is_large, _precise_low_word(piece, r, high), low)
    parts = _exp2_of_product(select(in_range, y, 0), DoubleWord(high, low))
    power = parts.rounded_anywhere(doublings < 0)
    return select(in_range, power, greater(0, doublings) * np.finfo(y.dtype).max)


def _ordinary_magnitude(a: Vector, y: Vector) -> tuple[Vector, Vector]:
    """Whether a is positive and normal, y moderate and a^y far from the range's ends; and a^y."""
    piece = Piece.of(a)
    reach = _NORMAL_DOUBLINGS[a.dtype] * PIECES_PER_DOUBLING
    size = y * y * fma(piece.below_one, piece.below_one, (reach / _MODERATE_EXPONENT) ** 2)
    power = _exp2_of_product(y, _log2(piece, piece.remainder(a))).rounded()
    return is_positive_normal(a) & (size < reach**2), power


def _signed(magnitude: Vector, x: Vector, y: Vector, is_negative: Vector) -> Vector:
    """x^y from |x|^y. `is_negative` marks the bases whose fractional powers are not real."""
    is_whole, half = floor(y).equals(y), y * 0.5
    odd_or_even = select(floor(half) < half, times_sign(magnitude, x), magnitude)
    return select(is_whole, odd_or_even, select(is_negative, math.nan, magnitude))


def _anywhere(x: Vector, y: Vector) -> Vector:
    is_large = abs(y) > _MODERATE_EXPONENT
    magnitudes = (_any_magnitude(abs(x), y, large) for large in (None, is_large))
    power = _signed(shortcut(~is_large, *magnitudes), x, y, (x < 0) & (x > -math.inf))
    is_one = y.equals(0) | select(abs(y).equals(math.inf), abs(x), x).equals(1)
    return select(is_one, 1, power)


@kernel(max_ulp=1.0)
def pow(x: Vector, y: Vector) -> Vector:
    """x to the power y, with the special cases of C99."""
    is_ordinary, magnitude = _ordinary_magnitude(abs(x), y)
    any_sign = shortcut(is_ordinary, _signed(magnitude, x, y, x < 0), _anywhere(x, y))
    return shortcut(*_ordinary_magnitude(x, y), any_sign)
