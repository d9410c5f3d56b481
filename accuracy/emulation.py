"""Compares each ufunc loop, compiled for Arm and emulated, with the ufunc on this machine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import vecmath
from vecmath.functions import UFUNC_NAMES
from vecmath.kernels import KERNELS
from vecmath.runtime.environment import default_mode
from vecmath.runtime.precision import conversion_trace, function_trace
from vecmath.simd.loop import emit_loop, lane_count
from vecmath.simd.native import FLAG, POINTER, WORD, Function, Module
from vecmath.simd.targets import NEON
from vecmath.simd.trace import Trace

from .emulator import Emulated
from .formats import BFLOAT16, FLOAT16, FLOAT64, FORMATS, Format, widen
from .sampling import Dice, arrange, every_value, random_inputs, special_inputs


class Loop(NamedTuple):
    """A function or conversion, and the type of its inputs."""

    name: str
    fmt: Format

    @property
    def ufunc(self) -> np.ufunc:
        return getattr(vecmath, self.name)

    def trace(self) -> Trace:
        source = self.fmt.dtype
        if self.name in KERNELS:
            return function_trace(KERNELS[self.name], self.ufunc.nin, source, NEON)
        return conversion_trace(source, self.ufunc(np.empty(0, source)).dtype)

    def inputs(self, count: int) -> list[np.ndarray]:
        """In order, which keeps to the quick paths, and then mixed, which takes the others."""
        fmt, arity = self.fmt, self.ufunc.nin
        batches = [special_inputs(fmt, arity), random_inputs(fmt, arity, count, Dice(0))]
        if arity == 1:
            batches.append((self._aimed(),))
        ordered = arrange(fmt, *batches)
        mixing = np.random.default_rng(0).permutation(ordered[0].size)
        return [np.concatenate([argument, argument[mixing]]) for argument in ordered]

    @np.errstate(all="ignore")
    def _aimed(self) -> np.ndarray:
        fmt = self.fmt
        if fmt.width == 16:
            return every_value(fmt)
        halves = [widen(every_value(half)) for half in (FLOAT16, BFLOAT16)]
        if self.name in KERNELS:
            edges = KERNELS[self.name].edges(fmt.dtype)
        else:
            edges = np.concatenate([(values[1:] + values[:-1]) / 2 for values in halves])
        beside = fmt.step(fmt.cast(edges)[:, None], np.arange(-1, 2)).ravel()
        # Each machine fills its 16-bit tables from the float64 kernel at these inputs.
        return np.concatenate([beside, *halves]) if fmt == FLOAT64 else beside


def loops(names: Sequence[str], dtypes: Sequence[str]) -> list[Loop]:
    """Those of these functions and types. None given means all."""
    for name in names:
        if name not in UFUNC_NAMES:
            raise ValueError(f"unknown function {name!r}; choose from: {', '.join(UFUNC_NAMES)}")
    formats = [FORMATS[dtype] for dtype in dict.fromkeys(dtypes or FORMATS)]
    return [Loop(name, fmt) for name in dict.fromkeys(names or UFUNC_NAMES) for fmt in formats]


def emit_for_arm(trace: Trace) -> Function:
    """run(*inputs, output, count): the vector loop, in the default floating-point mode."""
    module = Module("emulated", NEON)
    loop = emit_loop(module, trace)
    arrays = [POINTER] * (len(trace.arguments) + 1)
    with module.function("run", [*arrays, WORD]) as code, default_mode(code):
        code.call(loop, *code.parameters, FLAG(0))
    return code


def run_on_arm(trace: Trace, *inputs: np.ndarray) -> np.ndarray:
    size = inputs[0].size
    padded = size + -size % lane_count(trace, NEON)
    output = np.zeros(padded, trace.result.dtype)
    Emulated(emit_for_arm(trace))(*(np.resize(x, padded) for x in inputs), output, padded)
    return output[:size]


def compare(loop: Loop, count: int) -> tuple[int, str]:
    """How many results were compared, and how they differ, if they do. All NaNs count as one."""
    inputs = loop.inputs(count)
    here = loop.ufunc(*inputs)
    there = run_on_arm(loop.trace(), *inputs).view(here.dtype)
    bits = f"u{here.itemsize}"
    both_nan = np.isnan(widen(here)) & np.isnan(widen(there))
    differing = np.flatnonzero((here.view(bits) != there.view(bits)) & ~both_nan)
    if not differing.size:
        return here.size, ""
    *at, ours, theirs = (float(widen(x[differing[0]])).hex() for x in (*inputs, here, there))
    first = f"at {', '.join(at)} this machine gives {ours} and Arm {theirs}"
    return here.size, f"{differing.size:,} of {here.size:,} results differ; {first}"
