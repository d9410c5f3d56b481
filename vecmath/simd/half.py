"""Conversions to and from float16 and bfloat16, which travel as their bits, in int16 lanes."""

from __future__ import annotations

import numpy as np

from .primitives import is_nan, lesser, select
from .value import FLOAT16, FLOAT32, FLOAT64, INT16, INT32, Vector

_DROPPED_BITS = 13
_REBIAS = (127 - 15) << 23
_SMALLEST_NORMAL = 2.0**-14


def is_bfloat16(dtype: np.dtype) -> bool:
    """By name, since only those who use ml_dtypes should pay for its import."""
    return dtype.type.__name__ == "bfloat16"


def lane_type(stored: np.dtype) -> np.dtype:
    """The type of the lanes that hold an array's elements."""
    return INT16 if stored.itemsize == 2 else stored


def cast(x: Vector, source: np.dtype, result: np.dtype) -> Vector:
    """Elements of one float type as another, rounded once, to nearest even."""
    if source == result:
        return x
    if source == FLOAT16:
        x = Vector("from_half", FLOAT32, x)
    elif is_bfloat16(source):
        x = (x.astype(INT32) << 16).view(FLOAT32)
    if result == FLOAT16:
        return Vector("to_half", INT16, _sticky_float32(x))
    if is_bfloat16(result):
        return _to_bfloat16(_sticky_float32(x))
    return x.astype(result)


def upper_half(bits: Vector) -> Vector:
    return (bits >> 16).astype(INT16)


def _to_bfloat16(x: Vector) -> Vector:
    """In integers, since x86's own conversion flushes subnormals."""
    is_odd = ~(x.bits & 1 << 16).equals(0)
    rounded = x.bits + select(is_odd, x.bits.like(0x8000), 0x7FFF)
    return upper_half(select(is_nan(x), 0x7FC0_0000, rounded))


def _sticky_float32(x: Vector) -> Vector:
    """A float32 that rounds to a 16-bit type just as x does.

    Keeps 14 bits and sets the last if any after it was set, so that no false tie appears. So
    few bits survive even as a float32 subnormal, wherever a 16-bit type can tell.
    """
    if x.dtype != FLOAT64:
        return x
    dropped = (1 << 52 - 14) - 1
    sticky = (x.bits & dropped) + dropped
    return ((x.bits | sticky) & ~dropped).view(FLOAT64).astype(FLOAT32)


def to_half_in_software(x: Vector) -> Vector:
    magnitude = lesser(65536.0, abs(x))
    bits = magnitude.bits
    half_unit = (1 << _DROPPED_BITS - 1) - 1 + ((bits >> _DROPPED_BITS) & 1)
    normal = (bits - _REBIAS + half_unit) >> _DROPPED_BITS
    # The last place of 0.5 is float16's smallest subnormal, so this addition does the rounding.
    subnormal = (magnitude + 0.5).bits - x.like(0.5).bits
    rounded = select(is_nan(x), 0x7E00, select(magnitude < _SMALLEST_NORMAL, subnormal, normal))
    return (rounded | ((x.bits >> 16) & 0x8000)).astype(INT16)


def from_half_in_software(half: Vector) -> Vector:
    bits = half.astype(INT32)
    magnitude = bits & 0x7FFF
    normal = (magnitude << _DROPPED_BITS) + _REBIAS
    subnormal = (magnitude.astype(FLOAT32) * 2.0**-24).bits
    finite = select(magnitude < 0x0400, subnormal, normal)
    return (select(magnitude < 0x7C00, finite, normal + _REBIAS) | (bits & 1 << 31)).view(FLOAT32)
