"""Every function in every type, on arrays that stay in the cache and on tiny ones."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from vecmath.kernels import KERNELS

from ..case import Case, Contest
from ..elementwise import (
    HAS_BFLOAT16,
    STANDARD_SIZE,
    against_peers,
    against_yardstick,
    function_job,
    our_contestant,
    preparing,
)
from ..peers.job import Job
from ..peers.numpy_forms import numpy_contestants

TYPES = {
    "functions": ("float32", "float64"),
    "functions-16bit": ("float16", "bfloat16") if HAS_BFLOAT16 else ("float16",),
}
SMALL_SIZE = 16


def _against_numpy_tanh(job: Job) -> Contest:
    tanh = next(numpy_contestants(Job("tanh", job.inputs[:1], job.out), threads=1))
    return against_yardstick(our_contestant(job), replace(tanh, form="tanh"))


def cases() -> Iterator[Case]:
    for name in KERNELS:
        for group, dtypes in TYPES.items():
            for dtype in dtypes:
                prepare = preparing(against_peers, partial(function_job, name, dtype))
                yield Case(group, name, dtype, prepare, "", STANDARD_SIZE, tracked=("time", "ulp"))
        for dtype in TYPES["functions"]:
            job = partial(function_job, name, dtype, SMALL_SIZE, output="allocating")
            prepare = preparing(_against_numpy_tanh, job)
            variant = f"one call on {SMALL_SIZE}"
            yield Case("small-call", name, dtype, prepare, variant, against_peers=False)
