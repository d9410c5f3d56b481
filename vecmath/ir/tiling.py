"""Estimates from which the front ends choose their tiles."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from ..simd import Vector
from ..simd.trace import Trace


@functools.cache
def traced(function: Callable[..., Vector], *dtypes: np.dtype) -> Trace:
    return Trace.of(function, dtypes)


@functools.cache
def _call_cost(function: Callable[..., Vector], *dtypes: np.dtype) -> int:
    return traced(function, *dtypes).cost()


def node_cost(node: Vector) -> int:
    """Roughly the instructions of one operation."""
    if node.op == "call":
        return _call_cost(node.detail, *(arg.dtype for arg in node.args))
    return int(node.op not in ("constant", "view"))


def even_share(count: int, most: int) -> int:
    """The size of tiles, at most `most`, that cover `count` with the fewest and most alike."""
    return -(-count // -(-count // most))
