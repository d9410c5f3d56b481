"""One number for all of a function's outputs, cheap enough to recompute for 2**32 of them.

It is the sum modulo 2**64 of SplitMix64's finalizer over each output's bits plus a multiple of
its position. The finalizer is a bijection, so any one changed output changes the sum, and a sum
does not care how the work was split. It detects accidents; it is no defence against forgery.
"""

from __future__ import annotations

from collections.abc import Callable

import numba
import numpy as np

from .contract import can_sweep
from .formats import Format
from .sampling import Dice, every_value, random_inputs, special_inputs
from .workers import in_threads

_RUN = 1 << 17
_TASK = 1 << 22
_SAMPLES = 1 << 20
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@numba.njit(nogil=True)
def _hash_sum(bits: np.ndarray, first: int, magnitude_mask: int, infinity: int) -> np.uint64:
    total, salt = np.uint64(0), np.uint64(first) * _GOLDEN
    for i in range(bits.size):
        is_nan = np.int64(bits[i]) & magnitude_mask > infinity
        salt += _GOLDEN
        mixed = (np.uint64(magnitude_mask) if is_nan else np.uint64(bits[i])) + salt
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        total += mixed ^ (mixed >> np.uint64(31))
    return total


def partial_digest(outputs: np.ndarray, first: int, fmt: Format) -> int:
    """The share of the outputs that start at position `first`. All NaNs count as one value."""
    return int(_hash_sum(outputs.view(fmt.unsigned), first, fmt.sign_bit - 1, fmt.infinity_bits))


def digest(function: Callable[..., np.ndarray], arity: int, fmt: Format, label: str = "") -> str:
    """Of the outputs at every input, or at a fixed sample where there are too many."""
    if not can_sweep(arity, fmt):
        batches = special_inputs(fmt, arity), random_inputs(fmt, arity, _SAMPLES, Dice(0))
        total = partial_digest(function(*map(np.concatenate, zip(*batches, strict=True))), 0, fmt)
    elif fmt.width == 16:
        total = partial_digest(function(every_value(fmt)), 0, fmt)
    else:

        def task(first: int) -> int:
            bits, total = np.arange(first, first + _RUN, dtype=np.uint32), 0
            for start in range(first, first + _TASK, _RUN):
                total += partial_digest(function(bits.view(np.float32)), start, fmt)
                bits += np.uint32(_RUN)
            return total

        total = sum(in_threads(task, range(0, 1 << 32, _TASK), label))
    return f"{total % 2**64:016x}"
