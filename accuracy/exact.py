"""Arrays of true values, held well enough to round them to any format and measure against."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .formats import FORMATS, Format, widen

_WORD = 53
_FAR = 4000  # a binary exponent beyond the reach of every format

Parts = tuple[float, float, int]


def split(number: Any) -> Parts:
    """An mpmath number, an integer or a float as (head, tail, exponent)."""
    if isinstance(number, int | np.integer):
        negative, significand, exponent = number < 0, abs(int(number)), 0
    elif hasattr(number, "_mpf_") and number._mpf_[1]:
        negative, significand, exponent, _ = number._mpf_
        significand = int(significand)
    elif isinstance(number, float | np.floating) or hasattr(number, "_mpf_"):
        head, exponent = math.frexp(number)
        return head, 0.0, exponent
    else:
        raise TypeError(f"expected a float or a real mpmath number, not {type(number).__name__}")
    length = significand.bit_length()
    kept, dropped = divmod(significand << 2 * _WORD, 1 << length)
    high, low = divmod(kept | (dropped != 0), 1 << _WORD)
    unit = -(2.0**-_WORD) if negative else 2.0**-_WORD
    return high * unit, low * unit * 2.0**-_WORD, max(-_FAR, min(exponent + length, _FAR))


@dataclass(frozen=True)
class Exact:
    """(head + tail) * 2**exponent, cut to 106 bits with the last one set if any were lost.

    Cutting that way (rounding to odd) keeps the binade, and the side of every rounding boundary.
    |head| is in [0.5, 1), unless it is a zero, an infinity or NaN; tail has its sign.
    """

    head: np.ndarray
    tail: np.ndarray
    exponent: np.ndarray

    @staticmethod
    def of_parts(parts: Iterable[Parts] | np.ndarray, shape: tuple[int, ...]) -> Exact:
        table = parts if isinstance(parts, np.ndarray) else np.array(list(parts), np.float64)
        head, tail, exponent = (column.reshape(shape) for column in table.reshape(-1, 3).T)
        return Exact(head, tail, exponent.astype(np.int32))

    @staticmethod
    def of(values: Any) -> Exact:
        """From floats of any width, integers, mpmath numbers, or arrays of them."""
        array = np.asarray(values)
        if array.dtype.kind in "Oiu":
            return Exact.of_parts(map(split, array.flat), array.shape)
        if array.dtype.kind != "f" and array.dtype.name not in FORMATS:
            raise TypeError(f"expected floats or real mpmath numbers, not {array.dtype}")
        with np.errstate(invalid="ignore"):
            if array.dtype.itemsize <= 8:
                head, exponent = np.frexp(widen(array))
                return Exact(head, np.zeros_like(head), exponent)
            fraction, exponent = np.frexp(array)
            head = np.trunc(fraction * 2.0**_WORD) * 2.0**-_WORD
            tail = np.where(np.isfinite(head), fraction - head, 0)
        return Exact(widen(head), widen(tail), np.clip(exponent, -_FAR, _FAR))

    def __getitem__(self, index: Any) -> Exact:
        return Exact(self.head[index], self.tail[index], self.exponent[index])

    def __setitem__(self, index: Any, other: Exact) -> None:
        self.head[index], self.tail[index] = other.head, other.tail
        self.exponent[index] = other.exponent

    def spacing_exponent(self, fmt: Format) -> np.ndarray:
        return fmt.spacing_exponent(np.where(self.head == 0, -_FAR, self.exponent))

    def overflows(self, fmt: Format) -> np.ndarray:
        return np.isinf(self.head) | (self.exponent > fmt.overflow_exponent)

    def _in_ulps(self, fmt: Format) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        spacing = self.spacing_exponent(fmt)
        shift = np.minimum(self.exponent - spacing, 1024)
        return np.ldexp(self.head, shift), np.ldexp(self.tail, shift), spacing

    @np.errstate(all="ignore")
    def past_midpoint(self, fmt: Format) -> np.ndarray:
        """How many ULPs each magnitude lies above the midpoint of the floats around it."""
        head, tail, _ = self._in_ulps(fmt)
        return (np.abs(head) - np.floor(np.abs(head)) - 0.5) + np.abs(tail)

    @np.errstate(all="ignore")
    def rounded(self, fmt: Format) -> np.ndarray:
        """Rounded once, to nearest even."""
        head, _, spacing = self._in_ulps(fmt)
        whole, excess = np.floor(np.abs(head)), self.past_midpoint(fmt)
        whole = whole + ((excess > 0) | ((excess == 0) & (whole % 2 == 1)))
        return fmt.cast(np.copysign(np.ldexp(whole, spacing), self.head))

    @np.errstate(all="ignore")
    def errors(self, actual: np.ndarray, fmt: Format) -> np.ndarray:
        """The error of each result in ULPs of `fmt`, as docs/accuracy.md defines it."""
        actual = widen(actual)
        head, tail, spacing = self._in_ulps(fmt)
        infinite = np.isinf(actual)
        past_largest = np.copysign(np.ldexp(1.0, fmt.overflow_exponent - spacing), actual)
        scaled = np.where(infinite, past_largest, np.ldexp(actual, -spacing))
        errors = np.abs((scaled - head) - tail)
        overflowed = infinite & self.overflows(fmt) & (np.sign(actual) == np.sign(self.head))
        agreed = overflowed | (np.isnan(actual) & np.isnan(self.head))
        return np.where(agreed, 0.0, np.where(np.isnan(errors), np.inf, errors))
