"""The accumulators of graphs. Sums and products are kept wider than their terms."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..ir.folds import Fold, Words, simple_fold
from ..simd import (
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    Vector,
    constant,
    fma,
    greater,
    is_nan,
    lesser,
    select,
)
from ..simd.double_word import exact_sum
from ..simd.value import BOOL


def _widening(identity: int, dtype: np.dtype, combine: Callable[[Vector, Vector], Vector]) -> Fold:
    return Fold(
        lambda _: [constant(identity, dtype)],
        lambda total, term: [combine(total[0], term.astype(dtype))],
        lambda a, b: [combine(a[0], b[0])],
    )


def _add_to_words(total: Words, term: Vector) -> Words:
    high, error = exact_sum(total[0], term)
    return [high, total[1] + error]


_SUM_IN_FLOAT64 = _widening(0, FLOAT64, lambda a, b: a + b)
_SUM_IN_TWO_WORDS = Fold(
    lambda _: [constant(0, FLOAT64)] * 2,
    _add_to_words,
    lambda a, b: _add_to_words([a[0], a[1] + b[1]], b[0]),
    # Once the high word is infinite, the low one is NaN.
    lambda words: select(is_nan(words[1]), words[0], words[0] + words[1]),
)


def _sum(lanes: np.dtype) -> Fold:
    if lanes.kind == "f":
        return _SUM_IN_FLOAT64 if lanes == FLOAT32 else _SUM_IN_TWO_WORDS
    return _widening(0, INT64, lambda a, b: a + b)


def _add_square(total: Words, term: Vector) -> Words:
    if term.dtype == FLOAT64:
        # The difference is exact unless the total more than doubles, which it can do only rarely.
        high = fma(term, term, total[0])
        return [high, total[1] + fma(term, term, total[0] - high)]
    return [fma(wide := term.astype(FLOAT64), wide, total[0])]


def _extreme(lanes: np.dtype, is_maximum: bool, carries_nan: bool = True) -> Fold:
    pick = greater if is_maximum else lesser
    if lanes == BOOL:
        return simple_fold(not is_maximum, lambda a, b: a | b if is_maximum else a & b)
    if lanes.kind == "i":
        return simple_fold(np.iinfo(lanes).min if is_maximum else np.iinfo(lanes).max, pick)

    def step(total: Vector, term: Vector) -> Vector:
        return select(is_nan(term), term, pick(term, total))

    def merge(a: Words, b: Words) -> Words:
        tie = a[0].bits & b[0].bits if is_maximum else a[0].bits | b[0].bits  # of +0 and -0
        return [select(a[0].equals(b[0]), tie.view(lanes), step(a[0], b[0]))]

    identity = -np.inf if is_maximum else np.inf
    if carries_nan:
        return simple_fold(identity, step)._replace(merge=merge)
    return simple_fold(identity, lambda total, term: pick(term, total))


FOLDS: dict[str, Callable[[np.dtype], Fold]] = {
    "sum": _sum,
    "sum of squares": lambda lanes: _sum(lanes)._replace(step=_add_square),
    "count": lambda _: _widening(0, INT32, lambda a, b: a + b),
    "prod": lambda lanes: _widening(1, FLOAT64 if lanes.kind == "f" else INT64, lambda a, b: a * b),
    "max": lambda lanes: _extreme(lanes, is_maximum=True),
    "min": lambda lanes: _extreme(lanes, is_maximum=False),
    # It drops NaN, and its zero may have either sign.
    "peak": lambda lanes: _extreme(lanes, is_maximum=True, carries_nan=False),
}
"""For each kind of reduction, its accumulator for terms in lanes of a given type."""

OF_RESULTS = {"sum of squares": "sum", "count": "sum"}
"""How partial results are combined, where that is not as the terms are."""
