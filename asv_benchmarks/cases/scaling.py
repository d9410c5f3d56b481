"""Two threads against one, and arrays past the caches against a copy."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from vecmath.kernels import KERNELS

from ..case import Case, Contest
from ..elementwise import (
    against_copy,
    against_yardstick,
    function_job,
    our_contestant,
    preparing,
    vecmath_threads,
)
from ..peers.job import Job

# From cheap to costly: the cheaper the function, the harder it is to gain from a thread.
THREADED_FUNCTIONS = ("exp", "tanh", "gelu")
POWERS = range(14, 26)


def _two_threads_against_one(job: Job) -> Contest:
    ours = our_contestant(job)
    return against_yardstick(
        replace(ours, context=partial(vecmath_threads, 2)),
        replace(ours, context=partial(vecmath_threads, 1), form="one thread"),
    )


def _case(group: str, contest: Callable[[Job], Contest], name: str, power: int) -> Case:
    prepare = preparing(contest, partial(function_job, name, "float32", 2**power))
    return Case(group, name, "float32", prepare, f"2^{power}", 2**power, against_peers=False)


def cases() -> Iterator[Case]:
    for name in THREADED_FUNCTIONS:
        for power in POWERS:
            yield _case("two-threads", _two_threads_against_one, name, power)
    for name in KERNELS:
        case = _case("large-vs-copy", against_copy, name, POWERS[-1])
        yield replace(case, tracked=("time", "peakmem"))
