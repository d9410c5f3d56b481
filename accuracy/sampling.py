"""Seeded random inputs. Digests rest on them, so they use only what IEEE 754 and PCG64 fix."""

from __future__ import annotations

import numpy as np

from .formats import Format, widen
from .result import Interval


class Dice:
    """NumPy promises the raw stream of a bit generator, but not its distributions."""

    def __init__(self, seed: int) -> None:
        self._source = np.random.PCG64(seed)

    def integers(self, first: int, last: int, count: int) -> np.ndarray:
        offsets = self._source.random_raw(count) % np.uint64(last - first + 1)
        return (offsets + np.uint64(first % 2**64)).view(np.int64)

    def fractions(self, count: int) -> np.ndarray:
        """Uniform in [-1, 1], with random low bits even when small."""
        return self._source.random_raw(count).view(np.int64) * 2.0**-63

    def scaled(self, lowest_exponent: int, highest_exponent: int, count: int) -> np.ndarray:
        exponents = self.integers(lowest_exponent, highest_exponent, count).astype(np.int32)
        return np.ldexp(self.fractions(count), exponents)

    def among(self, *choices: np.ndarray) -> np.ndarray:
        return np.choose(self.integers(0, len(choices) - 1, choices[0].size), choices)


def rank_range(fmt: Format, interval: Interval | None) -> tuple[int, int]:
    """The ranks of the first and last values in the interval. A zero at an end brings both."""
    low, high = interval or (-np.inf, np.inf)
    if not low <= high:
        raise ValueError(f"a range needs LO <= HI, not {low} and {high}")
    first, last = fmt.rank([low, high]).tolist()
    first += float(fmt.unrank(first)) < low
    last -= float(fmt.unrank(last)) > high
    if float(fmt.unrank(first)) == 0:
        first = -1 if low <= 0 else 1
    if float(fmt.unrank(last)) == 0:
        last = 0 if high >= 0 else -2
    if first > last:
        raise ValueError(f"no {fmt.name} value lies between {low} and {high}")
    return first, last


@np.errstate(all="ignore")
def random_inputs(
    fmt: Format, arity: int, count: int, dice: Dice, interval: Interval | None = None
) -> tuple[np.ndarray, ...]:
    """A quarter from all floats alike, and the rest from the sizes at which functions bend."""
    first, last = rank_range(fmt, interval)
    anywhere = widen(fmt.unrank(dice.integers(first, last, count)))
    x = dice.among(
        anywhere, dice.scaled(-14, 10, count), dice.scaled(0, 7, count), dice.scaled(0, 4, count)
    )
    others: tuple[np.ndarray, ...] = ()
    if arity == 2:
        x, exponents = _powers(fmt, x, dice)
        others = (fmt.cast(exponents),)
    low, high = widen(fmt.unrank([first, last]))
    evenly = low / 2 + high / 2 + (high / 2 - low / 2) * dice.fractions(count)
    for fallback in (evenly, anywhere):
        x = np.where((x >= low) & (x <= high), x, fallback)
    return (fmt.cast(x), *others)


def _powers(fmt: Format, x: np.ndarray, dice: Dice) -> tuple[np.ndarray, np.ndarray]:
    """Bases and exponents, most of which give a result that is neither 0, inf nor NaN."""
    count = x.size
    base = widen(fmt.cast(dice.among(x, x, 1 + dice.scaled(2 - fmt.precision, -1, count))))
    fraction, exponent = np.frexp(np.abs(base))
    rough_log2 = exponent - 2 + 2 * fraction
    aimed = dice.fractions(count) * (-1.25 * fmt.subnormal_exponent) / rough_log2
    power = dice.among(aimed, aimed, np.rint(aimed), dice.scaled(-8, 5, count), x[::-1])
    keep_sign = (power == np.rint(power)) | (dice.integers(0, 31, count) == 0)
    return np.where(keep_sign, base, np.abs(base)), power


def special_inputs(fmt: Format, arity: int) -> tuple[np.ndarray, ...]:
    """Zeros, infinities, NaN, the ends of the format and small numbers, in every combination."""
    least_normal = 1 << (fmt.precision - 1)
    ends = fmt.unrank([0, 1, least_normal - 1, least_normal, fmt.infinity_bits - 1])
    last_odd = 2.0**fmt.precision - 1
    sizes = np.concatenate([ends, fmt.cast([0.5, 1, 1.5, 2, 3, last_odd, np.inf, np.nan])])
    values = np.concatenate([sizes, -sizes])
    return tuple(axis.ravel() for axis in np.meshgrid(*[values] * arity))


def powers_of_two(fmt: Format) -> np.ndarray:
    powers = np.ldexp(1.0, np.arange(fmt.subnormal_exponent, fmt.overflow_exponent, dtype="i4"))
    return fmt.cast(np.concatenate([powers, -powers]))


def every_value(fmt: Format) -> np.ndarray:
    return np.arange(1 << fmt.width, dtype=fmt.unsigned).view(fmt.dtype)


def arrange(fmt: Format, *batches: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
    """The batches joined, without repeats, ascending in the first argument, with NaNs last."""
    ranks = [fmt.rank(np.concatenate(argument)) for argument in zip(*batches, strict=True)]
    order = np.lexsort(ranks[::-1]) if len(ranks) > 1 else ranks[0].argsort()
    ranks = [argument[order] for argument in ranks]
    fresh = np.r_[True, np.any([argument[1:] != argument[:-1] for argument in ranks], axis=0)]
    negative_nans = np.count_nonzero(ranks[0][fresh] < -1 - fmt.infinity_bits)
    return tuple(fmt.unrank(np.roll(argument[fresh], -negative_nans)) for argument in ranks)
