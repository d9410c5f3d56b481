"""The float64 screen that stands in for mpmath on narrow types, and mpmath's check of it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from mpmath import mp

from .exact import Exact
from .formats import FLOAT32, FLOAT64, widen
from .loops import taylor_series
from .oracle import RETRY_PRECISION, Oracle

TOLERANCE = 2.0**-16
"""How far a screen may be from mpmath, in float32 ULPs."""

_SERIES_RADIUS = 2.0**-12  # what five terms leave out is below 2**-48 of the value

Fill = Callable[[np.ndarray, np.ndarray], Any]


class ScreenError(RuntimeError):
    """The screen disagrees with mpmath, so nothing that it passed can be trusted."""


class Screen:
    """An oracle's screen, with its declared shortcuts. Calls use no mpmath, so threads may."""

    def __init__(self, oracle: Oracle) -> None:
        if oracle.screen is None:
            raise ValueError("a float32 sweep needs an Oracle with a float64 `screen`")
        self._direct = oracle.screen
        pieces = [] if oracle.arity > 1 else _shortcuts(oracle)
        self._fills = [fill for _, _, fill in pieces]
        self._firsts = FLOAT32.cast([first for first, _, _ in pieces])
        self._lasts = FLOAT32.cast([last for _, last, _ in pieces])

    @np.errstate(all="ignore")
    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        """A single argument must be in ascending order, -0 before +0, with any NaNs last."""
        if len(inputs) > 1:
            return self._direct(*map(widen, inputs))
        out = np.empty(inputs[0].size)
        self.fill(FLOAT32.cast(inputs[0]), out)
        return out

    def fill(self, x: np.ndarray, out: np.ndarray) -> None:
        starts = x.searchsorted(self._firsts, "left").tolist()
        stops = x.searchsorted(self._lasts, "right").tolist()
        done = 0
        for start, stop, fill in zip(starts, stops, self._fills, strict=True):
            if done < start:
                out[done:start] = self._direct(x[done:start].astype(np.float64))
            if start < stop:
                fill(x[start:stop], out[start:stop])
            done = max(done, stop)


@cache
def screen_of(oracle: Oracle) -> Screen:
    return Screen(oracle)


def check_screen(inputs: tuple[np.ndarray, ...], screened: np.ndarray, truth: Exact) -> None:
    gaps = truth.errors(screened, FLOAT32)
    gaps[truth.overflows(FLOAT32) & (screened * np.sign(truth.head) >= 2.0**128)] = 0
    if gaps.max() > TOLERANCE:
        at = gaps.argmax()
        raise ScreenError(
            f"the float64 screen is {gaps[at]:.3g} float32 ULP from mpmath at "
            f"{[float(array[at]) for array in inputs]}: it gives {screened[at]}, "
            f"and mpmath gives {truth.rounded(FLOAT64)[at]}"
        )


def _shortcuts(oracle: Oracle) -> list[tuple[float, float, Fill]]:
    """(first input, last input, how to fill) for each run that needs no screen, in order."""

    def truth(x: float) -> float:
        return float(oracle.evaluate(x).rounded(FLOAT64))

    def flat(first: float, last: float, value: float) -> tuple[float, float, Fill]:
        return first, last, lambda _, out: out.fill(value)

    def series(first: float, last: float) -> tuple[float, float, Fill]:
        with mp.workprec(RETRY_PRECISION):
            one_sided = mp.taylor(oracle.function, 0, 4, direction=1 if last > 0 else -1)
        terms = tuple(map(float, one_sided))
        return first, last, lambda x, out: taylor_series(x, terms, out)

    def beside(x: float, steps: int) -> float:
        return float(FLOAT32.step(np.asarray(x), steps))

    inf, largest, least = np.inf, beside(np.inf, -1), beside(0.0, 1)
    below, above = truth(-0.0), truth(0.0)
    pieces = [flat(-inf, -inf, truth(-inf))]
    if oracle.nan_below > -inf:
        pieces.append(flat(-largest, min(beside(oracle.nan_below, -1), -least), np.nan))
    # A tail takes its first value, not its limit, which may lie in the next binade.
    if oracle.flat_below > -inf:
        pieces.append(flat(-largest, oracle.flat_below, truth(oracle.flat_below)))
    if oracle.series:
        pieces.append(series(-_SERIES_RADIUS, -least))
    pieces.append((0, 0, lambda x, out: np.copyto(out, np.where(np.signbit(x), below, above))))
    if oracle.series:
        pieces.append(series(least, _SERIES_RADIUS))
    if oracle.flat_above < inf:
        pieces.append(flat(oracle.flat_above, largest, truth(oracle.flat_above)))
    if oracle.identity_above < inf:
        pieces.append((oracle.identity_above, largest, lambda x, out: np.copyto(out, x)))
    return [*pieces, flat(inf, inf, truth(inf)), flat(np.nan, np.nan, np.nan)]
