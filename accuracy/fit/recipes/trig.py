from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels import sin, tan
from vecmath.kernels.angles import BINADES_PER_ROW, TABLE_SCALE
from vecmath.simd import FLOAT32, FLOAT64

from ..polynomials import minimax, rounded, words
from ..recipe import recipe

_MARGIN = 1.004  # the nearest step is found from a rounded product


@recipe(FLOAT32, FLOAT64)
def trig_turn(dtype: np.dtype) -> list[mpf]:
    """2π in three words, of which the second is short. Rounding down keeps the sign of -0."""
    first = mpf(2 * mp.pi, prec=np.finfo(dtype).nmant + 1, rounding="d")
    second = mpf(2 * mp.pi - first, prec=11 if dtype == FLOAT32 else 31, rounding="d")
    return [first, second, rounded(2 * mp.pi - first - second, dtype)]


def _turns_rows(
    source: np.dtype, cuts: list[int], free_words: int, scale: float
) -> list[list[mpf]]:
    """For each run of binades from 2 up, 1/2π less what gives only whole turns there.

    Times an argument, the first words give multiples of 2^-cut, one for each of `cuts`.
    """
    limits, rows = np.finfo(source), []
    with mp.workprec(limits.maxexp + 300):
        for exponent in range(1, limits.maxexp, BINADES_PER_ROW[source]):
            last_place = mp.ldexp(1, exponent - limits.nmant)
            rest, parts = last_place / (2 * mp.pi), []
            for cut in (0, *cuts):
                parts.append(mp.ldexp(mp.nint(mp.ldexp(rest, cut)), -cut))
                rest -= parts[-1]
            parts += words(rest, FLOAT64, free_words)
            rows.append([part * scale / last_place for part in parts[1:]])
    return rows


@recipe(FLOAT64)
def trig_turns_in_float32(dtype: np.dtype) -> list[list[mpf]]:
    return _turns_rows(FLOAT32, [53], 1, 1.0)


@recipe(FLOAT64)
def trig_turns_in_float64(dtype: np.dtype) -> list[list[mpf]]:
    return _turns_rows(FLOAT64, [46, 92], 2, TABLE_SCALE)


@recipe(FLOAT32, FLOAT64)
def trig_sines(dtype: np.dtype) -> list[list[mpf]]:
    """The sine, the cosine and the sine's low word, at each step of half a turn."""
    count = sin.STEPS_PER_TURN // 2
    rows = [[-0.0, 1, 0]]
    for step in range(1, count):
        sine, cosine = mp.sinpi(mpf(step) / count), mp.cospi(mpf(step) / count)
        high, low = words(sine, dtype)
        if step in (1, count - 1):
            # The cosine's rounding shows most on the side nearer to zero: make up for it there.
            low -= (cosine - rounded(cosine, dtype)) * mp.sign(cosine) * mp.pi / count / 6
        rows.append([high, rounded(cosine, dtype), low])
    return rows


@recipe(FLOAT32, FLOAT64)
def trig_bends(dtype: np.dtype) -> list[list[mpf]]:
    """p and q, in cos r = 1 - r²·p(r²) and sin r = r - r³·q(r²)."""
    reach, degree = (mp.pi / sin.STEPS_PER_TURN * _MARGIN) ** 2, 1 if dtype == FLOAT32 else 3
    bends = (lambda s: (1 - mp.cos(mp.sqrt(s))) / s, lambda s: (1 - mp.sinc(mp.sqrt(s))) / s)
    return [minimax(bend, 0, reach, degree, dtype, weight=lambda s: s) for bend in bends]


@recipe(FLOAT32, FLOAT64)
def trig_tangent(dtype: np.dtype) -> list[mpf]:
    """p, in tan r = r + r³·p(r²)."""

    def bend(square: mpf) -> mpf:
        return (mp.tan(mp.sqrt(square)) / mp.sqrt(square) - 1) / square

    reach, degree = (mp.pi / tan.STEPS_PER_TURN * _MARGIN) ** 2, 3 if dtype == FLOAT32 else 8
    return minimax(bend, 0, reach, degree, dtype, weight=lambda square: square)
