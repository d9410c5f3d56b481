"""The declaration of a recipe: a function from a float type to the numbers of one table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from mpmath import mp

_PRECISION = 256

Numbers = Callable[[np.dtype], Sequence[Any]]


class Recipe(NamedTuple):
    name: str
    dtype: np.dtype
    numbers: Numbers

    def run(self) -> np.ndarray:
        with mp.workprec(_PRECISION):
            return np.array(self.numbers(self.dtype), np.float64).astype(self.dtype)


RECIPES: list[Recipe] = []


def recipe(*dtypes: np.dtype) -> Callable[[Numbers], Numbers]:
    """Declare the table that has the function's name, for each of these types."""

    def declare(numbers: Numbers) -> Numbers:
        RECIPES.extend(Recipe(numbers.__name__, dtype, numbers) for dtype in dtypes)
        return numbers

    return declare
