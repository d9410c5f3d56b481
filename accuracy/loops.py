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
def reflect(values: np.ndarray, negate: bool) -> np.ndarray:
    """The values reversed, and perhaps negated. NumPy does not vectorize a negative stride."""
    out = np.empty_like(values)
    last = np.uint64(values.size - 1)
    for i in range(values.size):
        value = values[last - np.uint64(i)]
        out[i] = -value if negate else value
    return out


@numba.njit(inline="always")
def _bits(value: float) -> np.int64:
    return np.float64(value).view(np.int64)


@numba.njit(inline="always")
def _per_ulp(want: float) -> np.float64:
    """1 / ULP, a power of two: the exponent field is negated about its bias."""
    size = abs(want) if abs(want) > 2.0**-126 else 2.0**-126
    size = size if size < 2.0**127 else 2.0**127
    return np.int64((2046 << 52) - (_bits(size) & (0x7FF << 52)) + (23 << 52)).view(np.float64)


@numba.njit(nogil=True)
def float32_errors(
    outputs: np.ndarray, screened: np.ndarray, errors: np.ndarray
) -> tuple[int, bool, float]:
    """`Exact.errors` for float32 against float64, into `errors`.

    Returns how many results are correctly rounded, whether any may be a wrong zero, and the
    largest absolute error. There are no branches, and maxima are taken on bits, so that LLVM
    vectorizes both loops. The second is needed only where infinities, NaNs or true zeros are.
    """
    rounded = largest = signs = unusual = 0
    for i in range(outputs.size):
        got, want = np.float64(outputs[i]), screened[i]
        distance = abs(got - want)
        errors[i] = distance * _per_ulp(want)
        rounded += np.float64(np.float32(want)) == got
        largest = max(largest, _bits(distance))
        signs |= _bits(got) ^ _bits(want)
        unusual += (want == 0) | (abs(want) >= _OVERFLOW)
    if unusual == 0 and largest < _bits(math.inf):
        return rounded, signs < 0, np.int64(largest).view(np.float64)

    largest = doubtful = 0
    for i in range(outputs.size):
        got, want = np.float64(outputs[i]), screened[i]
        infinite, both_nan = abs(got) == math.inf, (got != got) & (want != want)
        overflowed = infinite & (got * want > 0) & (abs(want) >= _OVERFLOW)
        distance = abs((math.copysign(_OVERFLOW, got) if infinite else got) - want)
        error = distance * _per_ulp(want) if distance == distance else math.inf
        errors[i] = 0.0 if both_nan | overflowed else error
        rounded += both_nan
        doubtful += (got == 0) | (want == 0)
        in_range = (abs(got) < _OVERFLOW) & (abs(want) < _OVERFLOW)
        largest = max(largest, _bits(distance if in_range else 0.0))
    return rounded, doubtful > 0, np.int64(largest).view(np.float64)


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
