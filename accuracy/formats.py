"""The four floating-point formats, and their values counted in order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, DTypeLike


@dataclass(frozen=True)
class Format:
    name: str
    width: int  # bits of storage
    precision: int  # bits of significand, the hidden one included
    overflow_exponent: int  # 2**overflow_exponent is the first power of two that does not fit

    @cached_property
    def dtype(self) -> np.dtype:
        if self.name == "bfloat16":
            import ml_dtypes  # slow to import, so only its users pay

            return np.dtype(ml_dtypes.bfloat16)
        return np.dtype(self.name)

    @cached_property
    def unsigned(self) -> np.dtype:
        return np.dtype(f"uint{self.width}")

    @property
    def subnormal_exponent(self) -> int:
        """The smallest subnormal is 2**subnormal_exponent."""
        return 3 - self.overflow_exponent - self.precision

    @property
    def sign_bit(self) -> int:
        return 1 << (self.width - 1)

    @property
    def infinity_bits(self) -> int:
        return self.sign_bit - (1 << (self.precision - 1))

    def spacing_exponent(self, exponent: np.ndarray) -> np.ndarray:
        """log2 of the ULP of numbers whose `frexp` exponent is given."""
        lowest = self.subnormal_exponent + self.precision
        return np.clip(exponent, lowest, self.overflow_exponent) - self.precision

    def cast(self, values: ArrayLike) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.asarray(values).astype(self.dtype, copy=False)

    def rank(self, values: ArrayLike) -> np.ndarray:
        """Each value's place in order: +0 is 0, -0 is -1, and neighbours differ by 1."""
        bits = self.cast(values).view(f"int{self.width}").astype(np.int64)
        return np.where(bits < 0, bits ^ (self.sign_bit - 1), bits)

    def unrank(self, ranks: ArrayLike) -> np.ndarray:
        ranks = np.asarray(ranks, np.int64)
        bits = np.where(ranks < 0, ranks ^ (self.sign_bit - 1), ranks)
        return bits.astype(f"int{self.width}").view(self.dtype)

    def step(self, values: np.ndarray, steps: ArrayLike) -> np.ndarray:
        """Values moved by so many floats, stopping at the infinities."""
        ranks = self.rank(values) + np.asarray(steps)
        return self.unrank(np.clip(ranks, -1 - self.infinity_bits, self.infinity_bits))


FLOAT16 = Format("float16", 16, 11, 16)
BFLOAT16 = Format("bfloat16", 16, 8, 128)
FLOAT32 = Format("float32", 32, 24, 128)
FLOAT64 = Format("float64", 64, 53, 1024)
FORMATS = {each.name: each for each in (FLOAT16, BFLOAT16, FLOAT32, FLOAT64)}


def format_of(dtype: DTypeLike) -> Format:
    name = dtype if isinstance(dtype, str) and dtype in FORMATS else np.dtype(dtype).name
    if name not in FORMATS:
        raise TypeError(f"ULPs are measured in {', '.join(FORMATS)}, not in {name}")
    return FORMATS[name]


def widen(values: ArrayLike) -> np.ndarray:
    """The same values as float64, with no warning for a signalling NaN."""
    return FLOAT64.cast(values)
