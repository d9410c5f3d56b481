"""How values of each NumPy type are stored, carried in lanes and converted."""

from __future__ import annotations

import numpy as np

from ..simd import FLOAT32, FLOAT64, INT32, INT64, Vector, select
from ..simd.half import cast, is_bfloat16
from ..simd.value import BOOL


def is_float(dtype: np.dtype) -> bool:
    return dtype.kind == "f" or is_bfloat16(dtype)


def check_supported(dtype: np.dtype) -> np.dtype:
    if not (is_float(dtype) or dtype.kind in "biu") or dtype.itemsize > 8 or dtype == np.uint64:
        raise TypeError(
            f"cannot fuse values of type {dtype}: convert them to a float type up to float64, "
            "a signed integer type or bool"
        )
    return dtype


def carried(dtype: np.dtype) -> np.dtype:
    """The type of the lanes. 16-bit floats are computed in float32, and stay unrounded."""
    if is_float(dtype):
        return FLOAT64 if dtype.itemsize == 8 else FLOAT32
    return BOOL if dtype.kind == "b" else INT32 if np.can_cast(dtype, INT32) else INT64


def stored(dtype: np.dtype) -> np.dtype:
    return dtype if dtype in (FLOAT32, FLOAT64) else np.dtype(f"i{dtype.itemsize}")


def loaded(bits: Vector, dtype: np.dtype) -> Vector:
    if is_float(dtype):
        return cast(bits, dtype, carried(dtype))
    if dtype.kind == "b":
        return ~bits.equals(0)
    wide = bits.astype(carried(dtype))
    return wide & np.iinfo(dtype).max if dtype.kind == "u" else wide


def for_storing(x: Vector, dtype: np.dtype) -> Vector:
    """Lanes of any type as the bits of `dtype`, rounded once."""
    if dtype.kind == "b":
        return (x if x.dtype == BOOL else ~x.equals(0)).astype(stored(dtype))
    if is_float(dtype):
        if x.dtype.kind != "f":
            x = x.astype(FLOAT32 if dtype == FLOAT32 or x.dtype == BOOL else FLOAT64)
        return cast(x, x.dtype, dtype)
    if x.dtype.kind == "f":
        # C leaves the rest undefined; this is what NumPy gives on x86.
        limit = -np.iinfo(carried(dtype)).min
        x = select(abs(x) < float(limit), x.astype(carried(dtype)), -limit)
    return x.astype(stored(dtype))


def converted(x: Vector, dtype: np.dtype) -> Vector:
    """As `astype` does it: a float is rounded to the type, and an integer wraps."""
    return x if x.dtype == dtype else loaded(for_storing(x, dtype), dtype)
