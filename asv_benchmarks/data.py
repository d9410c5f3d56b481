"""Seeded input arrays, on aligned buffers."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

# A whole page, not only a cache line: the distance between input and output within a page
# changes a loop's speed, and must not be left to the allocator.
ALIGNMENT = 4096
# Longer arrays repeat their values. No branch predictor remembers this many.
DISTINCT_VALUES = 2**20
# The first operand of these is made positive, to stay inside the domain.
POSITIVE_DOMAIN = frozenset({"log", "log1p", "pow", "rsqrt"})

Draw: TypeAlias = Callable[[np.random.Generator, int, Any], Array]


def _usual(rng: np.random.Generator, count: int, limits: Any) -> Array:
    return rng.normal(0, 2, count)


def _wide(rng: np.random.Generator, count: int, limits: Any) -> Array:
    return rng.choice([-1, 1], count) * 10 ** rng.uniform(-4, 4, count)


def _saturated(rng: np.random.Generator, count: int, limits: Any) -> Array:
    return rng.choice([-1, 1], count) * rng.uniform(20, 1000, count)


def _subnormal(rng: np.random.Generator, count: int, limits: Any) -> Array:
    return rng.uniform(-1, 1, count) * float(limits.smallest_normal)


def _mixed_with_usual(draw: Draw, share: float) -> Draw:
    def mixed(rng: np.random.Generator, count: int, limits: Any) -> Array:
        chosen = rng.random(count) < share
        return np.where(chosen, draw(rng, count, limits), _usual(rng, count, limits))

    return mixed


KINDS: dict[str, Draw] = {
    "usual": _usual,
    "narrow": lambda rng, count, limits: rng.uniform(-0.1, 0.1, count),
    "wide": _wide,
    "saturated": _mixed_with_usual(_saturated, 0.9),
    "subnormal": _mixed_with_usual(_subnormal, 0.9),
    "masked": _mixed_with_usual(lambda rng, count, _: rng.choice([np.nan, -np.inf], count), 0.5),
}


def aligned_empty(shape: Shape, dtype: DTypeLike) -> Array:
    """A C-ordered array that starts on a page."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % ALIGNMENT
    return raw[start : start + size].view(dtype).reshape(shape)


def aligned_copy(array: Array) -> Array:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def operand(function: str, position: int, shape: Shape, dtype: str, kind: str = "usual") -> Array:
    """Argument number `position` of `function`. Only the first follows `kind`."""
    array = aligned_empty(shape, dtype)
    draw = KINDS[kind if position == 0 else "usual"]
    rng = np.random.default_rng(position)
    values = draw(rng, min(array.size, DISTINCT_VALUES), ml_dtypes.finfo(dtype))
    if position == 0 and function in POSITIVE_DOMAIN:
        values = np.where(np.isfinite(values), abs(values), values)
    flat = array.reshape(-1)
    for start in range(0, flat.size, values.size):
        flat[start : start + values.size] = values[: flat.size - start]
    return array
