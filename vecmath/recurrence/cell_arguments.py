"""Checks of the ready-made cells' arguments, whose errors use the caller's names for them."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

GATE_WEIGHTS = ["W[g,k,i]", "U[g,k,j]", "b[g,k]", "d[g,k]"]


def size(name: str, value: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{name} must be a positive integer, not {value!r}")
    return int(value)


def array(name: str, value: ArrayLike, *shape: int | str) -> NDArray[Any]:
    """A real array of this shape, in which a word stands for any positive size."""
    values = np.asarray(value)
    if not np.can_cast(values.dtype, np.float64, "same_kind"):
        raise TypeError(f"{name} must hold real numbers, not {values.dtype}")
    if values.ndim != len(shape) or not all(
        given > 0 if isinstance(wanted, str) else given == wanted
        for given, wanted in zip(values.shape, shape, strict=True)
    ):
        expected = ", ".join(map(str, shape))
        raise ValueError(f"{name} must have shape [{expected}], not {list(values.shape)}")
    return values


def optional(name: str, value: ArrayLike | None, length: int) -> NDArray[Any]:
    """A vector that is zero if absent."""
    return np.zeros(length, np.float32) if value is None else array(name, value, length)


def gates(
    count: int,
    weight_ih: ArrayLike,
    weight_hh: ArrayLike,
    bias_ih: ArrayLike | None,
    bias_hh: ArrayLike | None,
) -> tuple[dict[str, int], dict[str, NDArray[Any]]]:
    """The indices and values of `GATE_WEIGHTS`, from PyTorch's stacks of `count` gates."""
    hidden = array("weight_hh", weight_hh, f"{count} * hidden", "hidden").shape[1]
    rows = count * hidden
    weight_hh = array("weight_hh", weight_hh, rows, hidden)
    weight_ih = array("weight_ih", weight_ih, rows, "input")
    index = {"g": count, "k": hidden, "j": hidden, "i": weight_ih.shape[1]}
    return index, {
        "W": weight_ih.reshape(count, hidden, -1),
        "U": weight_hh.reshape(count, hidden, hidden),
        "b": optional("bias_ih", bias_ih, rows).reshape(count, hidden),
        "d": optional("bias_hh", bias_hh, rows).reshape(count, hidden),
    }


def normalised(
    b: NDArray[Any], a: NDArray[Any], dtype: DTypeLike | None
) -> tuple[NDArray[Any], NDArray[Any]]:
    """A filter's coefficients, scaled so that each denominator starts with 1."""
    leading = a[..., :1].astype(np.float64)
    if not leading.all():
        raise ValueError("the first coefficient of a filter's denominator must not be 0")
    kept = np.result_type(b, a, np.float32) if dtype is None else np.float64
    return (b / leading).astype(kept), (a / leading).astype(kept)


def channel_axis(channels: int | None) -> tuple[dict[str, int], str, str]:
    """The index over channels, then its text as the only subscript and as a further one."""
    if channels is None:
        return {}, "", ""
    return {"c": size("channels", channels)}, "[c]", ",c"
