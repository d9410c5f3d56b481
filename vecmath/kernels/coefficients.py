"""The numbers that the fitter wrote into tables/, and the tables that kernels build from them."""

from __future__ import annotations

import functools
import itertools
import math
from pathlib import Path

import numpy as np

from ..simd import Table, Vector, fma, lesser, mantissa_bits, polynomial, rounding_shift

TABLES = Path(__file__).with_name("tables")


def table_path(name: str, dtype: np.dtype) -> Path:
    return TABLES / f"{name}_{dtype}.npy"


@functools.cache
def fitted(name: str, dtype: np.dtype) -> np.ndarray:
    return np.load(table_path(name, dtype))


@functools.cache
def fitted_table(name: str, dtype: np.dtype, first: int = 0, count: int = 0) -> Table:
    """With a `count` of rows, the fitted ones start at row `first` and wrap round."""
    rows = fitted(name, dtype)
    return Table(np.roll(np.pad(rows, [(0, max(count - len(rows), 0)), (0, 0)]), first, axis=0))


class Grid:
    """A table with a row for each of the first multiples of `step`. The fitter fills it."""

    def __init__(self, name: str, step: float, count: int) -> None:
        """`step` must have so few bits that its multiples are exact."""
        self.name, self.step, self.count = name, step, count

    def centres(self) -> list[float]:
        return [k * self.step for k in range(self.count)]

    def nearest(self, x: Vector) -> tuple[Vector, list[Vector]]:
        """The exact offset of x from the nearest centre, and that centre's row."""
        shifted = fma(x, 1 / self.step, rounding_shift(x))
        offset = fma(shifted - rounding_shift(x), -self.step, x)
        return offset, fitted_table(self.name, x.dtype).row(shifted.bits)


class Pieces:
    """A table with a row for each of 16 pieces of x ≥ 0, which grow wider away from zero.

    x + offset is cut into `per_binade` equal pieces between powers of two, so that its top bits
    number the piece. The offset must be an edge. A row starts with a centre of the fitter's choice.
    """

    COUNT = 16

    def __init__(self, name: str, offset: float, per_binade: int) -> None:
        self.name, self.offset, self.per_binade = name, offset, per_binade

    def intervals(self, limit: float) -> list[tuple[float, float]]:
        """The pieces up to `limit`, in the order of their rows."""
        edges = [self.offset]
        while edges[-1] <= self.offset + limit:
            edges.append(edges[-1] + 2.0 ** math.floor(math.log2(edges[-1])) / self.per_binade)
        ends = [min(edge - self.offset, limit) for edge in edges]
        if len(ends) > self.COUNT + 1:
            raise ValueError(f"{self.name} would need {len(ends) - 1} pieces")
        return list(itertools.pairwise(ends))

    def containing(self, x: Vector) -> tuple[Vector, list[Vector]]:
        """The offset of x from its piece's centre, and the rest of that piece's row."""
        dropped = mantissa_bits(x) - (self.per_binade.bit_length() - 1)
        first = x.like(self.offset).detail >> dropped
        table = fitted_table(self.name, x.dtype, first % self.COUNT, self.COUNT)
        centre, *rest = table.row((x + self.offset).bits >> dropped)
        return x - centre, rest

    def odd_function(self, x: Vector) -> Vector:
        """f(x) for an f that is close to x near zero, and less further on.

        A row holds f(centre) and the mean slope from there. Near zero its centre is 0 and its
        value is huge, so that x itself is what the rest is added to.
        """
        r, (value, *slope) = self.containing(x)
        return fma(r, polynomial(r, slope), lesser(value, x))
