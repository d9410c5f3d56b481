"""The trace that serves each type of array, given a function of float32 or float64 vectors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..simd import FLOAT32, FLOAT64, Table, Vector, select
from ..simd.half import cast, lane_type
from ..simd.loop import Evaluator
from ..simd.trace import Trace


def conversion_trace(source: np.dtype, result: np.dtype) -> Trace:
    return Trace.of(lambda x: cast(x, source, result), [lane_type(source)])


def function_trace(function: Callable[..., Vector], arity: int, dtype: np.dtype) -> Trace:
    if dtype.itemsize > 2:
        return Trace.of(function, [dtype] * arity)
    if arity == 1:
        table = _every_result(function, dtype)
        return Trace.of(lambda x: table.row(x)[0], [lane_type(dtype)])
    return Trace.of(
        lambda *xs: cast(function(*(cast(x, dtype, FLOAT32) for x in xs)), FLOAT32, dtype),
        [lane_type(dtype)] * arity,
    )


def _every_result(function: Callable[[Vector], Vector], dtype: np.dtype) -> Table:
    """The correctly rounded result for each of a 16-bit type's 65,536 inputs."""

    def rounded(x: Vector) -> Vector:
        wide = function(cast(x, dtype, FLOAT64))
        # The only ties are false ones: x/2 from gelu and its kin, whose true value is just above.
        upward = select(wide < 0, wide.like(1 - 2.0**-52), 1 + 2.0**-52)
        return cast(wide * upward, FLOAT64, dtype)

    inputs = np.arange(1 << 16, dtype=np.uint16).view(lane_type(dtype))
    return Table(Evaluator(Trace.of(rounded, [inputs.dtype]))(inputs)[:, None])
