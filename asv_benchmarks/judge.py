"""Check a contestant's result against mpmath, at a sample of the timed elements."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import ml_dtypes
import numpy as np

from vecmath_accuracy.exact import Exact
from vecmath_accuracy.formats import format_of
from vecmath_accuracy.truth import oracle_for

from .case import Contestant, Verdict
from .data import Array
from .peers.job import CAST, Job

SAMPLES = 2048
# A peer may be as inaccurate as it likes in the tails, and still counts. Agreement is asked of
# ordinary arguments only, and of this share of the type's digits: enough to tell gelu from
# gelu_tanh in float32.
ORDINARY = (1e-4, 10.0)
DIGITS_SHARE = 0.7


@dataclass
class Judge:
    """Calls mpmath once for a job, however many contestants it then judges."""

    job: Job
    restore: Callable[[], None] | None = None

    def _sample(self, array: Array) -> Array:
        whole = np.broadcast_to(array, self.job.shape)
        return whole.flat[np.linspace(0, whole.size - 1, min(whole.size, SAMPLES), dtype=np.intp)]

    @cached_property
    def _arguments(self) -> list[Array]:
        return [self._sample(array).astype(np.float64) for array in self.job.inputs]

    @cached_property
    def _truth(self) -> Exact:
        if self.job.function == CAST:
            return Exact.of(self._arguments[0])
        return oracle_for(self.job.function).evaluate(*self._arguments)

    def __call__(self, contestant: Contestant) -> Verdict:
        job, number_format = self.job, format_of(self.job.dtype)
        if self.restore:
            self.restore()
        elif job.out is not None:
            # All share this buffer, and one that wrote nothing must not pass on another's result.
            job.out[...] = np.nan
        expected = self._truth.rounded(number_format).astype(np.float64)
        with contestant.context():
            result = contestant.read(contestant.call())
        if (result.shape, result.dtype) != (job.shape, job.dtype):
            return Verdict(agrees=False)

        actual = self._sample(result)
        magnitudes = np.abs(self._arguments)
        ordinary = ((magnitudes >= ORDINARY[0]) & (magnitudes <= ORDINARY[1])).all(axis=0)
        tolerance = float(ml_dtypes.finfo(job.dtype).eps) ** DIGITS_SHARE
        close = np.isclose(actual.astype(np.float64), expected, rtol=tolerance, atol=tolerance)
        errors = self._truth.errors(actual, number_format)
        return Verdict(bool(close[ordinary].all()), float(errors.max()))
