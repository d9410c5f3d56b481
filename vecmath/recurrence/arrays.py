"""The checks on the arrays that users hand to a model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..ir.expressions import Tensor
from ..simd import FLOAT32, FLOAT64
from .syntax import suggestion


def in_declared_order(kind: str, given: Any, tensors: Sequence[Tensor]) -> list[Any]:
    names = [tensor.name for tensor in tensors]
    if not isinstance(given, Mapping):
        raise TypeError(f"expected a dict with the {kind}s {names}, got {type(given).__name__}")
    for name in given:
        if name not in names:
            raise ValueError(
                f"unknown {kind} {name!r}{suggestion(str(name), names) or f'; expected {names}'}"
            )
    if missing := [name for name in names if name not in given]:
        raise ValueError(f"missing {kind}: {', '.join(map(repr, missing))}")
    return [given[name] for name in names]


def real_array(kind: str, tensor: Tensor, value: Any) -> np.ndarray:
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"the {kind} {tensor.name!r} is a masked array: pass its .filled(...)")
    array = np.asarray(value)
    if not np.can_cast(array.dtype, FLOAT64):
        raise TypeError(
            f"the {kind} {tensor.name!r} has the type {array.dtype}; "
            "expected real numbers no wider than float64"
        )
    return array


def check_shape(kind: str, tensor: Tensor, array: np.ndarray, leading: tuple[int, ...]) -> None:
    if array.shape != leading + tensor.shape:
        raise ValueError(
            f"the {kind} {tensor.name!r} has the shape {array.shape}; "
            f"expected {leading + tensor.shape}"
        )


def leading_axes(tensor: Tensor, array: np.ndarray, has_time: bool) -> tuple[int, ...]:
    """The sizes of time, if there is any, and of the batch, if there is one."""
    count = array.ndim - len(tensor.shape)
    if count - has_time not in (0, 1) or array.shape[count:] != tensor.shape:
        time = ["T"] * has_time
        forms = ([*time, *tensor.shape], [*time, "batch", *tensor.shape])
        expected = " or ".join(str(tuple(form)).replace("'", "") for form in forms)
        raise ValueError(
            f"the input {tensor.name!r} has the shape {array.shape}; expected {expected}"
        )
    return array.shape[:count]


def working_type(least: np.dtype, pairs: Iterable[tuple[Any, np.ndarray]]) -> np.dtype:
    """Given each value and its array. As in NumPy, a Python number takes the others' type."""
    for value, array in pairs:
        if type(value) not in (int, float) and not np.can_cast(array.dtype, FLOAT32):
            return FLOAT64
    return least


def has_strides(array: np.ndarray, strides: Sequence[int]) -> bool:
    """Of its last axes, where it matters."""
    axes = zip(array.shape[::-1], array.strides[::-1], strides[::-1], strict=False)
    return all(size <= 1 or stride == wanted for size, stride, wanted in axes)
