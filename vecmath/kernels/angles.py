"""An angle as a whole number of equal steps and a small rest, for sin, cos and tan.

Ordinary angles subtract π in three words (Cody and Waite). Huge ones are multiplied by just those
bits of 1/2π that do not make whole turns (Payne and Hanek), which a table holds for each size.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..simd import (
    FLOAT32,
    FLOAT64,
    DoubleWord,
    Vector,
    exact_product,
    exact_sum,
    floor,
    fma,
    is_within,
    mantissa_bits,
    rounding_shift,
    select,
    shortcut,
)
from .coefficients import fitted, fitted_table

ORDINARY_LIMIT = {FLOAT32: 2.0**12, FLOAT64: 2.0**22}
"""Below this, three words of π are enough even for the floats that are nearest to a zero."""

BINADES_PER_ROW = {FLOAT32: 16, FLOAT64: 8}
TABLE_SCALE = 2.0**512
"""The float64 rows are multiplied by this, or the last ones would underflow."""


class Angle(NamedTuple):
    """Some steps, and a rest of head - number·(the last two words of a step)."""

    steps: Vector
    """How many, in the low bits."""
    head: Vector
    number: Vector
    """The same as a float. For a huge angle, whatever makes that product the rest's low word."""


def step_words(per_turn: int, dtype: np.dtype) -> np.ndarray:
    """The second word is so short that its multiples are exact at every ordinary right angle."""
    return fitted("trig_turn", dtype) / per_turn


def of_angle(function: Callable[[Angle], Vector], x: Vector, per_turn: int, ahead: int) -> Vector:
    """`function` of the angle that is `ahead` steps beyond x."""
    # The quick path gives the NaN that is due for infinity and NaN.
    ordinary = ~is_within(abs(x), ORDINARY_LIMIT[x.dtype], math.inf)
    near, far = _ordinary_angle(x, per_turn, ahead), _huge_angle(x, per_turn, ahead)
    either = Angle(*(select(ordinary, a, b) for a, b in zip(near, far, strict=True)))
    return shortcut(ordinary, function(near), function(either))


def _ordinary_angle(x: Vector, per_turn: int, ahead: int) -> Angle:
    shift = rounding_shift(x) + ahead
    shifted = fma(x, per_turn / math.tau, shift)
    number = shifted - shift
    return Angle(shifted.bits, fma(number, -step_words(per_turn, x.dtype)[0], x), number)


def _huge_angle(x: Vector, per_turn: int, ahead: int) -> Angle:
    size = x.bits >> mantissa_bits(x) + BINADES_PER_ROW[x.dtype].bit_length() - 1
    row = fitted_table(f"trig_turns_in_{x.dtype}", FLOAT64).row(size)
    wide = x.astype(FLOAT64)
    shift = rounding_shift(wide, 1 / per_turn) + ahead / per_turn
    shifted, rest = (_float32_rest if x.dtype == FLOAT32 else _float64_rest)(wide, row, shift)
    number = rest.low * (-1 / step_words(per_turn, x.dtype)[1:].sum())
    return Angle(shifted.bits.astype(x.bits.dtype), rest.high, number)


def _float32_rest(x: Vector, row: list[Vector], shift: float) -> tuple[Vector, DoubleWord]:
    shifted = fma(x, row[0], shift)
    rest = fma(x, row[1], fma(x, row[0], shift - shifted)) * math.tau
    high = rest.astype(FLOAT32)
    return shifted, DoubleWord(high, (rest - high.astype(FLOAT64)).astype(FLOAT32))


def _float64_rest(x: Vector, row: list[Vector], shift: float) -> tuple[Vector, DoubleWord]:
    """The rest can be as small as 2^-64 turns, so nothing above 2^-130 may be lost on the way."""
    x = x * (1 / TABLE_SCALE)
    first = fma(x, row[0], -floor(x * row[0]))  # exact
    second, third = exact_product(x, row[1]), exact_product(x, row[2])
    turns = exact_sum(first, second.high)
    shifted = turns.high + shift
    coarse = exact_sum(turns.high - (shifted - shift), turns.low + second.low)  # both are exact
    fine = exact_sum(coarse.high, third.high)
    low = fine.low + (coarse.low + fma(x, row[3], third.low))
    turn = fitted("trig_turn", FLOAT64)
    rest = exact_product(fine.high, turn[0])
    rest_low = fma(low, turn[0], fma(fine.high, turn[1:].sum(), rest.low))
    return shifted, DoubleWord(rest.high, rest_low)
