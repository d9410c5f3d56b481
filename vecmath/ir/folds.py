"""What a reduction accumulates, and in which type."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..simd import Vector, constant, fma, is_nan, select

Words = Sequence[Vector]


class Fold(NamedTuple):
    """An accumulator of one or more words."""

    start: Callable[[np.dtype], Words]
    """Given the type of the terms."""
    step: Callable[..., Words]
    """Given the accumulator and the terms."""
    merge: Callable[[Words, Words], Words]
    """It must give the same bits whichever accumulator comes first."""
    finish: Callable[[Words], Vector] = lambda words: words[0]

    def result_type(self, terms: Sequence[Vector]) -> np.dtype:
        return self.finish(self.start(terms[0].dtype)).dtype


def simple_fold(identity: float, combine: Callable[[Vector, Vector], Vector]) -> Fold:
    return Fold(
        lambda dtype: [constant(identity, dtype)],
        lambda total, term: [combine(total[0], term)],
        lambda a, b: [combine(a[0], b[0])],
    )


def maximum(a: Vector, b: Vector) -> Vector:
    """NaN if either is. Of equal values, a."""
    return select(is_nan(b) | (b > a), b, a)


def minimum(a: Vector, b: Vector) -> Vector:
    return select(is_nan(b) | (b < a), b, a)


SUM = simple_fold(0.0, lambda a, b: a + b)
FUSED_DOT = SUM._replace(step=lambda total, a, b: [fma(a, b, total[0])])
FIRST_MAXIMUM = simple_fold(-np.inf, maximum)
FIRST_MINIMUM = simple_fold(np.inf, minimum)
"""These two keep the first of +0 and -0, so they are for reductions without partials."""
