"""Copies between arrays with any steps, which fill and empty the inner loop's buffers."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from ..simd.jit import Compiled, host_target
from ..simd.lanes import Lanes, element_type
from ..simd.native import POINTER, WORD, Module, Number, Scalar, Variable

_SHUFFLED_STEPS = (0, -1, 2)
"""In elements: a broadcast, a reversal, and a part of complex numbers or of stereo sound."""
_UNROLLED = 4


class Operand(NamedTuple):
    start: Scalar
    step: Scalar
    itemsize: int

    def at(self, index: Number) -> Scalar:
        return self.start + self.step * index

    @property
    def dtype(self) -> np.dtype:
        """An integer type that holds an element's bits."""
        return np.dtype(f"i{self.itemsize}")

    @property
    def contiguous(self) -> Scalar:
        return self.step.equals(self.itemsize)

    def element(self, address: Scalar) -> ir.Value:
        return address.code.builder.load(address.value, typ=element_type(self.dtype), align=1)


def copy(source: Operand, destination: Operand, count: Scalar) -> None:
    arguments = source.start, source.step, destination.start, destination.step, count
    count.code.call(_copier(source.itemsize), *arguments)


@functools.cache
def _copier(itemsize: int) -> int:
    module = Module("copy", host_target())
    with module.function("copy", [POINTER, WORD, POINTER, WORD, WORD]) as code:
        *ends, count = code.parameters
        source, destination = (Operand(ends[k], ends[k + 1], itemsize) for k in (0, 2))
        lanes, done = Lanes(code, module.target.lanes(source.dtype)), Variable(code, 0)
        for step in _SHUFFLED_STEPS:
            with code.when(source.step.equals(step * itemsize) & destination.contiguous):
                done.set(count - count % lanes.count)
                with code.range(0, done.get(), lanes.count) as index:
                    vector = _shuffled(lanes, source, source.at(index), step)
                    lanes.store(destination.at(index), vector)
        unrolled = count - (count - done.get()) % _UNROLLED
        for first, last, run in ((done.get(), unrolled, _UNROLLED), (unrolled, count, 1)):
            with code.range(first, last, run) as index:
                read, write = source.at(index), destination.at(index)
                for k in range(run):
                    (write + destination.step * k).store(source.element(read + source.step * k))
    return Compiled(module).address(code)


def _shuffled(lanes: Lanes, source: Operand, first: Scalar, step: int) -> ir.Value:
    """A vector of elements. No load reaches beyond the lowest or the highest of them."""
    if not step:
        return lanes.broadcast(source.element(first))
    places = [lane * step for lane in range(lanes.count)]
    starts = min(places), max(places) - (lanes.count - 1)
    low, high = (lanes.load(first + start * source.itemsize, source.dtype) for start in starts)
    loaded = [start + lane for start in starts for lane in range(lanes.count)]
    return lanes.shuffle(low, high, map(loaded.index, places))
