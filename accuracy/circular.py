"""sin, cos and tan of float32 values in float64, for sweeps.

The C library takes some 100 ns to reduce a huge argument, and most floats are huge. A float32 is
an integer of 24 bits times a power of two, so one constant for each binade reduces it exactly.
"""

from __future__ import annotations

import math
from itertools import pairwise

import numba
import numpy as np
from mpmath import MPContext


def _quarter_turns_per_unit() -> np.ndarray:
    """For each binade, 2/pi less what only adds whole turns, in three words.

    The first two have 29 bits, so their products with a float32 are exact.
    """
    context = MPContext()  # a sweep's thread may be the importer: leave the shared one alone
    context.prec = 400
    rows = []
    for biased_exponent in range(256):
        rest = context.fmod(2 / context.pi, context.ldexp(4, 150 - biased_exponent))
        first = context.mpf(rest, prec=29)
        second = context.mpf(rest - first, prec=29)
        rows.append([float(first), float(second), float(rest - first - second)])
    return np.array(rows)


_WORDS = _quarter_turns_per_unit()
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in reversed(range(8)))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in reversed(range(8)))


@numba.njit(nogil=True, error_model="numpy", fastmath={"contract"})
def _one_binade(
    x: np.ndarray, words: np.ndarray, shift: int, tangent: bool, out: np.ndarray
) -> None:
    first, second, third = words[0], words[1], words[2]
    for i in range(x.size):
        turns = np.rint(x[i] * first + x[i] * second)
        angle = ((x[i] * first - turns) + x[i] * second + x[i] * third) * (math.pi / 2)
        sine = cosine = 0.0
        for n in range(len(_SINE)):
            sine = sine * (angle * angle) + _SINE[n]
            cosine = cosine * (angle * angle) + _COSINE[n]
        sine *= angle
        quadrant = turns + shift - 4 * np.floor((turns + shift) * 0.25)
        odd = (quadrant == 1) | (quadrant == 3)
        value = cosine if odd else sine
        ratio = value / (-sine if odd else cosine)
        out[i] = ratio if tangent else -value if quadrant >= 2 else value


def circular(x: np.ndarray, quarter_turns: int, tangent: bool) -> np.ndarray:
    """sin(x + quarter_turns * pi/2), or tan(x). Quick when neighbours share a binade."""
    out = np.empty_like(x)
    binades = (x.astype(np.float32).view(np.uint32) >> 23).astype(np.uint8)
    starts = [0, *(np.flatnonzero(binades[1:] != binades[:-1]) + 1), x.size]
    for start, stop in pairwise(starts):
        _one_binade(x[start:stop], _WORDS[binades[start]], quarter_turns, tangent, out[start:stop])
    return out
