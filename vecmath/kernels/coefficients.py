"""The numbers that the fitter wrote into tables/, and the tables that kernels build from them."""

from __future__ import annotations

import functools
from pathlib import Path

import numpy as np

from ..simd import Table, Vector, nearest_multiple

TABLES = Path(__file__).with_name("tables")


def table_path(name: str, dtype: np.dtype) -> Path:
    return TABLES / f"{name}_{dtype}.npy"


@functools.cache
def fitted(name: str, dtype: np.dtype) -> np.ndarray:
    return np.load(table_path(name, dtype))


@functools.cache
def fitted_table(name: str, dtype: np.dtype) -> Table:
    return Table(fitted(name, dtype))


class Grid:
    """A table with a row for each multiple of `step` from `low` to `high`. The fitter fills it."""

    def __init__(self, name: str, low: float, high: float, step: float) -> None:
        self.name, self.low, self.high, self.step = name, low, high, step
        self._first = round(low / step)

    def centres(self) -> list[float]:
        return [k * self.step for k in range(self._first, round(self.high / self.step) + 1)]

    def nearest(self, x: Vector) -> tuple[Vector, list[Vector]]:
        """The exact offset of x from the nearest centre, and that centre's row."""
        centre, index = nearest_multiple(x, self.step, origin=self._first)
        return x - centre, fitted_table(self.name, x.dtype).row(index)

    def below(self, x: Vector) -> tuple[Vector, list[Vector]]:
        """The same for the centre at or below x."""
        centre, index = nearest_multiple(x - self.step / 2, self.step, origin=self._first)
        return x - centre, fitted_table(self.name, x.dtype).row(index)
