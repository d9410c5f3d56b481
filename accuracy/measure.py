"""The ULP measure: the size of a last place, and how many of them lie between two values."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .exact import Exact
from .formats import format_of, widen


def ulp(x: ArrayLike) -> Any:
    """The size of the last place of `x`, in its own type, as Java's `Math.ulp` has it.

    NaN gives NaN, an infinity gives inf, and zero gives the smallest subnormal.
    """
    fmt = format_of(np.asarray(x).dtype)
    wide = widen(x)
    spacing = np.ldexp(1.0, Exact.of(wide).spacing_exponent(fmt))
    return fmt.cast(np.where(np.isfinite(wide), spacing, np.abs(wide)))[()]


def diff_ulps(actual: ArrayLike, expected: Any) -> Any:
    """|actual - expected| in ULPs of `actual`'s type, in the binade of `expected`, as float64.

    `expected` is not rounded first: it may be of a wider type, or mpmath numbers. A NaN on one
    side only is an infinite error. The two arguments broadcast.
    """
    actual = np.asarray(actual)
    return Exact.of(expected).errors(actual, format_of(actual.dtype))[()]


def assert_max_ulp(actual: ArrayLike, expected: Any, max_ulps: float) -> None:
    """Raise AssertionError, naming the worst element, if any error exceeds `max_ulps`."""
    if not max_ulps >= 0:
        raise ValueError(f"max_ulps must be zero or more, not {max_ulps}")
    actual, expected = np.asarray(actual), np.asarray(expected)
    errors = np.asarray(diff_ulps(actual, expected))
    if errors.shape != actual.shape:  # or an empty result would pass against anything
        raise AssertionError(f"got shape {actual.shape}, expected shape {expected.shape}")
    failures = np.count_nonzero(errors > max_ulps)
    if failures:
        worst = tuple(int(axis) for axis in np.unravel_index(errors.argmax(), errors.shape))
        place = f" at index {list(worst)}" if worst else ""
        raise AssertionError(
            f"{failures} of {errors.size} {actual.dtype.name} values are off by more than "
            f"{max_ulps} ULP; the worst is {errors[worst]:.6g} ULP{place}: "
            f"got {describe(actual[worst])}, "
            f"expected {describe(np.broadcast_to(expected, errors.shape)[worst])}"
        )


def describe(number: Any) -> str:
    """A number in decimal and in hexadecimal, with the bits that a float64 would lose."""
    exact = Exact.of(number)
    head, tail, exponent = float(exact.head), float(exact.tail), int(exact.exponent)
    if head == 0 or not np.isfinite(head):
        return f"{head} ({head.hex().replace('.0p', 'p')})"
    significand = int(abs(head) * 2.0**109) + int(abs(tail) * 2.0**109)
    digits = f"1.{significand - (1 << 108):027x}".rstrip("0").rstrip(".")
    return f"{number!s} ({'-' * (head < 0)}0x{digits}p{exponent - 1:+d})"
