"""For what cannot be swept: inputs aimed at edges and thresholds, then a climb to worse cases."""

from __future__ import annotations

import numpy as np

from .formats import Format, widen
from .oracle import Oracle
from .sampling import Dice, arrange, powers_of_two, random_inputs, special_inputs
from .trial import Inputs, Trial, spread

_AIMED_SHARE = 0.4
_NEIGHBOURS = 4  # floats on each side of an edge, or more in a search with room for them
_CLIMBS = 12
_CLIMBERS = 128
_CLIMB_SHARE = 0.1


def sample(trial: Trial, count: int, seed: int, edges: np.ndarray) -> None:
    """Judge about `count` inputs, of which some are beside a choice of the edges."""
    most_edges = int(count * _AIMED_SHARE) // (2 * (2 * _NEIGHBOURS + 1))
    inputs = _first_inputs(trial, count, Dice(seed), edges, most_edges)
    trial.judge(inputs, trial.can_screen)


def search(trial: Trial, count: int, seed: int, edges: np.ndarray) -> None:
    """Judge at least `count` inputs and both sides of every edge, then explore around the worst."""
    dice, fmt = Dice(seed), trial.fmt
    inputs = _first_inputs(trial, count, dice, edges, most_edges=None)
    errors = trial.judge(inputs, trial.can_screen)
    tries = max(1, int(count * _CLIMB_SHARE) // (_CLIMBS * _CLIMBERS))
    for climb in range(_CLIMBS):
        usable = np.all([np.isfinite(widen(array)) for array in inputs], axis=0)
        best = np.argsort(np.where(usable, errors, -1))[-_CLIMBERS:]
        inputs, errors = tuple(array[best] for array in inputs), errors[best]
        # Rounding error is noise, but its size drifts slowly: look ever nearer to the worst.
        reach = max(3, (fmt.precision - 6) * (2 * _CLIMBS - climb) // (2 * _CLIMBS))
        moved = tuple(
            fmt.step(np.repeat(array, tries), np.rint(steps).astype(np.int64))
            for array in inputs
            for steps in [dice.scaled(reach // 2, reach, best.size * tries)]
        )
        if (nearby := _within(trial, moved))[0].size:
            errors = np.concatenate([errors, trial.judge(nearby, trial.can_screen)])
            inputs = tuple(np.concatenate(pair) for pair in zip(inputs, nearby, strict=True))


def _within(trial: Trial, *batches: Inputs) -> Inputs:
    inputs = arrange(trial.fmt, *batches)
    inside = trial.contains(inputs[0])
    return tuple(array[inside] for array in inputs)


@np.errstate(all="ignore")
def _first_inputs(
    trial: Trial, count: int, dice: Dice, edges: np.ndarray, most_edges: int | None
) -> Inputs:
    fmt, oracle = trial.fmt, trial.oracle
    marks = np.concatenate([edges, oracle.hard_inputs() if oracle.hard_inputs else []])
    marks = np.unique(np.abs(marks[np.isfinite(marks)]))
    powers = np.unique(np.abs(widen(powers_of_two(fmt))))
    if most_edges is not None:
        marks, powers = spread(marks, most_edges * 3 // 4), spread(powers, most_edges // 4)
    marks = np.unique(fmt.cast(np.concatenate([marks, powers, [1], _thresholds(oracle, fmt)])))
    marks = np.concatenate([marks, -marks])
    reach = int(np.clip(count * _AIMED_SHARE / 2 // (2 * marks.size), _NEIGHBOURS, 16))
    aimed = fmt.step(marks[:, None], np.arange(-reach, reach + 1)).ravel()
    # A piece may be far too narrow for the random inputs to find its inside.
    ranks = np.sort(fmt.rank(marks))
    middles = fmt.unrank(ranks[:-1] + np.diff(ranks) // 2)
    aimed = np.concatenate([aimed, middles])

    batches = [special_inputs(fmt, oracle.arity)]
    if oracle.arity == 1:
        batches.append((aimed,))
    else:
        batches.append(_at_ends_of_range(fmt, aimed, dice))
    inputs = _within(trial, *batches)
    wanted = max(count - inputs[0].size, int(count * (1 - _AIMED_SHARE)))
    x, *others = random_inputs(fmt, oracle.arity, wanted + wanted // 64, dice, trial.interval)
    # Outside the domain every input is alike, so most of those are better spent inside it.
    idle = (widen(x) < oracle.nan_below) & trial.contains(-x) & (np.arange(x.size) % 16 > 0)
    return _within(trial, inputs, (np.where(idle, -x, x), *others))


def _at_ends_of_range(fmt: Format, bases: np.ndarray, dice: Dice) -> Inputs:
    """Exponents that take each base to overflow, to underflow, or anywhere between."""
    least = fmt.subnormal_exponent
    ends = (fmt.overflow_exponent, least + fmt.precision - 1, least, least - 1)
    between = dice.fractions(bases.size) * fmt.overflow_exponent
    target = dice.among(between, between, *(np.full(bases.size, float(end)) for end in ends))
    exponents = target / np.log2(np.abs(widen(bases)))
    return bases, fmt.cast(np.where(widen(bases) < 0, np.rint(exponents), exponents))


def _thresholds(oracle: Oracle, fmt: Format) -> np.ndarray:
    """The magnitudes at which the true result overflows, underflows, saturates or becomes x."""
    if oracle.arity > 1:
        return np.empty(0)
    least_normal = 2.0 ** (fmt.subnormal_exponent + fmt.precision - 1)

    def regime(ranks: np.ndarray) -> np.ndarray:
        x = widen(fmt.unrank(ranks))
        y = widen(oracle.evaluate(x).rounded(fmt))
        size = np.abs(y)
        kinds = [np.isnan(y), np.isinf(y), y == 0, size < least_normal, y == x, y == x / 2]
        return np.select([*kinds, size == 0.5, size == 1, size == 2], range(1, 10))

    # Between any two of these with results of different kinds, bisect to a change of kind.
    starts = np.array([1, *fmt.rank([2.0**-70, 2.0**-8, 0.7, 3.1]), fmt.infinity_bits - 1])
    low = np.concatenate([starts[:-1], -1 - starts[:-1]])
    high = np.concatenate([starts[1:], -1 - starts[1:]])
    low, high = np.concatenate([low, high]), np.concatenate([high, low])  # from either end
    kind = regime(low)
    changes = kind != regime(high)
    low, high, kind = low[changes], high[changes], kind[changes]
    while np.any(np.abs(high - low) > 1):
        middle = low + (high - low) // 2
        same = regime(middle) == kind
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return np.abs(widen(fmt.unrank(low)))
