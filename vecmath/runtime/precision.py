"""The trace that serves each type of array, given a function of float32 or float64 vectors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..simd import FLOAT32, FLOAT64, Table, Vector, select
from ..simd.half import cast, is_bfloat16, lane_type, upper_half
from ..simd.jit import host_target
from ..simd.loop import Evaluator
from ..simd.targets import Target
from ..simd.trace import Trace
from ..simd.value import INT16

_EVERY_INPUT = np.arange(1 << 16, dtype=np.uint16).view(INT16)
_COST_OF_A_LOOKUP = 2
"""Reading one element's result from a table takes as long as this many vector operations."""


def conversion_trace(source: np.dtype, result: np.dtype) -> Trace:
    return Trace.of(lambda x: cast(x, source, result), [lane_type(source)])


def function_trace(
    function: Callable[..., Vector], arity: int, dtype: np.dtype, target: Target | None = None
) -> Trace:
    """The target, by default this machine, decides how 16-bit results come about, not what."""
    if dtype.itemsize > 2:
        return Trace.of(function, [dtype] * arity)
    if arity > 1:
        return Trace.of(
            lambda *xs: cast(function(*(cast(x, dtype, FLOAT32) for x in xs)), FLOAT32, dtype),
            [INT16] * arity,
        )
    results = every_result(function, dtype)
    budget = _COST_OF_A_LOOKUP * (target or host_target()).lanes(FLOAT32)
    return _computed(function, dtype, results, budget) or _looked_up(results)


def _looked_up(results: np.ndarray) -> Trace:
    return Trace.of(lambda x: Table(results[:, None]).row(x)[0], [INT16])


def _computed(
    function: Callable[[Vector], Vector], dtype: np.dtype, results: np.ndarray, budget: float
) -> Trace | None:
    """The float32 function, rounded, and patched at the few inputs where that is not `results`.

    None if it would take more instructions than `budget`.
    """

    def rounded(x: Vector) -> Vector:
        wide = function(cast(x, dtype, FLOAT32))
        # Neither ties nor NaNs need care, since whatever this gets wrong is patched.
        return upper_half(wide.bits + 0x8000) if is_bfloat16(dtype) else cast(wide, FLOAT32, dtype)

    trace = Trace.of(rounded, [INT16])
    if trace.cost() > budget:
        return None
    found = Evaluator(trace)(_EVERY_INPUT)
    both_nan = np.isnan(found.view(dtype)) & np.isnan(results.view(dtype))
    wrong = _EVERY_INPUT[(found != results) & ~both_nan]
    # A patch is two instructions, which serve two vectors of float32.
    if trace.cost() + len(wrong) > budget:
        return None
    (x,), result = trace
    for bits in wrong:
        result = select(x.equals(bits), results[bits], result)
    return Trace((x,), result)


def every_result(function: Callable[[Vector], Vector], dtype: np.dtype) -> np.ndarray:
    """The bits of the correctly rounded result for each of a 16-bit type's 65,536 inputs."""

    def rounded(x: Vector) -> Vector:
        wide = function(cast(x, dtype, FLOAT64))
        # The only ties are false ones: x/2 from gelu and its kin, whose true value is just above.
        upward = select(wide < 0, wide.like(1 - 2.0**-52), 1 + 2.0**-52)
        return cast(wide * upward, FLOAT64, dtype)

    return Evaluator(Trace.of(rounded, [INT16]))(_EVERY_INPUT)
