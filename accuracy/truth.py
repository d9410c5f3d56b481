"""A function's true values, by its name or by the user's own oracle."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .formats import format_of
from .oracle import Oracle
from .oracles import ORACLES

OracleLike = str | Oracle | Callable[..., Any]


def oracle_for(function: OracleLike) -> Oracle:
    if isinstance(function, Oracle):
        return function
    if callable(function):
        return Oracle(function)
    if function not in ORACLES:
        raise ValueError(f"no oracle for {function!r}; there are: {', '.join(ORACLES)}")
    return ORACLES[function]


def correctly_rounded(
    function: OracleLike, *inputs: ArrayLike, dtype: DTypeLike | None = None
) -> Any:
    """The true value at the inputs, rounded once to `dtype` (by default the first input's)."""
    exact = oracle_for(function).evaluate(*inputs)
    return exact.rounded(format_of(np.asarray(inputs[0]).dtype if dtype is None else dtype))[()]


def ulp_errors(function: OracleLike, *inputs: ArrayLike, actual: ArrayLike) -> Any:
    """The error of the results `actual` at the inputs, in ULPs of their type, by mpmath."""
    actual = np.asarray(actual)
    return oracle_for(function).evaluate(*inputs).errors(actual, format_of(actual.dtype))[()]


def true_parts(name: str, points: np.ndarray) -> np.ndarray:
    """Rows for `Exact.of_parts`, given a row of each argument: a worker process's whole job."""
    truth = oracle_for(name).evaluate(*points)
    return np.column_stack([truth.head, truth.tail, truth.exponent])
