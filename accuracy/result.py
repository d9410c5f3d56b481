"""What an audit finds."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .formats import FORMATS

HISTOGRAM_EDGES = (*(tenths / 10 for tenths in range(11)), 2.0, 4.0, 16.0, 256.0)
"""Where each bin starts, in ULPs. The last has no end."""

Interval = tuple[float, float]


def plain(number: float) -> float | str:
    """JSON has no infinity or NaN."""
    return number if math.isfinite(number) else str(number)


@dataclass(frozen=True)
class Case:
    """One call, with the correctly rounded result and the error that mpmath gives."""

    dtype: str
    inputs: tuple[float, ...]
    got: float
    want: float
    error: float

    def show(self, value: float) -> str:
        typed = FORMATS[self.dtype].cast(value)[()]
        if value == 0 or not math.isfinite(value):
            return str(value)
        digits, exponent = value.hex().split("p")
        return f"{typed!s} ({digits.rstrip('0').rstrip('.')}p{exponent})"

    def __str__(self) -> str:
        inputs = ", ".join(map(self.show, self.inputs))
        return f"at {inputs}: got {self.show(self.got)}, want {self.show(self.want)}"

    def to_json(self) -> dict[str, Any]:
        return {
            "inputs": [plain(value) for value in self.inputs],
            "got": plain(self.got),
            "want": plain(self.want),
            "ulp": plain(self.error),
        }


@dataclass(frozen=True)
class Result:
    """One implementation of one function in one type."""

    function: str
    implementation: str
    dtype: str
    returned_dtype: str
    method: str
    """`exhaustive`, `sampled` or `searched`."""
    interval: Interval | None
    inputs: int
    checked_by_mpmath: int
    bound: float
    worst: Case
    mean_ulp: float
    max_absolute_error: float
    correctly_rounded: float
    """The share of results, from 0 to 1."""
    properties: dict[str, Case | None]
    """For each property checked, a case that breaks it, or None if it holds."""
    histogram: tuple[int, ...]
    profile: tuple[np.ndarray, np.ndarray] = field(repr=False, compare=False)
    """Inputs across the range, each with the largest error near it."""

    @property
    def max_ulp(self) -> float:
        return self.worst.error

    @property
    def failures(self) -> list[str]:
        found = []
        if self.returned_dtype != self.dtype:
            found.append(f"type: returned {self.returned_dtype} for {self.dtype}")
        if not self.max_ulp < self.bound:
            found.append(f"bound: {self.max_ulp:.6g} ULP is not below {self.bound:g}, {self.worst}")
        return found + [f"{name}: {case}" for name, case in self.properties.items() if case]

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_json(self) -> dict[str, Any]:
        return {
            "function": self.function,
            "implementation": self.implementation,
            "dtype": self.dtype,
            "returned_dtype": self.returned_dtype,
            "method": self.method,
            "range": self.interval and [plain(end) for end in self.interval],
            "inputs": self.inputs,
            "checked_by_mpmath": self.checked_by_mpmath,
            "bound": plain(self.bound),
            "passed": self.passed,
            "max_ulp": plain(self.max_ulp),
            "mean_ulp": plain(self.mean_ulp),
            "max_absolute_error": plain(self.max_absolute_error),
            "correctly_rounded": self.correctly_rounded,
            "worst": self.worst.to_json(),
            "properties": {
                name: {"holds": case is None} | ({"case": case.to_json()} if case else {})
                for name, case in self.properties.items()
            },
        }
