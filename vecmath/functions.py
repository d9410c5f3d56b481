"""The public ufuncs: one for each kernel, and the conversions."""

from __future__ import annotations

import functools

import numpy as np

from .kernels import KERNELS
from .runtime.compiling import compiling
from .simd import FLOAT16, FLOAT32, FLOAT64

_FLOATS = (FLOAT16, FLOAT32, FLOAT64)
_CONVERSIONS = {"to_float16": "float16", "to_float32": "float32"}

UFUNC_NAMES = (*KERNELS, *_CONVERSIONS)


def ufunc(name: str) -> np.ufunc:
    with compiling():
        return _create(name)


@functools.cache
def _create(name: str) -> np.ufunc:
    from .runtime.precision import conversion_trace, function_trace
    from .runtime.ufuncs import Signature, make_ufunc

    if name in _CONVERSIONS:
        result = np.dtype(_CONVERSIONS[name])
        doc = f"Convert to {result}, rounding once, to nearest even."
        signatures = [Signature(source, result) for source in _FLOATS]
        return make_ufunc(name, doc, 1, signatures, lambda types: conversion_trace(*types))
    kernel = KERNELS[name]
    return make_ufunc(
        name,
        kernel.help(),
        kernel.arity,
        [Signature(dtype, dtype) for dtype in _FLOATS],
        lambda types: function_trace(kernel, kernel.arity, types.source),
    )
