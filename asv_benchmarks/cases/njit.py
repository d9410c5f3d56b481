"""Calls from `@njit` code: arrays against our own ufunc, and scalar loops against `math`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numba

import vecmath

from ..case import VECMATH, Case, Contest, Contestant
from ..data import Array
from ..elementwise import (
    STANDARD_SIZE,
    against_yardstick,
    function_job,
    our_contestant,
    preparing,
)
from ..peers.job import Job

IN_MATH = ("exp", "tanh", "erf")


def _compiled(library: str, function: Callable[[Array, Array], object], job: Job) -> Contestant:
    call = partial(numba.njit(function), *job.arguments)
    call()
    return Contestant(library, call)


def _array_call(job: Job) -> Contest:
    ufunc = getattr(vecmath, job.our_name)

    def whole(x: Array, out: Array) -> None:
        ufunc(x, out)

    yardstick = replace(our_contestant(job), form="ufunc")
    return against_yardstick(_compiled(VECMATH, whole, job), yardstick)


def _scalar_loop(job: Job) -> Contest:
    def loop_over(function: Callable[[float], float]) -> Callable[[Array, Array], None]:
        def loop(x: Array, out: Array) -> None:
            for i in range(x.size):
                out[i] = function(x[i])

        return loop

    return against_yardstick(
        _compiled(VECMATH, loop_over(getattr(vecmath, job.our_name)), job),
        _compiled("math", loop_over(getattr(math, job.our_name)), job),
    )


def cases() -> Iterator[Case]:
    for group, contest in {"njit-arrays": _array_call, "njit-scalars": _scalar_loop}.items():
        for name in IN_MATH:
            for dtype in ("float32", "float64"):
                prepare = preparing(contest, partial(function_job, name, dtype))
                yield Case(group, name, dtype, prepare, "", STANDARD_SIZE, against_peers=False)
