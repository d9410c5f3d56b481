"""Contests between a vecmath ufunc and its rivals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

import vecmath
from vecmath.kernels import KERNELS

from .case import VECMATH, Contest, Contestant
from .data import aligned_empty, operand
from .judge import Judge
from .peers import rivals
from .peers.job import Job

#: Input and output of this many float32 elements fit in a common second-level cache.
STANDARD_SIZE = 65_536
HAS_BFLOAT16 = hasattr(vecmath, "to_bfloat16")


def function_job(
    name: str, dtype: str, size: int = STANDARD_SIZE, kind: str = "usual", output: str = "out="
) -> Job:
    """A function of contiguous arrays. `output` is "out=", "allocating" or "in place"."""
    inputs = tuple(operand(name, i, (size,), dtype, kind) for i in range(KERNELS[name].arity))
    outputs = {"out=": aligned_empty((size,), dtype), "allocating": None, "in place": inputs[0]}
    return Job(name, inputs, outputs[output])


def our_contestant(job: Job) -> Contestant:
    return Contestant(VECMATH, partial(getattr(vecmath, job.our_name), *job.arguments))


def against_peers(job: Job) -> Contest:
    restore = partial(np.copyto, job.inputs[0], job.inputs[0].copy()) if job.in_place else None
    return Contest(our_contestant(job), partial(rivals, job), Judge(job, restore), restore)


def against_yardstick(ours: Contestant, yardstick: Contestant) -> Contest:
    """A yardstick does other work than ours, so no results are compared."""
    return Contest(ours, lambda field: [yardstick])


def against_copy(job: Job) -> Contest:
    """Against a plain copy of the widest of the job's arrays."""
    widest = max(job.arguments, key=lambda array: array.itemsize)
    target = aligned_empty(widest.shape, widest.dtype)
    return against_yardstick(
        our_contestant(job), Contestant("copy", partial(np.copyto, target, widest))
    )


def preparing(contest: Callable[[Job], Contest], job: Callable[[], Job]) -> Callable[[], Contest]:
    """A `Case.prepare` that makes its arrays only when it is called."""
    return lambda: contest(job())


@contextmanager
def vecmath_threads(count: int) -> Iterator[None]:
    previous = vecmath.get_num_threads()
    vecmath.set_num_threads(count)
    try:
        yield
    finally:
        vecmath.set_num_threads(previous)
