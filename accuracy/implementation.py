"""Anyone's array function, called on NumPy arrays and answering with one."""

from __future__ import annotations

import os
import pkgutil
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from .formats import BFLOAT16


class ImplementationError(RuntimeError):
    """The function under audit raised, or returned something that cannot be judged."""


class Implementation:
    def __init__(self, function: Callable[..., Any], label: str | None = None) -> None:
        module = getattr(function, "__module__", None) or ""
        name = getattr(function, "__name__", type(function).__name__)
        self.function = function
        self.label = label or f"{module}:{name}".lstrip(":")
        packages = {text.replace(":", ".").split(".")[0] for text in (module, self.label)}
        self._call = next((_CALLERS[name] for name in packages & set(_CALLERS)), _call_numpy)
        # Sweeps run in threads, which only a ufunc is known to bear.
        self._turn = nullcontext() if isinstance(function, np.ufunc) else threading.Lock()

    @staticmethod
    def load(spec: str) -> Implementation:
        """From `MODULE:NAME`. The module may be in the current folder."""
        if ":" not in spec:
            raise ValueError(f"{spec!r} is not MODULE:NAME, as in numpy:tanh")
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        try:
            function = pkgutil.resolve_name(spec)
        except Exception as error:
            raise ValueError(f"cannot load {spec!r}: {type(error).__name__}: {error}") from error
        if not callable(function):
            raise ValueError(f"{spec!r} is a {type(function).__name__}, not a function")
        return Implementation(function, spec)

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        try:
            with self._turn, np.errstate(all="ignore"):
                result = self._call(self.function, inputs)
        except Exception as error:
            raise ImplementationError(
                f"{self.label} on {inputs[0].dtype} raised {type(error).__name__}: {error}"
            ) from error
        if result.shape != inputs[0].shape or not np.can_cast(result.dtype, float, "same_kind"):
            raise ImplementationError(
                f"{self.label} returned {result.dtype} of shape {result.shape} "
                f"for {inputs[0].dtype} of shape {inputs[0].shape}"
            )
        return result


def _call_numpy(function: Callable[..., Any], inputs: tuple[np.ndarray, ...]) -> np.ndarray:
    if isinstance(function, np.ufunc):
        return function(*inputs)
    # Copies both ways: it may work in place, or return a buffer that it will use again.
    return np.array(function(*(array.copy() for array in inputs)))


def _call_torch(function: Callable[..., Any], inputs: tuple[np.ndarray, ...]) -> np.ndarray:
    import torch

    # Through integers, since PyTorch does not exchange bfloat16 with NumPy.
    tensors = (
        torch.from_numpy(array.view(f"i{array.itemsize}").copy()).view(
            getattr(torch, array.dtype.name)
        )
        for array in inputs
    )
    result = function(*tensors).detach()
    if result.dtype == torch.bfloat16:
        return result.view(torch.int16).numpy().view(BFLOAT16.dtype)
    return result.numpy()


def _call_jax(function: Callable[..., Any], inputs: tuple[np.ndarray, ...]) -> np.ndarray:
    import jax

    with jax.enable_x64(inputs[0].itemsize == 8):  # or JAX would quietly narrow float64
        return np.asarray(function(*map(jax.numpy.asarray, inputs)))


_CALLERS = {"torch": _call_torch, "jax": _call_jax}
