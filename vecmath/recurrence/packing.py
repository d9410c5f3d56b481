"""Weights, copied into the order in which one nest of loops reads them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..ir.emitter import Nest
from ..ir.expressions import Access, Index, temporary, volume
from ..ir.memory import Storage
from ..simd.native import Scalar

_CACHE_LINE = 64


class Pack(NamedTuple):
    """What one read of a weight gives at every point, with the zeros outside its shape."""

    source: Access
    packed: Access
    lanes: int
    """The last axis is padded to this."""
    panel: int
    panel_axis: int
    """The panels of the last axis stand before this axis, which is the first that is summed."""

    @classmethod
    def of(cls, source: Access, nest: Nest, summed: list[Index], spread: Index | None) -> Pack:
        outer = [loop.along for loop in nest.loops if loop.along in source.indices]
        inner = [index for index in dict.fromkeys(summed) if index in source.indices]
        axes = [index for index in dict.fromkeys(outer + inner) if index is not spread]
        dtype = source.tensor.dtype
        if spread is None or spread not in source.indices:
            return cls(source, temporary(dtype, axes), 1, 0, 0)
        tiles = [loop.copies * nest.lanes for loop in nest.loops if loop.spread]
        panel = tiles[0] if tiles and inner else 0
        return cls(source, temporary(dtype, [*axes, spread]), nest.lanes, panel, len(outer) - 1)

    @property
    def shape(self) -> tuple[int, ...]:
        shape, unit = list(self.packed.tensor.shape), self.panel or self.lanes
        if unit > 1:
            shape[-1] += -shape[-1] % unit
        if self.panel:
            shape.insert(self.panel_axis, shape[-1] // unit)
            shape[-1] = unit
        return tuple(shape)

    def storage(self, start: Scalar) -> Storage:
        shape, itemsize = self.shape, self.packed.tensor.dtype.itemsize
        strides = [math.prod(shape[axis + 1 :]) * itemsize for axis in range(len(shape))]
        if self.panel:
            strides[-1] = strides.pop(self.panel_axis)
        return Storage(start, tuple(strides), padded=True, panel=self.panel)

    def fill(self, weight: np.ndarray) -> np.ndarray:
        axes = self.packed.tensor.axes
        grids: dict[Index | None, Any] = dict(
            zip(axes, np.ix_(*(range(axis.size) for axis in axes)), strict=True)
        )
        places = [
            np.asarray(grids.get(along, 0) + offset) for along, offset in self.source.subscripts
        ]
        inside, held = np.True_, []
        for place, size in zip(places, weight.shape, strict=True):
            held.append(place.clip(0, size - 1))
            if (held[-1] != place).any():
                inside = inside & (held[-1] == place)
        values = np.where(inside, weight[tuple(held)], 0)
        packed = _aligned_zeros(self.shape, weight.dtype)
        if not self.panel:
            packed[tuple(slice(axis.size) for axis in axes)] = values
        for number, panel in enumerate(
            np.moveaxis(packed, self.panel_axis, 0) if self.panel else ()
        ):
            part = values[..., number * self.panel : (number + 1) * self.panel]
            panel[..., : part.shape[-1]] = part
        return packed


def is_worth_packing(read: Access) -> bool:
    """Not if the read is mostly of the zeros outside."""
    return volume(read.indices) <= 2 * volume(read.tensor.axes) + 1024


def _aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    size = math.prod(shape) * dtype.itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)
