"""How many threads a call may use."""

from __future__ import annotations

import ctypes
import operator
import os

MAX_THREADS = 1024


def _usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _default() -> int:
    ours = os.environ.get("VECMATH_NUM_THREADS", "").strip()
    if ours:
        if not (ours.isdecimal() and 1 <= int(ours) <= MAX_THREADS):
            raise ValueError(f"VECMATH_NUM_THREADS must be from 1 to {MAX_THREADS}, not {ours!r}")
        return int(ours)
    # A list gives the counts for nested levels. What we cannot read is OpenMP's to complain of.
    openmp = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    wanted = int(openmp) if openmp.isdecimal() else 0
    return min(wanted or _usable_cpus(), MAX_THREADS)


thread_count = ctypes.c_int64(_default())
"""Compiled code reads this at each call."""


def get_num_threads() -> int:
    """The most threads that one call uses, the caller's included."""
    return thread_count.value


def set_num_threads(count: int) -> None:
    """Let each call use at most `count` threads, in the whole process. No result changes."""
    if not 1 <= operator.index(count) <= MAX_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {MAX_THREADS}, not {count}")
    thread_count.value = count
