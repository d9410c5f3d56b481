"""The public ufuncs: one for each kernel, and the conversions."""

from __future__ import annotations

import functools

import numpy as np

from .kernels import KERNELS, Kernel
from .runtime.compiling import compiling
from .simd import FLOAT16, FLOAT32, FLOAT64
from .simd.trace import Trace

_FLOATS = (FLOAT16, FLOAT32, FLOAT64)
_CONVERSIONS = {"to_float16": FLOAT16, "to_bfloat16": None, "to_float32": FLOAT32}

UFUNC_NAMES = (*KERNELS, *_CONVERSIONS)


def ufunc(name: str) -> np.ufunc:
    with compiling():
        return _create(name)


@functools.cache
def _create(name: str) -> np.ufunc:
    return _conversion(name) if name in _CONVERSIONS else _function(KERNELS[name])


def _function(kernel: Kernel) -> np.ufunc:
    from .runtime.bfloat16 import add_bfloat16_loops
    from .runtime.njit import register
    from .runtime.precision import function_trace
    from .runtime.ufuncs import Signature, make_ufunc

    def tracer(types: Signature) -> Trace:
        return function_trace(kernel, kernel.arity, types.source)

    signatures = [Signature(dtype, dtype) for dtype in _FLOATS]
    made = make_ufunc(kernel.name, kernel.help(), kernel.arity, signatures, tracer)
    add_bfloat16_loops(made, lambda bfloat16: [Signature(bfloat16, bfloat16)], tracer)
    register(made, tracer)
    return made


def _conversion(name: str) -> np.ufunc:
    from .runtime.bfloat16 import add_bfloat16_loops
    from .runtime.precision import conversion_trace
    from .runtime.ufuncs import Signature, make_ufunc

    result = _CONVERSIONS[name]

    def tracer(types: Signature) -> Trace:
        return conversion_trace(*types)

    def with_bfloat16(bfloat16: np.dtype) -> list[Signature]:
        if result is None:
            return [Signature(source, bfloat16) for source in (bfloat16, *_FLOATS)]
        return [Signature(bfloat16, result)]

    doc = f"Convert to {name.removeprefix('to_')}, rounding once, to nearest even."
    signatures = [] if result is None else [Signature(source, result) for source in _FLOATS]
    made = make_ufunc(name, doc, 1, signatures, tracer)
    add_bfloat16_loops(made, with_bfloat16, tracer)
    return made
