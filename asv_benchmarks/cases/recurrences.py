"""Recurrences: the ready-made cells, users' own programs, and what a call and a compile cost."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ..case import VECMATH, Case, Contest, Contestant
from ..elementwise import against_yardstick
from ..recurrent import against_peers, our_contestant, workloads
from ..recurrent.workloads import Workload, biquad, dying_biquad, network, user_program

STEPS = 256
SAMPLES = 4096
HIDDEN = (16, 64, 128, 256)
AWKWARD_HIDDEN = (5, 50, 100)
USER_PROGRAM_SIZES = {"min_gru": 64, "rwkv": 768, "envelope": 24, "diffusion": 1000}


def _case(
    group: str, name: str, variant: str, steps: int, make: Callable[..., Workload], *sizes: Any
) -> Case:
    dtype = "float64" if "float64" in sizes else "float32"
    return Case(group, name, dtype, lambda: against_peers(make(steps, *sizes)), variant, steps)


def _step_overhead() -> Contest:
    tanh = Contestant("numpy", partial(np.tanh, np.ones(16, np.float32)), "tanh")
    return against_yardstick(our_contestant(network("lstm", 1, 1)), tanh)


def _compiling() -> Contest:
    """From the equations to a first result, against a later one."""
    # A new size each time, so that no compiled code can be used again.
    sizes = itertools.count(128)
    first = Contestant(VECMATH, lambda: our_contestant(network("lstm", 2, next(sizes))).call())
    later = our_contestant(network("lstm", 2, 127))
    return against_yardstick(first, Contestant(VECMATH, later.call, "already compiled"))


def cases() -> Iterator[Case]:
    main, wide = partial(_case, "recurrences"), partial(_case, "recurrences-wide")
    for kind in workloads.GATES:
        for hidden in HIDDEN + AWKWARD_HIDDEN:
            yield main(kind, f"hidden {hidden}", STEPS, partial(network, kind), hidden)
    yield main("lstm", "hidden 128, batch 32", 64, partial(network, "lstm"), 128, 32)
    yield main("lstm", "hidden 128, one step", 1, partial(network, "lstm"), 128)
    yield main("selective_scan", "1536 x 16", 64, workloads.selective_scan, 1536, 16)
    yield main("gated_delta_rule", "64 x 64", STEPS, workloads.gated_delta_rule, 64)
    for variant, channels, steps in (
        ("1 channel", None, 32 * SAMPLES),
        ("64 channels", 64, SAMPLES),
    ):
        for dtype in ("float32", "float64"):
            yield main("biquad", variant, steps, biquad, channels, dtype)
        yield wide("biquad", f"{variant}, subnormal", 4 * SAMPLES, dying_biquad, channels)
    for kind, size in USER_PROGRAM_SIZES.items():
        yield wide(kind, f"{size} wide", SAMPLES // 4, partial(user_program, kind), size)

    yield Case("small-call", "lstm", "float32", _step_overhead, "step of 1", against_peers=False)
    yield Case("startup", "lstm", "float32", _compiling, "compile", against_peers=False)
