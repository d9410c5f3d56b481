"""The compiled loops that let 2**32 results be judged in seconds. All release the GIL."""

from __future__ import annotations

import math

import numba
import numpy as np

from .result import HISTOGRAM_EDGES

_OVERFLOW = 2.0**128
_FIRST_BIN_END = HISTOGRAM_EDGES[1]


@numba.njit(nogil=True)
def taylor_series(x: np.ndarray, terms: tuple[float, ...], out: np.ndarray) -> None:
    """Five terms. What follows the leading one is never lost, so ties and binades stay right."""
    constant, linear, square, cube, fourth = terms
    leading_slope, later_slope = (linear, 0.0) if constant == 0 else (0.0, linear)
    for i in range(x.size):
        point = np.float64(x[i])
        lead = constant + leading_slope * point
        rest = point * (later_slope + point * (square + point * (cube + point * fourth)))
        visible = math.copysign(max(abs(rest), abs(lead) * 2.0**-51), rest)
        out[i] = lead + (visible if rest != 0 else 0.0)


@numba.njit(nogil=True)
def float32_errors(
    outputs: np.ndarray, screened: np.ndarray, errors: np.ndarray
) -> tuple[int, int, float]:
    """`Exact.errors` for float32 against float64, into `errors`.

    Returns how many results are correctly rounded, how many are a wrong zero, and the largest
    absolute error. It has no branches, and takes its maximum on bits, so that LLVM vectorizes it.
    """
    rounded = wrong_zeros = largest_bits = 0
    for i in range(outputs.size):
        got, want = np.float64(outputs[i]), screened[i]
        got_bits, want_bits = np.float64(got).view(np.int64), np.float64(want).view(np.int64)
        size = abs(want)
        size = size if size > 2.0**-126 else 2.0**-126
        size = size if size < 2.0**127 else 2.0**127
        binade_bits = np.float64(size).view(np.int64) & (0x7FF << 52)
        per_ulp = np.int64((2046 << 52) - binade_bits + (23 << 52)).view(np.float64)

        infinite, overflows = abs(got) == math.inf, abs(want) >= _OVERFLOW
        same_sign = (got_bits ^ want_bits) >= 0
        both_nan = (got != got) & (want != want)
        distance = abs((math.copysign(_OVERFLOW, got) if infinite else got) - want)
        error = distance * per_ulp if distance == distance else math.inf
        errors[i] = 0.0 if both_nan | (infinite & overflows & same_sign) else error

        rounded += (np.float64(np.float32(want)) == got) | both_nan
        wrong_zeros += ((got == 0) & ~same_sign) | ((want == 0) & (got != 0))
        absolute = distance if (abs(got) < _OVERFLOW) & (abs(want) < _OVERFLOW) else 0.0
        largest_bits = max(largest_bits, np.float64(absolute).view(np.int64))
    return rounded, wrong_zeros, np.int64(largest_bits).view(np.float64)


@numba.njit(nogil=True, fastmath={"reassoc"})
def sum_and_histogram(errors: np.ndarray) -> tuple[float, np.ndarray]:
    total, past_first_bin = 0.0, 0
    for i in range(errors.size):
        total += errors[i]
        past_first_bin += errors[i] >= _FIRST_BIN_END
    counts = np.zeros(len(HISTOGRAM_EDGES), np.int64)
    if past_first_bin == 0:  # as on most runs of float32, which are tiny or huge
        counts[0] = errors.size
        return total, counts
    for error in errors:
        place = int(min(error, 1.0) * 10)
        if place == 10:
            for edge in HISTOGRAM_EDGES[11:]:
                place += error >= edge
        counts[place] += 1
    return total, counts
