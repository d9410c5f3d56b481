"""One audit in progress: it calls the implementation, asks the oracle and keeps the score."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from . import properties
from .contract import Contract
from .exact import Exact
from .formats import Format, widen
from .implementation import Implementation
from .loops import sum_and_histogram
from .oracle import Oracle
from .result import HISTOGRAM_EDGES, Case, Interval, Result
from .screening import TOLERANCE, check_screen, screen_of

Inputs = tuple[np.ndarray, ...]

WORST_CONFIRMED = 256
_SPOT_CHECKS = 256
_DOUBTS_CONFIRMED = 2048  # of each kind
_NOISE = 2.0**-45  # ULPs: all that holding a true value to 106 bits can add to an error
_SUBNORMAL = 5e-324
_PROFILE_STEPS = 128  # to each binade's significands in [0.5, 1), so 64 points a binade


@dataclass
class Totals:
    count: int = 0
    correctly_rounded: int = 0
    error_sum: float = 0.0
    max_absolute_error: float = 0.0
    histogram: np.ndarray = field(default_factory=lambda: np.zeros(len(HISTOGRAM_EDGES), int))

    @staticmethod
    def of(errors: np.ndarray, correctly_rounded: int, max_absolute_error: float) -> Totals:
        error_sum, histogram = sum_and_histogram(errors)
        return Totals(errors.size, correctly_rounded, error_sum, max_absolute_error, histogram)

    def add(self, other: Totals) -> None:
        self.count += other.count
        self.correctly_rounded += other.correctly_rounded
        self.error_sum += other.error_sum
        self.max_absolute_error = max(self.max_absolute_error, other.max_absolute_error)
        self.histogram += other.histogram


class Trial:
    def __init__(
        self,
        function: str,
        oracle: Oracle,
        implementation: Implementation,
        fmt: Format,
        contract: Contract,
        interval: Interval | None = None,
        evaluate: Callable[..., Exact] | None = None,
    ) -> None:
        self.function, self.oracle, self.implementation = function, oracle, implementation
        self.fmt, self.contract, self.interval = fmt, contract, interval
        self.evaluate = evaluate or oracle.evaluate
        self.totals = Totals()
        self._returned_dtype = fmt.name
        self._checked_by_mpmath = 0
        self._worst: list[Case] = []
        self._broken: dict[str, Case] = {}
        self._profile: list[tuple[np.ndarray, np.ndarray]] = []

    @property
    def label(self) -> str:
        return f"{self.function} {self.fmt.name}"

    @property
    def can_screen(self) -> bool:
        return self.oracle.screen is not None and self.fmt.width <= 32

    def call(self, *inputs: np.ndarray) -> np.ndarray:
        """The implementation's results. Another type is noted, and judged after rounding."""
        outputs = self.implementation(*inputs)
        if _SUBNORMAL * 2 == 0:
            raise ValueError(
                "some library has set flush-to-zero in this process, which would hide "
                "subnormals from the measure itself; turn it off to run an audit"
            )
        if outputs.dtype != self.fmt.dtype:
            self._returned_dtype = outputs.dtype.name
            return self.fmt.cast(outputs)
        return outputs

    def contains(self, x: np.ndarray) -> np.ndarray:
        if self.interval is None:
            return np.ones(x.shape, bool)
        return (widen(x) >= self.interval[0]) & (widen(x) <= self.interval[1])

    @np.errstate(all="ignore")
    def judge(self, inputs: Inputs, screened: bool) -> np.ndarray:
        """Score a batch, in the order that `sampling.arrange` gives, and return its errors."""
        outputs = self.call(*inputs)
        if screened:
            truth = self._screened_truth(inputs, outputs)
        else:
            truth = self.evaluate(*inputs)
            self.confirm(inputs, outputs, truth)
        errors = truth.errors(outputs, self.fmt)
        got, want = widen(outputs), widen(truth.rounded(self.fmt))
        measurable = np.isfinite(got) & np.isfinite(errors) & ~truth.overflows(self.fmt)
        absolute = np.ldexp(errors, truth.spacing_exponent(self.fmt))
        largest = float(absolute.max(where=measurable & (errors > _NOISE), initial=0))
        rounded = np.count_nonzero((got == want) | (np.isnan(got) & np.isnan(want)))
        self.totals.add(Totals.of(errors, int(rounded), largest))
        self.add_profile(inputs[0], errors)

        mirrored = None
        if self.contract.odd or self.contract.even:
            x = inputs[0]
            mirrored = widen(self.call(-x, *inputs[1:]))
            mirrored = np.where(self.contains(-x), mirrored, -got if self.contract.odd else got)
            mirrored = mirrored[::-1].copy()
        for name, at in properties.broken_shape(self.contract, got, mirrored).items():
            self.note_broken(name, tuple(array[at] for array in inputs), outputs[at])
        return errors

    def _screened_truth(self, inputs: Inputs, outputs: np.ndarray) -> Exact:
        """The screen's values, replaced by mpmath's wherever they could decide anything."""
        screened = screen_of(self.oracle)(*inputs)
        truth = Exact.of(screened)
        errors = truth.errors(outputs, self.fmt)
        doubts = [
            properties.is_special(inputs),
            properties.wrong_special_values(inputs, outputs, truth, self.fmt),
            np.abs(truth.past_midpoint(self.fmt)) < TOLERANCE,
            (np.abs(truth.head) == 0.5) & (errors > 0),  # the truth may be in the binade below
        ]
        if self.contract.correctly_rounded:
            doubts.append(properties.differ(outputs, truth.rounded(self.fmt)))
        chosen = np.unique(
            np.concatenate(
                [
                    np.argsort(errors)[-WORST_CONFIRMED:],
                    spread(np.arange(errors.size), _SPOT_CHECKS),
                    *(spread(np.flatnonzero(doubt), _DOUBTS_CONFIRMED) for doubt in doubts),
                ]
            )
        )
        points = tuple(array[chosen] for array in inputs)
        truth[chosen] = confirmed = self.evaluate(*points)
        check_screen(points, screened[chosen], confirmed)
        self.confirm(points, outputs[chosen], confirmed)
        return truth

    @np.errstate(all="ignore")
    def confirm(self, inputs: Inputs, outputs: np.ndarray, truth: Exact) -> None:
        """Take the worst case and the special values from mpmath's verdict, never a screen's."""
        self._checked_by_mpmath += outputs.size

        def case(at: np.intp) -> Case:
            return self._case(tuple(array[at] for array in inputs), outputs[at])

        self._worst.append(case(truth.errors(outputs, self.fmt).argmax()))
        marks = {
            properties.SPECIAL_VALUES: properties.wrong_special_values(
                inputs, outputs, truth, self.fmt
            ),
            properties.CORRECT_ROUNDING: properties.differ(outputs, truth.rounded(self.fmt)),
        }
        for name, mark in marks.items():
            if mark.any():
                self._broken.setdefault(name, case(mark.argmax()))

    def note_broken(self, name: str, point: tuple[float, ...], output: float) -> None:
        if name not in self._broken:
            self._broken[name] = self._case(point, output)

    def _case(self, point: tuple[float, ...], output: float) -> Case:
        truth = self.oracle.evaluate(*point)
        error = float(truth.errors(np.asarray(output), self.fmt))
        want = float(truth.rounded(self.fmt))
        return Case(self.fmt.name, tuple(map(float, point)), float(output), want, error)

    def add_profile(self, x: np.ndarray, errors: np.ndarray) -> None:
        """Keep the largest error of each short stretch of the ascending inputs."""
        finite = np.isfinite(x := widen(x))
        if finite.any():
            x, errors = x[finite], errors[finite]
            fraction, exponent = np.frexp(x)
            stretch = np.ldexp(np.trunc(fraction * _PROFILE_STEPS) / _PROFILE_STEPS, exponent)
            starts = np.flatnonzero(np.r_[True, stretch[1:] != stretch[:-1]])
            self._profile.append((x[starts], np.maximum.reduceat(errors, starts)))

    def result(self, method: str) -> Result:
        totals = self.totals
        x, errors = np.concatenate([np.empty((2, 0)), *self._profile], axis=1)
        return Result(
            function=self.function,
            implementation=self.implementation.label,
            dtype=self.fmt.name,
            returned_dtype=self._returned_dtype,
            method=method,
            interval=self.interval,
            inputs=totals.count,
            checked_by_mpmath=self._checked_by_mpmath,
            bound=self.contract.max_ulp,
            worst=max(self._worst, key=lambda case: case.error),
            mean_ulp=totals.error_sum / totals.count,
            max_absolute_error=totals.max_absolute_error,
            correctly_rounded=totals.correctly_rounded / totals.count,
            properties={
                name: self._broken.get(name) for name in properties.promised(self.contract)
            },
            histogram=tuple(totals.histogram.tolist()),
            profile=(x, errors),
        )


def spread(values: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the values, evenly spaced."""
    if len(values) <= most:
        return values
    return values[np.linspace(0, len(values) - 1, most).astype(int)]
