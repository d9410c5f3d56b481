"""Time one case's contestants in interleaved rounds."""

import random
import statistics
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .case import Case, Contestant, Field, Verdict

BATCH_SECONDS = 0.003
MIN_ROUNDS = 5
# A rival whose call is this long, and this many times the fastest rival's, stops early.
HOPELESS_SECONDS = 0.05
HOPELESS_FACTOR = 3
HOPELESS_ROUNDS = 2
# Longer than the scheduler's tick, at which other threads' CPU time is brought up to date.
QUIET_SECONDS = 0.01
QUIET_TRIES = 100


@dataclass
class Score:
    """One contestant's verdict and times."""

    contestant: Contestant
    verdict: Verdict
    calls_per_batch: int = 1
    #: Seconds for one call, from each round.
    rounds: list[float] = field(default_factory=list)
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0

    @property
    def seconds(self) -> float:
        """The lower quartile: noise only adds time, but the minimum would reward one lucky run."""
        return sorted(self.rounds)[len(self.rounds) // 4]

    @property
    def noise(self) -> float:
        """How far the median lies above `seconds`, as a share of it."""
        return statistics.median_high(self.rounds) / self.seconds - 1

    @property
    def cores(self) -> float:
        """The mean number of cores that were busy, which shows whether a thread limit held."""
        return self.cpu_seconds / self.wall_seconds


@dataclass(frozen=True)
class Result:
    case: Case
    ours: Score
    #: Each rival library's fastest form, the fastest library first.
    rivals: list[Score]
    #: The contestants that compute something else. No such rival is timed.
    wrong: list[str]

    @property
    def ratio(self) -> float | None:
        """How many times as fast we are as the fastest rival."""
        return self.rivals[0].seconds / self.ours.seconds if self.rivals else None


def _seconds_per_call(
    contestant: Contestant, calls: int, restore: Callable[[], None] | None
) -> float:
    if restore is None:
        return timeit.timeit(contestant.call, number=calls) / calls
    return statistics.fmean(timeit.repeat(contestant.call, restore, number=1, repeat=calls))


def _calibrate(score: Score, restore: Callable[[], None] | None) -> None:
    with score.contestant.context():
        # The first of these may compile.
        seconds = min(_seconds_per_call(score.contestant, 1, restore) for _ in range(2))
    score.calls_per_batch = max(1, round(BATCH_SECONDS / max(seconds, 1e-7)))


def _run_batch(score: Score, restore: Callable[[], None] | None) -> None:
    contestant, calls = score.contestant, score.calls_per_batch
    with contestant.context():
        cpu, wall = time.process_time(), time.perf_counter()
        if calls > 1:
            # Refill the caches and wake the pool that the previous contestant left cold.
            _seconds_per_call(contestant, 1 + calls // 4, restore)
        score.rounds.append(_seconds_per_call(contestant, calls, restore))
        score.cpu_seconds += time.process_time() - cpu
        score.wall_seconds += time.perf_counter() - wall


def _wait_for_idle_pools() -> None:
    """A pool may spin, which is its best form, but not into the next contestant's turn."""
    for _ in range(QUIET_TRIES):
        cpu = time.process_time()
        time.sleep(QUIET_SECONDS)
        if time.process_time() - cpu < QUIET_SECONDS / 10:
            return


def _contenders(rivals: list[Score]) -> list[Score]:
    fastest = min((score.seconds for score in rivals), default=0.0)
    limit = max(HOPELESS_SECONDS, HOPELESS_FACTOR * fastest)
    return [score for score in rivals if score.seconds <= limit]


def _fastest_forms(scores: list[Score]) -> list[Score]:
    fastest: dict[str, Score] = {}
    for score in sorted(scores, key=lambda score: score.seconds):
        fastest.setdefault(score.contestant.library, score)
    return list(fastest.values())


@np.errstate(all="ignore")
def race(case: Case, entrants: Field, seconds: float) -> Result:
    """Check every contestant of `case`, then time them for about `seconds` in all."""
    contest = case.prepare()
    judge = contest.judge or (lambda contestant: Verdict(agrees=True))
    ours, *rivals = scores = [
        Score(contestant, judge(contestant))
        for contestant in (contest.ours, *contest.rivals(entrants))
    ]
    wrong = [score.contestant.label for score in scores if not score.verdict.agrees]
    rivals = [score for score in rivals if score.verdict.agrees]
    for score in (ours, *rivals):
        _calibrate(score, contest.restore)

    # A new order in each round, so that nobody always follows the same neighbour.
    order = random.Random(0)
    while len(ours.rounds) < MIN_ROUNDS or sum(s.wall_seconds for s in scores) < seconds:
        running = [ours, *(rivals if len(ours.rounds) < HOPELESS_ROUNDS else _contenders(rivals))]
        order.shuffle(running)
        for score in running:
            if entrants.threads > 1:
                _wait_for_idle_pools()
            _run_batch(score, contest.restore)
    for score in scores:
        # A result outlives its case, whose arrays may take gigabytes.
        score.contestant = Contestant(score.contestant.library, lambda: None, score.contestant.form)
    return Result(case, ours, _fastest_forms(rivals), wrong)
