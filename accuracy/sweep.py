"""The float32 sweep: the screen judges every input, and mpmath confirms whatever stands out."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from . import properties
from .contract import Contract
from .formats import FLOAT32
from .loops import float32_errors
from .sampling import arrange, powers_of_two, rank_range, special_inputs
from .screening import Screen, check_screen, screen_of
from .trial import WORST_CONFIRMED, Totals, Trial, spread
from .workers import in_threads

_RUN = 1 << 17  # inputs judged at once: few enough to stay in cache, enough to hide Python
_RUNS_PER_TASK = 16
_SPOT_CHECKS = 2048
_STEPS = np.arange(_RUN, dtype=np.uint32)
_STEPS_DOWN = _STEPS[::-1].copy()

Span = tuple[int, int]
"""The bits of the first magnitude, and of the one after the last."""

Record = tuple[float, float, float, float]
"""An input, its output, the screen's value and the screened error."""
_X, _OUTPUT, _SCREENED, _ERROR = range(4)


@dataclass
class _Notes:
    """What is kept of some runs."""

    totals: Totals = field(default_factory=Totals)
    worst: list[Record] = field(default_factory=list)
    spot_checks: list[Record] = field(default_factory=list)
    wrong_zeros: list[Record] = field(default_factory=list)
    ends: list[tuple[Record, Record]] = field(default_factory=list)
    broken: dict[str, Record] = field(default_factory=dict)

    def add(self, other: _Notes) -> None:
        self.totals.add(other.totals)
        self.worst += other.worst
        self.spot_checks += other.spot_checks
        self.wrong_zeros += other.wrong_zeros
        self.ends += other.ends
        self.broken = other.broken | self.broken


def sweep(trial: Trial) -> None:
    """Judge every float32 in the trial's interval, or all 2**32 bit patterns if it has none."""
    screen = screen_of(trial.oracle)
    negative, positive = _magnitudes(trial)
    # x and -x are judged together, for symmetry. NaNs get runs of their own.
    cuts = {*range(0, FLOAT32.sign_bit, _RUN), *negative, *positive, FLOAT32.infinity_bits + 1}
    runs = [
        (start, stop, signs)
        for start, stop in pairwise(sorted(cuts))
        if any(signs := [span[0] <= start < span[1] for span in (negative, positive)])
    ]

    @np.errstate(all="ignore")
    def judge_runs(first: int) -> _Notes:
        notes, scratch = _Notes(), np.empty((2, _RUN))
        for start, stop, (has_negative, has_positive) in runs[first : first + _RUNS_PER_TASK]:
            size, mirrored = stop - start, None
            if has_negative:
                x = (_STEPS_DOWN[-size:] + np.uint32(start | FLOAT32.sign_bit)).view(np.float32)
                mirrored = _judge_run(trial, screen, x, None, notes, scratch)
            if has_positive:
                x = (_STEPS[:size] + np.uint32(start)).view(np.float32)
                _judge_run(trial, screen, x, mirrored, notes, scratch)
        return notes

    # Having freed a block this large, glibc stops mapping fresh pages for every temporary.
    np.empty(64 * _RUN, np.uint16)
    notes = _Notes()
    for part in in_threads(judge_runs, range(0, len(runs), _RUNS_PER_TASK), trial.label):
        notes.add(part)
    trial.totals.add(notes.totals)
    for name, record in (_broken_at_seams(trial.contract, notes) | notes.broken).items():
        trial.note_broken(name, (record[_X],), record[_OUTPUT])
    _confirm(trial, notes)


def _magnitudes(trial: Trial) -> tuple[Span, Span]:
    """Those to judge with a minus sign, and those to judge without."""
    if trial.interval is None:
        return (0, FLOAT32.sign_bit), (0, FLOAT32.sign_bit)
    first, last = rank_range(FLOAT32, trial.interval)
    return (max(-1 - last, 0), max(-first, 0)), (max(first, 0), max(last + 1, 0))


def _judge_run(
    trial: Trial,
    screen: Screen,
    x: np.ndarray,
    mirrored: np.ndarray | None,
    notes: _Notes,
    scratch: np.ndarray,
) -> np.ndarray:
    outputs = np.ascontiguousarray(trial.call(x))
    screened, errors = scratch[0, : x.size], scratch[1, : x.size]
    screen.fill(x, screened)
    rounded, doubtful_zeros, largest_absolute = float32_errors(outputs, screened, errors)

    def record(at: int | np.intp) -> Record:
        return x.item(at), outputs.item(at), screened.item(at), errors.item(at)

    notes.totals.add(Totals.of(errors, rounded, largest_absolute))
    notes.worst.append(record(errors.argmax()))
    notes.spot_checks.append(record(x.view(np.uint32).item(0) // _RUN * 40503 % x.size))
    notes.ends.append((record(0), record(-1)))
    if doubtful_zeros and (wrong := properties.wrong_zeros(outputs, screened)).any():
        notes.wrong_zeros.append(record(wrong.argmax()))
    for name, at in properties.broken_shape(trial.contract, outputs, mirrored).items():
        notes.broken.setdefault(name, record(at))
    return outputs


def _broken_at_seams(contract: Contract, notes: _Notes) -> dict[str, Record]:
    """A decrease may fall between one run's last input and the next run's first."""
    ends = np.array(notes.ends)
    ends = ends[~np.isnan(ends[:, 0, _X])]
    in_order = ends[FLOAT32.rank(ends[:, 0, _X]).argsort()].reshape(-1, 4)
    broken = properties.broken_shape(replace(contract, bounds=None), in_order[:, _OUTPUT], None)
    return {name: tuple(in_order[at]) for name, at in broken.items()}


def _confirm(trial: Trial, notes: _Notes) -> None:
    """mpmath judges the worst cases and those of each binade, and checks the screen on more."""
    worst = np.array(notes.worst)
    in_order = worst[worst[:, _X].argsort()]
    trial.add_profile(in_order[:, _X], in_order[:, _ERROR])

    worst = worst[np.argsort(-worst[:, _ERROR], kind="stable")]
    binades = FLOAT32.rank(worst[:, _X]) >> (FLOAT32.precision - 1)
    records = np.concatenate(
        [
            worst[:WORST_CONFIRMED],
            worst[np.unique(binades, return_index=True)[1]],
            spread(np.reshape(notes.wrong_zeros, (-1, 4)), WORST_CONFIRMED),
            spread(np.array(notes.spot_checks), _SPOT_CHECKS),
        ]
    )
    x = FLOAT32.cast(records[:, _X])
    truth = trial.evaluate(x)
    check_screen((x,), records[:, _SCREENED], truth)
    trial.confirm((x,), FLOAT32.cast(records[:, _OUTPUT]), truth)

    # Special values are not judged by their error. And where the screen says f(x) = x, it puts
    # a power of two in the wrong binade if the truth is just below.
    (x,) = arrange(FLOAT32, special_inputs(FLOAT32, 1), (powers_of_two(FLOAT32),))
    if (x := x[trial.contains(x)]).size:
        trial.confirm((x,), trial.call(x), trial.evaluate(x))
