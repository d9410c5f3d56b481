"""What an oracle declares, and how its mpmath function is evaluated to enough precision."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from mpmath import mp, mpf

from .exact import Exact, Parts, split
from .formats import widen

FIRST_PRECISION = 120
RETRY_PRECISION = 192
_GUARD_BITS = 48
_DOUBT = 2.0**-40  # of the gap between 54-bit numbers, which is 2**-94 of the value


@dataclass(frozen=True)
class Oracle:
    """The truth about one function. Only `function` is required."""

    function: Callable[..., Any]
    """Takes and returns mpmath numbers, at the current precision. Complex results mean NaN."""
    screen: Callable[..., np.ndarray] | None = None
    """An independent float64 version, for arrays of float32 values. A float32 sweep needs it."""
    limits: tuple[float, float] | None = None
    """The values at -inf and +inf, if `function` is not to be asked."""
    special: Callable[..., float | None] | None = None
    """Takes floats, and returns the result wherever a convention fixes it, otherwise None."""
    arity: int = 1
    hard_inputs: Callable[[], Sequence[float]] | None = None
    """Inputs worth aiming at that are neither thresholds nor powers of two."""

    # Runs on which the screen need not be called, as float32 cannot tell the difference.
    series: bool = False
    """A short Taylor series holds on each side of zero."""
    nan_below: float = -math.inf
    flat_below: float = -math.inf
    flat_above: float = math.inf
    identity_above: float = math.inf

    def evaluate(self, *inputs: Any) -> Exact:
        """The true values at arrays of inputs, which broadcast."""
        if len(inputs) != self.arity:
            raise TypeError(f"this function takes {self.arity} argument(s), not {len(inputs)}")
        arrays = np.broadcast_arrays(*map(widen, inputs))
        points = zip(*(array.ravel().tolist() for array in arrays), strict=True)
        with mp.workprec(FIRST_PRECISION):
            return Exact.of_parts(map(self._evaluate_point, points), arrays[0].shape)

    def _evaluate_point(self, point: tuple[float, ...]) -> Parts:
        fixed = self._fixed_value(point)
        if fixed is not None:
            return split(fixed)
        parts = split(self._call(point))
        if parts[0] == 0 and point == (0,):  # mpmath has one zero: take the sign of the limit
            beside = self._call((mp.ldexp(math.copysign(1, point[0]), -1100),))
            return split(-0.0 if beside < 0 else 0.0)
        if _DOUBT < parts[1] * 2.0**54 % 1 < 1 - _DOUBT or not math.isfinite(parts[0]):
            return parts
        # Too near a float or a midpoint to tell the side. A tiny x hides a term as small as x**2.
        smallness = max(0, *(-math.frexp(argument)[1] for argument in point))
        precision = RETRY_PRECISION + 2 * smallness
        with mp.workprec(precision + _GUARD_BITS):
            value = self._call(point)
        return split(mpf(value, prec=precision))  # dropping the guard restores exact results

    def _fixed_value(self, point: tuple[float, ...]) -> float | None:
        if self.special and (value := self.special(*point)) is not None:
            return value
        if any(map(math.isnan, point)):
            return math.nan
        if self.limits and math.isinf(point[0]):
            return self.limits[point[0] > 0]
        return None

    def _call(self, point: tuple[Any, ...]) -> Any:
        value = self.function(*map(mpf, point))
        if isinstance(value, mp.mpc):
            return mp.nan if value.imag else value.real
        if isinstance(value, float) and value and math.isfinite(value):
            raise TypeError("an oracle must compute with mpmath, but this one returned a float")
        return value
