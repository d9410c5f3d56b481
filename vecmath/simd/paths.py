"""Where a trace changes piece or path: the inputs at which errors hide."""

from __future__ import annotations

import numpy as np

from .loop import Evaluator
from .trace import Trace
from .value import INT64, constant


def _path_number(trace: Trace) -> Trace:
    """A hash of every comparison's outcome and every table row taken."""
    number = constant(0, INT64)
    for node in trace.operations():
        if node.op == "compare":
            number = number * 1_000_003 + node.astype(INT64)
        elif node.op == "row":
            number = number * 1_000_003 + (node.args[0].astype(INT64) & len(node.detail) - 1)
    return Trace(trace.arguments, number)


def find_edges(trace: Trace) -> np.ndarray:
    """Inputs whose next float toward zero takes another path, bisected from a grid.

    The grid has two points in every binade, and 1,024 in each of those from 2^-10 to 2^10.
    """
    dtype = trace.arguments[0].dtype
    bits_type, path = trace.arguments[0].bits.dtype, Evaluator(_path_number(trace))

    def grid(low: float, high: float, per_binade: int) -> np.ndarray:
        first, last = np.array([low, high], dtype).view(bits_type).tolist()
        step = (1 << np.finfo(dtype).nmant) // per_binade
        return np.array(range(first, last + 1, step), bits_type)

    points = np.union1d(grid(0, np.inf, 2), grid(2.0**-10, 2.0**10, 1024))
    edges = []
    for bits in (points, points | np.iinfo(bits_type).min):
        numbers = path(bits.view(dtype))
        changes = np.flatnonzero(numbers[1:] != numbers[:-1])
        inner, outer, inner_number = bits[changes], bits[changes + 1], numbers[changes]
        while (outer - inner > 1).any():
            middle = inner + (outer - inner) // 2
            same = path(middle.view(dtype)) == inner_number
            inner, outer = np.where(same, middle, inner), np.where(same, outer, middle)
        edges.append(outer.view(dtype))
    found = np.concatenate(edges).astype(np.float64)
    return np.sort(found[np.isfinite(found)])
